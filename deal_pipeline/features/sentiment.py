"""Sentiment in the days before an as-of date."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.features.timelines import DailySeries, day_numbers
from deal_pipeline.ingest.arrays import Array

SENTIMENT_DAYS = 90
# A day with no score carries the last one, which halves every few days on its way to neutral.
SENTIMENT_HALF_LIFE_DAYS = 5
SENTIMENT_HOLDS_DAYS = 30

SENTIMENT = themed(
    "Sentiment", sentiment_mean="Mean sentiment, 90 days", sentiment_trend="Sentiment, last 20 days over the rest"
)


def _daily_scores(companies: pd.DataFrame, as_of: pd.Series, offsets: Array, sentiment: DailySeries) -> Array:
    """A row for each company and a column for each day. The row is missing for a company with no score in them."""
    series = sentiment.find(companies, as_of, len(offsets))
    days = day_numbers(as_of)
    window = np.full((len(as_of), len(offsets)), np.nan, np.float32)
    found = np.flatnonzero(series >= 0)
    found = found[np.lexsort((days[found], series[found]))]
    for rows in np.array_split(found, len(found) // 10_000 + 1):
        score, age = sentiment.latest(series[rows, None], days[rows, None] + offsets, SENTIMENT_HOLDS_DAYS)
        window[rows] = np.nan_to_num(score * 0.5 ** (age / SENTIMENT_HALF_LIFE_DAYS))
    return window


def _mean_of(windows: Iterable[Array]) -> Array:
    """The mean of the windows that have each row. Unlike `np.nanmean`, it holds only one at a time."""
    total = count = np.zeros(1, np.float32)
    for window in windows:
        count = count + ~np.isnan(window[:, :1])
        total = total + np.nan_to_num(window, copy=False)
    return np.asarray(total / np.where(count > 0, count, np.nan))


def sentiment_window(companies: pd.DataFrame, as_of: pd.Series, lag_days: int, *sources: DailySeries) -> pd.DataFrame:
    """From 90 days before the announcement to the eve of the as-of date: 121 days with a lag of 31.

    A company that several sources score has their mean.
    """
    offsets = np.arange(-SENTIMENT_DAYS - lag_days, 0)
    window = _mean_of(_daily_scores(companies, as_of, offsets, source) for source in sources)
    summary = pd.DataFrame(
        {
            "sentiment_mean": window.mean(axis=1),
            "sentiment_trend": window[:, -20:].mean(axis=1) - window[:, :-20].mean(axis=1),
        },
        as_of.index,
    )
    if np.isnan(window).all():
        return summary
    steps = pd.DataFrame(np.nan_to_num(window), as_of.index, [f"sentiment@{offset}" for offset in offsets])
    return pd.concat([summary, steps], axis=1)
