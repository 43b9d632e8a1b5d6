"""How a target's shares have traded since its bid, as it could be seen on a day. None of it needs the offer."""

import numpy as np
import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS, listed_targets
from deal_pipeline.ingest.arrays import Array
from deal_pipeline.ingest.entities import parties

DAY = pd.Timedelta(days=1)
# The usual volatility and volume are those of this long before the first news.
USUAL_PERIOD = pd.Timedelta(days=90)
HALF_LIFE_CLOSES = 10
FEWEST_CLOSES = 3
# One leap, such as a raised bid or a split, is not a month of doubt.
LARGEST_MOVE = 0.05
# The part of an offer that is taken to be in shares, where it has cash too.
MIXED_SHARE = 0.5
PRICE_SIGNALS = ["volatility", "usual_volatility", "fall", "rise", "jump", "volume_ratio", "is_unhedged"]


def share_paid_in_stock(deals: pd.DataFrame) -> pd.Series:
    has_stock = (deals.has_stock == 1) | deals.exchange_ratio.notna()
    return has_stock * np.where(deals.has_cash == 1, MIXED_SHARE, 1)


def _recent_mean(values: pd.Series, deal: pd.Series) -> pd.Series:
    if values.empty:
        return values
    return values.groupby(deal).ewm(halflife=HALF_LIFE_CLOSES, min_periods=FEWEST_CLOSES).mean().droplevel(0)


def _since_the_bid(deals: pd.DataFrame, series: Array, through: pd.Series, market: Market) -> pd.DataFrame:
    """The signals at each close after the announcement. A target that is paid in shares is set against its bidder."""
    prices = market.closes
    first_news = deals[["rumoured_on", "announced_on"]].min(axis=1)
    before = prices.paths(series, first_news - USUAL_PERIOD, first_news - DAY)
    usual_moves = np.log(before.value).groupby(before.deal).diff().abs().clip(upper=LARGEST_MOVE)

    path = prices.paths(series, deals.announced_on, through)
    deal = path.deal
    bidders = prices.find(parties(deals, "bidder", deals.announced_on), deals.announced_on, PRICE_HOLDS_DAYS)
    bidder = prices.last_close(bidders[deals.index.get_indexer(deal)], path.day, PRICE_HOLDS_DAYS)
    bidder_moves = np.log(bidder.close_usd * bidder.shares).groupby(deal).diff()
    in_stock = deal.map(share_paid_in_stock(deals))
    moves = np.log(path.value).groupby(deal).diff() - in_stock * bidder_moves.fillna(0)
    level = moves.fillna(0).groupby(deal).cumsum()
    usual_volume = before.volume.groupby(before.deal).median()
    signals = {
        "volatility": _recent_mean(moves.abs().clip(upper=LARGEST_MOVE), deal),
        "usual_volatility": deal.map(usual_moves.groupby(before.deal).mean()),
        "fall": level.groupby(deal).cummax() - level,
        "rise": level,
        "jump": np.log(path.value.groupby(deal).transform("first") / deal.map(before.groupby("deal").value.last())),
        "volume_ratio": np.exp(_recent_mean(np.log1p(path.volume), deal) - np.log1p(deal.map(usual_volume))),
        "is_unhedged": ((in_stock > 0) & bidder.close_usd.isna()).astype(float),
    }
    return path[["deal", "day"]].assign(**signals)


def price_signals(deals: pd.DataFrame, asked: pd.DataFrame, market: Market) -> pd.DataFrame:
    """For each asked `deal` and day `on`, the signals at its last close; missing where there is no recent one.

    Moves are in logs: `volatility` is the mean daily move of late, `fall` is from the peak since the bid, `rise` is
    from the first close after it, and `jump` is from before the first news to that close.
    """
    targets = listed_targets(deals, deals.announced_on, market)
    series = market.closes.find(targets, deals.announced_on, PRICE_HOLDS_DAYS)
    close = market.closes.last_close(series[deals.index.get_indexer(asked.deal)], asked.on, PRICE_HOLDS_DAYS)
    through = asked.on.groupby(asked.deal).max().reindex(deals.index).fillna(deals.announced_on)
    signals = _since_the_bid(deals, series, through, market)
    keys = pd.DataFrame({"deal": asked.deal, "day": close.traded_on})
    return keys.merge(signals, how="left", on=["deal", "day"])[PRICE_SIGNALS].set_axis(asked.index).astype(float)
