"""A deal's share prices in the days before an as-of date."""

import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.features.entities import parties
from deal_pipeline.features.history import bid_history, bids, other_deals
from deal_pipeline.features.market import Market
from deal_pipeline.features.timelines import Array, DailySeries, day_numbers

PRICE_HOLDS_DAYS = 7
# An offer outside these multiples of the last close is for some other company's shares.
PLAUSIBLE_OFFER = (0.25, 10)

RUN_UP = themed("Prices", run_up_pct="Price run-up over the month before, %")
OFFER_PRICING = themed(
    "Prices", premium_pct="Premium over the last close before, %", spread_pct="Offer over the latest close, %"
)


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


def listed_targets(deals: pd.DataFrame, on: pd.Series, market: Market, knows_terms: bool = True) -> pd.DataFrame:
    """The targets as `parties`, less each ticker that has passed to another company, as prices may lack names.

    A firm that was bought keeps its old ticker in a vendor's files. An offer per share shows that it is listed again.
    """
    targets = parties(deals, "target", on)
    priced = Closes(targets, on, market.closes).before(on).dropna()
    terms = deals.loc[priced.index if knows_terms else [], ["offer_price_usd", "exchange_ratio"]].reindex(priced.index)
    multiple = (terms.offer_price_usd / priced).dropna()
    doubted = multiple.index[~multiple.between(*PLAUSIBLE_OFFER)]
    if len(unpriced := terms.index[terms.isna().all(axis=1)]):
        earlier = other_deals(deals.loc[unpriced], "target", on[unpriced], bids(market.deals))
        doubted = doubted.union(unpriced[bid_history(earlier, on[unpriced], market).completed_bids > 0])
    return targets.assign(ticker=targets.ticker.mask(targets.index.isin(doubted)))
