"""Times of publication on the market's clock, and the trading day from which each counts."""

from datetime import time

import numpy as np
import pandas as pd

from deal_pipeline.ingest.cells import as_text
from deal_pipeline.ingest.dates import epoch_times
from deal_pipeline.settings.tables import NEW_YORK

# A time of day, with its zone if it states one, at the end of a cell.
_CLOCK = (
    r"(?i)^(?P<day>.*?)(?:[T\s,]+(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>\S*)(?P<year>\s\d{4})?)?$"
)
_SERIAL = r"\d{5}[.,]\d+"
_OFFSET = r"^(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?$"
_HOURS_FROM_UTC = {"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
# With no time of day, a headline may have come after the close. Programs write such a day as its midnight.
_END_OF_DAY = pd.Timedelta(days=1) - pd.Timedelta(seconds=1)


class TimeCells:
    """A column of times. Its `days` are read as any dates are, and `values` puts the time of day back."""

    def __init__(self, cells: pd.Series) -> None:
        self._offsets = pd.Series(pd.NaT, cells.index, "timedelta64[us]")
        self._is_eastern = pd.Series(False, cells.index)
        if cells.dtype.kind == "M":
            self._split_stored(cells)
        else:
            self._split_text(as_text(cells))

    def _split_stored(self, times: pd.Series) -> None:
        local = times.dt.tz_localize(None)
        self.days = local.dt.normalize()
        self._clock = (local - self.days).mask(local == self.days, _END_OF_DAY)
        if times.dt.tz:
            self._offsets = local - times.dt.tz_convert(None)

    def _split_text(self, text: pd.Series) -> None:
        if len(epochs := epoch_times(text).dropna()):
            text = text.mask(text.index.isin(epochs.index), epochs.dt.strftime("%Y-%m-%d %H:%M:%SZ"))
        # With Arrow's type, pandas extracts in one call of RE2 and not a cell at a time.
        parts = text.astype("large_string[pyarrow]").str.extract(_CLOCK).astype("str")
        parts = parts.mask(parts == "")
        self.days = (parts.day + parts.year.fillna("")).fillna(text)
        hour, minute, second = (parts[name].astype(float) for name in ("hour", "minute", "second"))
        hour = hour.mask(parts.half.notna(), hour % 12 + 12 * (parts.half.str.lower() == "p"))
        seconds = 3600 * hour + 60 * minute + second.fillna(0)
        serials = text.where(text.str.fullmatch(_SERIAL)).str.replace(",", ".").astype(float)
        seconds = seconds.fillna((serials % 1 * 86_400).round())
        zones = parts.zone.str.upper()
        self._offsets = pd.to_timedelta(zones.map(_hours_from_utc(zones.dropna().unique())).astype(float), "h")
        self._is_eastern = zones == "ET"
        has_no_time = seconds.isna() | (seconds == 0)
        is_unreadable = (hour > 23) | (minute > 59) | (zones.notna() & self._offsets.isna() & ~self._is_eastern)
        self._clock = pd.to_timedelta(seconds, "s").mask(has_no_time, _END_OF_DAY).mask(is_unreadable)

    def values(self, days: pd.Series, file_zone: str | None, market_zone: str) -> pd.Series:
        """The times on the market's clock. `file_zone` is for times that state none; by default, the market's."""
        local = days + self._clock
        times = (local - self._offsets).dt.tz_localize("UTC").dt.tz_convert(market_zone).dt.tz_localize(None)
        is_bare = self._offsets.isna() & ~self._is_eastern
        times = times.mask(self._is_eastern, _moved(local[self._is_eastern], NEW_YORK, market_zone))
        times = times.mask(is_bare, _moved(local[is_bare], file_zone or market_zone, market_zone))
        return times.astype("datetime64[us]")


def _hours_from_utc(zones: np.ndarray) -> pd.Series:
    """The hours that each zone is ahead of UTC. Missing for a name that stands for several zones, such as CST."""
    names = pd.Series(zones, zones, dtype="str")
    parts = names.str.extract(_OFFSET)
    hours = parts.hours.astype(float) + parts.minutes.astype(float).fillna(0) / 60
    return hours.mask(parts.sign == "-", -hours).fillna(names.map(_HOURS_FROM_UTC).astype(float))


def _moved(times: pd.Series, zone: str, to_zone: str) -> pd.Series:
    """The times on another zone's clock. An hour that comes twice is taken as the later one."""
    if zone == to_zone:
        return times
    aware = times.dt.tz_localize(zone, ambiguous=np.zeros(len(times), bool), nonexistent="shift_forward")
    return aware.dt.tz_convert(to_zone).dt.tz_localize(None)


def trading_days(times: pd.Series, closes_at: time, market_zone: str) -> pd.Series:
    """The first trading day whose close comes after each time. Holidays are known for New York alone."""
    from holidays import financial_holidays

    known = times.dropna()
    until_midnight = pd.Timedelta(days=1) - pd.Timedelta(hours=closes_at.hour, minutes=closes_at.minute)
    days = (known + until_midnight).to_numpy("datetime64[D]")
    years = {year + ahead for year in known.dt.year.unique().tolist() for ahead in (0, 1)}
    closed = list(financial_holidays("NYSE", years=years)) if market_zone == NEW_YORK else []
    open_days = np.busday_offset(days, 0, roll="forward", holidays=closed)
    return pd.Series(open_days, known.index, dtype="datetime64[us]").reindex(times.index)
