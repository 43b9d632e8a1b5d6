"""Each security's closes, with its stated splits and without its bad ticks."""

import numpy as np
import pandas as pd

from deal_pipeline.features.timelines import DailySeries, day_numbers
from deal_pipeline.ingest.arrays import Array

# A close this many times above or below the one before is not believed until the next close bears it out.
ABSURD_MOVE = 4
# After a longer break in the prices, any move is possible.
NEIGHBOUR_DAYS = 31
# A one-day move of about this multiple or more is named as a possible split.
SPLIT_SIZED_MOVE = 1.9
# So is a fall by one of these ratios, in shares whose other days move by less than this on average.
CALM_MOVE = 0.02
SMALL_SPLITS = (5 / 4, 3 / 2)
SMALL_SPLIT_TOLERANCE = 0.015
# The share of securities that stop trading is measured over a year, and is not known from less than half of one.
YEAR_DAYS = 365
# Fewer securities than this are a list of targets, and say nothing of the market.
BROAD_MARKET = 500
# A larger move in a day is a firm's own news, or a split.
LARGEST_MARKET_MOVE = 0.2
# Cheaper securities, warrants among them, decay in a way that the market does not.
PENNY_STOCK_USD = 10
LONG_WEEKEND_DAYS = 5


class PriceHistory(DailySeries):
    """`shares` is how many shares one share of the security's first day has become."""

    def __init__(self, prices: pd.DataFrame) -> None:
        super().__init__(prices, "traded_on", "close_usd")
        self._currency = prices.currency
        self._volume = prices.volume_shares.to_numpy()
        # With no split, one number stands for all.
        self._shares = np.ones(1)
        if prices.split_factor.notna().any():
            factors = pd.Series(prices.split_factor.to_numpy()[self._rows]).fillna(1)
            self._shares = factors.groupby(self.series_at(np.arange(len(factors)))).cumprod().to_numpy()
        # A close of 0 is a gap. It goes only now, as its row may state a split.
        if (is_zero := self._values == 0).any():
            self._shares = self._shares[~is_zero] if len(self._shares) > 1 else self._shares
            self._drop(is_zero)
        self._jumps, self._lone_ticks = self._absurd_closes()
        self._market_index = self._equal_stakes()
        self._spell_starts, self._spell_ends = self._spells()

    def _shares_at(self, places: Array) -> Array:
        return self._shares.take(places, mode="clip")

    def _absurd_closes(self) -> tuple[Array, Array]:
        """The places of the closes that leap from those before, and of the ones among them that nothing bears out."""
        worth = self._values * self._shares

        def are_near(places: Array, others: Array) -> Array:
            others = others.clip(0, len(worth) - 1)
            days_apart = np.abs(self._keys[places] - self._keys[others])
            is_neighbour = (days_apart > 0) & (days_apart <= NEIGHBOUR_DAYS)
            return np.asarray(is_neighbour & (_size(worth[places] / worth[others]) < ABSURD_MOVE))

        growth = worth[1:] / worth[:-1]
        leaps = np.flatnonzero((growth >= ABSURD_MOVE) | (growth <= 1 / ABSURD_MOVE)) + 1
        leaps = leaps[self._keys[leaps] - self._keys[leaps - 1] <= NEIGHBOUR_DAYS]
        # The way back from a bad tick is no jump.
        jumps = leaps[~are_near(leaps, leaps - 2)]
        return jumps, jumps[~are_near(jumps, jumps + 1)]

    def last_close(self, series: Array, on: pd.Series, within_days: int) -> pd.DataFrame:
        """The last close on or before each day. An absurd one gives way to the one before, as nothing bears it out."""
        places = self.places(series, on, within_days)
        is_unconfirmed = np.isin(places, self._jumps)
        places = places - is_unconfirmed
        is_found = places > 0
        currency = pd.Series(index=on.index, dtype="str")
        currency[is_found] = self._currency.iloc[self._rows[places[is_found]]].astype("str").to_numpy()
        columns = {
            "close_usd": self._values[places],
            "traded_on": self.dates_at(places),
            "currency": currency,
            "shares": np.where(is_found, self._shares_at(places), np.nan),
            "is_unconfirmed": is_unconfirmed,
        }
        return pd.DataFrame(columns, on.index)

    def _spells(self) -> tuple[Array, Array]:
        """The first days and the last days, each in order, of the runs of one security's closes with no long break."""
        firsts = np.flatnonzero(np.diff(self._keys) > NEIGHBOUR_DAYS) + 1
        lasts = np.append(firsts[1:] - 1, len(self._keys) - 1)[: len(firsts)]
        return np.sort(self.days_at(firsts)), np.sort(self.days_at(lasts))

    def delisted_pct(self, on: pd.Series) -> Array:
        """Of the securities with a close in the year before each date, the per cent then silent for over a month."""
        starts = self._spell_starts
        ends = self._spell_ends
        day = day_numbers(on)
        long_gone = ends.searchsorted(day - YEAR_DAYS)
        listed = starts.searchsorted(day) - long_gone
        delisted = ends.searchsorted(day - NEIGHBOUR_DAYS) - long_gone
        is_known = starts.searchsorted(day - YEAR_DAYS // 2) > long_gone
        delisted_pct: Array = 100 * delisted / listed.clip(1)
        return np.where(is_known, delisted_pct, np.nan)

    def _equal_stakes(self) -> pd.Series:
        """By day number: the worth of an equal stake in every security. It stands still on days with few closes."""
        worth = self._values * self._shares
        moves = worth[1:] / worth[:-1] - 1
        is_counted = (np.diff(self._keys) <= LONG_WEEKEND_DAYS) & (np.abs(moves) < LARGEST_MARKET_MOVE)
        is_counted &= self._values[:-1] >= PENNY_STOCK_USD
        by_day = pd.Series(moves[is_counted]).groupby(self.days_at(np.flatnonzero(is_counted) + 1))
        return (1 + by_day.mean().where(by_day.size() >= BROAD_MARKET, 0)).cumprod()

    def market_growth(self, since: pd.Series, until: pd.Series) -> pd.Series:
        """What the market multiplied a stake by between two closes; 1 where that is not known."""
        index = self._market_index
        levels = np.concatenate([[1], index])
        first, last = (levels[index.index.searchsorted(day_numbers(days), "right")] for days in (since, until))
        return pd.Series(last / first, since.index).where(since.notna() & until.notna(), 1)

    def paths(self, series: Array, after: pd.Series, through: pd.Series) -> pd.DataFrame:
        """One row for each asked label, as `deal`, and `day` with a close. `value` is the close times `shares`.

        `volume` is in shares of the security's first day. A bad tick is known by the close after it, so a feature
        may read a path only up to the day of a `last_close`.
        """
        asked, places = self.between(series, after, through)
        is_good = ~np.isin(places, self._lone_ticks)
        places = places[is_good]
        shares = self._shares_at(places)
        columns = {
            "deal": after.index[asked[is_good]],
            "day": self.dates_at(places),
            "value": self._values[places] * shares,
            "shares": shares,
            "volume": self._volume[self._rows[places]] / shares,
        }
        return pd.DataFrame(columns)


def _size(growth: Array) -> Array:
    return np.asarray(np.maximum(growth, 1 / growth))


def possible_splits(paths: pd.DataFrame) -> pd.DataFrame:
    """By deal, for moves that look like a split and that no file states: their joint `growth`, and a `note`."""
    growth = paths.value / paths.groupby("deal").value.shift()
    move = (growth - 1).abs()
    by_deal = move.groupby(paths.deal)
    usual_move = (by_deal.transform("sum") - move) / (by_deal.transform("count") - 1).clip(lower=1)
    is_like_a_split = _size(growth) >= SPLIT_SIZED_MOVE
    for ratio in SMALL_SPLITS:
        is_like_a_split |= ((growth * ratio - 1).abs() <= SMALL_SPLIT_TOLERANCE) & (usual_move < CALM_MOVE)
    moves = paths.assign(growth=growth, size=_size(growth))[is_like_a_split].sort_values("size", ascending=False)
    notes = [
        f"possible split: the close moved {each - 1:+.0%} on {day:%Y-%m-%d}"
        for each, day in zip(moves.growth, moves.day, strict=True)
    ]
    moves = moves.assign(note=pd.Series(notes, moves.index, dtype="str"))
    return moves.groupby("deal").agg(growth=("growth", "prod"), note=("note", "first"))
