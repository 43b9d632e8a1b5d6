"""The period for which a table holds every event. Outside it, no event does not mean that none happened."""

import math
from datetime import date

import pandas as pd

from deal_pipeline.ingest.freshness import USUAL_FRESH_DAYS

# A year with under a tenth of the events that the year before would lead one to expect has lost its file.
THIN_SHARE = 0.1
MIN_EXPECTED = 20
TOO_UNLIKELY = 0.001


def month_end(day: pd.Timestamp) -> pd.Timestamp:
    return day + pd.offsets.MonthEnd(0)


def _start(events: pd.Series) -> pd.Timestamp:
    """1 January, or the first event's month where chance cannot explain so long a wait for it."""
    first = events.min()
    busy_days = events[events.dt.year == first.year].nunique()
    is_late = (1 - (first.day_of_year - 1) / 366) ** busy_days < TOO_UNLIKELY
    return pd.Timestamp(first.year, first.month if is_late else 1, 1)


def quiet_through(events: pd.Series) -> pd.Timestamp:
    """The last day to which chance can explain a table's silence after its last event."""
    last = events.max()
    busy_share = events[events > last - pd.Timedelta(days=365)].nunique() / 365
    quiet_days = int(-math.log(TOO_UNLIKELY) / busy_share)
    return last + pd.Timedelta(days=min(quiet_days, USUAL_FRESH_DAYS))


def _end(events: pd.Series) -> pd.Timestamp:
    """The end of the last event's month, or its own day where chance cannot explain so long a silence after it."""
    last = events.max()
    return month_end(last) if month_end(last) <= quiet_through(events) else last


def covered_span(
    events: pd.Series, start: date | None, through: date | None, as_of: pd.Timestamp
) -> list[pd.Timestamp] | None:
    """The first and last day that are covered. Events that the as-of date hides still show that it is covered."""
    if not (events <= as_of).any():
        return None
    return [pd.Timestamp(start or _start(events)), min(as_of, pd.Timestamp(through or _end(events)))]


def missing_years(events: pd.Series, first: pd.Timestamp, last: pd.Timestamp) -> list[int]:
    """Each year is judged by those before it alone, so that later rows cannot change the verdict."""
    counts = events[events <= last].dt.year.value_counts()
    usual = 0
    missing = []
    for year in range(first.year, last.year + 1):
        count = counts.get(year, 0)
        is_whole = pd.Timestamp(year, 12, 31) <= last
        expected = usual * (1 if is_whole else last.day_of_year / 365)
        if (is_whole and not count) or (expected >= MIN_EXPECTED and count < THIN_SHARE * expected):
            missing.append(year)
        else:
            usual = count
    return missing
