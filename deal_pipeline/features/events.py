"""A company's events as they were known on a day, and whether a source would have shown one."""

import numpy as np
import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.timelines import day_numbers
from deal_pipeline.ingest.entities import BY_TICKER, TICKER_HOLDS, link

# A source that has been silent on all companies for longer than this has a hole, such as an absent quarter.
QUIET_DAYS = 6
_TOLD = ["occurred_on", "kind", "source", "value", "note"]


def events_of(companies: pd.DataFrame, market: Market) -> pd.DataFrame:
    """The events of each `parties` row, whose label is `left`, at any time. The caller keeps those known on its day.

    A filing or headline about two parties is an event of both, and does not say which is the target.
    """
    spelling, named = market.event_parties
    pairs = link(companies, named).merge(market.events[_TOLD].assign(right=spelling), on="right")
    # A ticker with no name to check it against may have been another company's in other years.
    asked = companies.loc[pairs.left, ["name", "on"]].set_axis(pairs.index)
    is_unchecked = (pairs.method == BY_TICKER) & (asked.name.isna() | named.name.isna()[pairs.right].to_numpy())
    pairs = pairs[~(is_unchecked & ((pairs.occurred_on - asked.on).abs() > TICKER_HOLDS))]
    found = pairs[["left", *_TOLD]].drop_duplicates()
    return found.sort_values(["left", "occurred_on", "kind"], kind="stable", ignore_index=True)


def is_covered(source: str, after: pd.Series, through: pd.Series, market: Market) -> pd.Series:
    """Whether the filings or the headlines run through each period with no hole. It rests on earlier days alone."""
    busy = day_numbers(market.busy_days(source))
    if not len(busy):
        return pd.Series(False, after.index)
    # For each busy day, the first day of its unbroken run.
    starts_run = np.diff(busy, prepend=busy[0] - QUIET_DAYS - 2) > QUIET_DAYS + 1
    run_start = np.maximum.accumulate(np.where(starts_run, busy, busy[0]))
    end = day_numbers(through)
    last = np.searchsorted(busy, end, side="right") - 1
    is_live = (last >= 0) & (end - busy[last] <= QUIET_DAYS)
    return pd.Series(is_live & (run_start[last] <= day_numbers(after) + 1), after.index) & after.notna()
