"""Splits that the user gives as events, put into the prices."""

import numpy as np
import pandas as pd

from deal_pipeline.ingest.entities import link, parties, spellings
from deal_pipeline.schema.events import COMPANY_KEY
from deal_pipeline.schema.news import SPLIT

# A split takes effect on the first close on or after its day, if one comes this soon.
FIRST_CLOSE_WITHIN = pd.Timedelta(days=7)


def with_split_events(prices: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """The prices with a `split_factor` for each split event. Where the price file states one, that stands."""
    splits = events[events.kind == SPLIT]
    if splits.empty or prices.empty:
        return prices
    security, named = spellings(prices, [*COMPANY_KEY, "currency"])
    links = link(parties(splits), named)
    pairs = links.join(splits[["occurred_on", "value"]], on="left")
    closes = prices[["traded_on"]].assign(right=security)[np.isin(security, pairs.right)].reset_index(names="row")
    first_closes = pd.merge_asof(
        pairs.sort_values("occurred_on"),
        closes.sort_values("traded_on"),
        left_on="occurred_on",
        right_on="traded_on",
        by="right",
        direction="forward",
        tolerance=FIRST_CLOSE_WITHIN,
    )
    factors = first_closes.groupby("row").value.first()
    return prices.assign(split_factor=prices.split_factor.fillna(factors.rename(int)))
