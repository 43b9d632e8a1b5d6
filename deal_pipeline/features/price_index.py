"""The prices, arranged once for all the look-ups of a refresh and of the commands that answer at once."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from deal_pipeline.features.closes import PriceHistory
from deal_pipeline.features.split_events import with_split_events
from deal_pipeline.features.timelines import distinct_days


@dataclass(frozen=True)
class PriceIndex:
    closes: Annotated[PriceHistory, "pickled"]
    # The closes whose currency has no rate. Each has the value 1.
    unconverted: Annotated[PriceHistory, "pickled"]
    # The days, in order, on which any security has a row.
    trading_days: Annotated[pd.Series, "pickled"]
    # The hash of the stored tables that it indexes.
    made_from: str | None = None


def price_index(prices: pd.DataFrame, events: pd.DataFrame) -> PriceIndex:
    """The index of a table of prices, with the splits among the events."""
    return PriceIndex(
        closes=PriceHistory(with_split_events(prices, events)),
        unconverted=PriceHistory(prices[prices.close_usd.isna()].assign(close_usd=1.0)),
        trading_days=distinct_days(prices.traded_on),
    )
