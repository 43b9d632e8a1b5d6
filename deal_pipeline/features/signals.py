"""Prices and sentiment in the days before an as-of date."""

import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.features.timelines import Array, DailySeries, day_numbers

SENTIMENT_DAYS = 90
# A day with no score carries the last one, which halves every few days on its way to neutral.
SENTIMENT_HALF_LIFE_DAYS = 5
SENTIMENT_HOLDS_DAYS = 30
PRICE_HOLDS_DAYS = 7

SENTIMENT = themed(
    "Sentiment", sentiment_mean="Mean sentiment, 90 days", sentiment_trend="Sentiment, last 20 days over the rest"
)
RUN_UP = themed("Prices", run_up_pct="Price run-up over the month before, %")
OFFER_PRICING = themed(
    "Prices", premium_pct="Premium over the last close before, %", spread_pct="Offer over the latest close, %"
)


def sentiment_window(companies: pd.DataFrame, as_of: pd.Series, lag_days: int, sentiment: DailySeries) -> pd.DataFrame:
    """From 90 days before the announcement to the eve of the as-of date: 121 days with a lag of 31."""
    offsets = np.arange(-SENTIMENT_DAYS - lag_days, 0)
    series, days = sentiment.find(companies, as_of, len(offsets)), day_numbers(as_of)
    window = np.full((len(as_of), len(offsets)), np.nan, np.float32)
    found = np.flatnonzero(series >= 0)
    found = found[np.lexsort((days[found], series[found]))]
    for rows in np.array_split(found, len(found) // 10_000 + 1):
        score, age = sentiment.latest(series[rows, None], days[rows, None] + offsets, SENTIMENT_HOLDS_DAYS)
        window[rows] = np.nan_to_num(score * 0.5 ** (age / SENTIMENT_HALF_LIFE_DAYS))
    summary = pd.DataFrame(
        {
            "sentiment_mean": window.mean(axis=1),
            "sentiment_trend": window[:, -20:].mean(axis=1) - window[:, :-20].mean(axis=1),
        },
        as_of.index,
    )
    if not len(found):
        return summary
    steps = pd.DataFrame(np.nan_to_num(window), as_of.index, [f"sentiment@{offset}" for offset in offsets])
    return pd.concat([summary, steps], axis=1)


class Closes:
    """The closing prices of one party to each of some deals."""

    def __init__(self, companies: pd.DataFrame, on: pd.Series, prices: DailySeries) -> None:
        self._prices, self._index = prices, on.index
        self.series: Array = prices.find(companies, on, PRICE_HOLDS_DAYS)

    def before(self, on: pd.Series, days: int = 1) -> pd.Series:
        return pd.Series(self._prices.latest(self.series, day_numbers(on) - days, PRICE_HOLDS_DAYS)[0], self._index)

    def run_up_pct(self, on: pd.Series) -> pd.Series:
        return per_cent_over(self.before(on), self.before(on, 31))


def per_cent_over(value: pd.Series, base: pd.Series) -> pd.Series:
    return 100 * (value / base.where(base > 0) - 1)
