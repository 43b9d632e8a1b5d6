"""As-of look-ups in dated rows, by binary search on (group, day).

`pd.merge_asof` walks the whole table on each call. On 6.2 million closes it takes 20 ms for one row, against 0.05 ms
here, and it cannot give the values between two dates.
"""

import numpy as np
import pandas as pd

from deal_pipeline.ingest.arrays import Array, ranges
from deal_pipeline.ingest.entities import link, spellings, surest
from deal_pipeline.schema.events import COMPANY_KEY
from deal_pipeline.schema.markets import HOME_MARKET

_DAYS_PER_GROUP = 1_000_000


def day_numbers(dates: pd.Series) -> Array:
    days: Array = dates.to_numpy("datetime64[D]").astype(np.int64)
    return days


def distinct_days(dates: pd.Series) -> pd.Series:
    """Each date once, in order."""
    return pd.Series(dates.unique()).sort_values(ignore_index=True)


def _keys(groups: Array, days: Array) -> Array:
    keys: Array = groups.astype(np.int64) * _DAYS_PER_GROUP + days + _DAYS_PER_GROUP // 2
    return keys


def count_before(
    groups: pd.Series, dates: pd.Series, asked_groups: pd.Series, asked_on: pd.Series, days: int
) -> pd.Series:
    """How many dates of the same group fall in the `days` before each asked date."""
    dated = dates.notna() & groups.notna()
    codes, levels = pd.factorize(groups[dated])
    keys = np.sort(_keys(codes, day_numbers(dates[dated])))
    ends = _keys(levels.get_indexer(asked_groups), day_numbers(asked_on))
    counts = np.searchsorted(keys, ends) - np.searchsorted(keys, ends - days)
    return pd.Series(counts, asked_on.index, dtype=float).where(asked_groups.notna())


def _series_of(named: pd.DataFrame) -> pd.DataFrame:
    """Each spelling's `series`, and how that was named from day `since` until day `until`.

    One file may give a ticker's name or identifier and another not. A spelling joins its ticker's series unless it
    disagrees with an earlier one, and names it only from its own first day, so later rows change no earlier match.
    """
    rows = named.sort_values("since", kind="stable")
    naming = ["identifier", "name"]
    # A bare symbol is the US listing, unless it is quoted in another currency.
    market = rows.exchange.fillna(rows.currency.mask(rows.currency == "USD")).fillna(HOME_MARKET)
    security = (rows.ticker + " " + market).fillna("id " + rows.identifier).fillna("name " + rows.name)
    agrees = (rows[naming].isna() | (rows[naming] == rows.groupby(security)[naming].transform("first"))).all(axis=1)
    series = pd.factorize(security.where(agrees).fillna("#" + rows.index.to_series().astype("str")))[0]
    so_far = rows.groupby(series)
    return rows.assign(series=series, until=so_far.since.shift(-1), **so_far[naming].ffill()).sort_index()


class DailySeries:
    """A daily value for each company: closes, or sentiment."""

    def __init__(self, rows: pd.DataFrame, date: str, value: str) -> None:
        has_value = rows[value].notna().to_numpy()
        rows = rows if has_value.all() else rows[has_value]
        naming = [name for name in (*COMPANY_KEY, "currency") if name in rows]
        spelling, named = spellings(rows, naming)
        days = day_numbers(rows[date])
        self._names = _series_of(named.assign(since=pd.Series(days).groupby(spelling).min()))
        keys = _keys(self._names.series.to_numpy()[spelling], days)
        order = np.argsort(keys, kind="stable")
        order = order[np.diff(keys[order], append=2**60) > 0]
        # A key before every group spares each look-up a bounds check.
        self._keys = np.concatenate([[-(2**60)], keys[order]])
        self._values = np.concatenate([[np.nan], rows[value].to_numpy(float)[order]])
        # Where each value stood in the table that was given.
        self._rows = np.concatenate([[0], np.flatnonzero(has_value)[order]]).astype(np.int32)

    def _drop(self, is_dropped: Array) -> None:
        self._keys = self._keys[~is_dropped]
        self._values = self._values[~is_dropped]
        self._rows = self._rows[~is_dropped]

    def find(self, companies: pd.DataFrame, on: pd.Series, within_days: int) -> Array:
        """For each `parties` row, the series that had a value in the days before its date, or -1."""
        links = link(companies, self._names)
        names = self._names.loc[links.right].set_axis(links.index)
        eve = day_numbers(on[links.left]) - 1
        is_live = ~np.isnan(self.latest(names.series.to_numpy(), eve, within_days)[0])
        links = links.assign(series=names.series)[is_live & (names.since <= eve) & ~(names.until <= eve)]
        found = surest(links, ["left"], "series").set_index("left").series
        series: Array = found.reindex(companies.index, fill_value=-1).to_numpy()
        return series

    def latest(self, series: Array, days: Array, within_days: int) -> tuple[Array, Array]:
        """The last value on or before each day, and its age in days; NaN if it is older than allowed."""
        keys = _keys(series, days)
        places = np.searchsorted(self._keys, keys, side="right") - 1
        age = keys - self._keys[places]
        fresh = (age <= within_days) & (series >= 0)
        return np.where(fresh, self._values[places], np.nan), np.where(fresh, age, np.nan)

    def places(self, series: Array, on: pd.Series, within_days: int) -> Array:
        """Where the last value on or before each date is kept; 0 if there is none so recent."""
        keys = _keys(series, day_numbers(on))
        places = np.searchsorted(self._keys, keys, side="right") - 1
        return np.where((keys - self._keys[places] <= within_days) & (series >= 0) & on.notna(), places, 0)

    def between(self, series: Array, after: pd.Series, through: pd.Series) -> tuple[Array, Array]:
        """For each value after one date and through another: which row asked for it, and where it is kept."""
        start = np.searchsorted(self._keys, _keys(series, day_numbers(after)), side="right")
        stop = np.searchsorted(self._keys, _keys(series, day_numbers(through)), side="right")
        return ranges(start, np.where(series >= 0, stop, start))

    def series_at(self, places: Array) -> Array:
        return np.asarray(self._keys[places] // _DAYS_PER_GROUP)

    def days_at(self, places: Array) -> Array:
        return np.asarray(self._keys[places] % _DAYS_PER_GROUP - _DAYS_PER_GROUP // 2)

    def dates_at(self, places: Array) -> Array:
        days = self.days_at(places).astype("datetime64[D]")
        return np.where(places > 0, days, np.datetime64("NaT", "D")).astype("datetime64[us]")
