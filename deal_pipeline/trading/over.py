"""Pending deals that are probably over, though the deals file does not say so yet."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS, listed_targets
from deal_pipeline.trading.arbitrage import LOOKS_BACK_DAYS
from deal_pipeline.trading.rivals import rivals

# Shares may be halted for a while, or too thin to trade.
LONGEST_HALT = pd.Timedelta(days=30)


def _day(dates: pd.Series) -> pd.Series:
    return dates.dt.strftime("%Y-%m-%d").astype("str")


def _last_traded_on(deals: pd.DataFrame, on: pd.Series, market: Market) -> pd.Series:
    """For the shares that were trading when the bid came."""
    targets = listed_targets(deals, deals.announced_on, market)
    series = market.closes.find(targets, deals.announced_on, PRICE_HOLDS_DAYS)
    return market.closes.last_close(series, on, LOOKS_BACK_DAYS).traded_on


def probably_over(pending: pd.DataFrame, market: Market) -> pd.Series:
    """The evidence that each deal has ended; missing where there is none."""
    asked = pd.DataFrame({"deal": pending.index, "on": market.priced_on}, pending.index)
    winners = rivals(pending, asked, market).query("status == 'completed'").drop_duplicates("row").set_index("row")
    last_traded_on = _last_traded_on(pending, asked.on, market)
    # Where all the prices stop, no target has.
    has_stopped = last_traded_on < min(market.priced_on, market.prices.traded_on.max()) - LONGEST_HALT
    evidence = [
        "bought by " + winners.bidder_name.fillna("another bidder") + " on " + _day(winners.ended_on),
        "last traded on " + _day(last_traded_on[has_stopped]),
    ]
    return pd.concat(evidence).groupby(level=0).agg("; ".join).reindex(pending.index).astype("str")
