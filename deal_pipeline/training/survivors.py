"""Catches prices that list only the firms alive on the day of the download.

A target that was bought is gone from such a file, so having a price says that its deal failed.
"""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS
from deal_pipeline.ingest.entities import parties
from deal_pipeline.training.audit import USERS_GAP_SURE, gap_odds

# The US market loses 5 to 12% of its securities a year. Its survivors alone seem to lose 1 to 3%, through halts.
MIN_DELISTED_PCT = 3
# Where hardly any security stops trading, this much of a tilt is enough. Otherwise it takes more, and beyond doubt.
ODDS_AMONG_SURVIVORS = 1.5
ODDS_ALONE = 2


def price_cover(examples: pd.DataFrame, market: Market) -> pd.DataFrame:
    """On each deal's as-of date: whether its target `has_price`, and the `delisted_pct` of the year before."""
    targets = parties(market.deals.loc[examples.index], "target", examples.as_of)
    columns = {
        "has_price": market.closes.find(targets, examples.as_of, PRICE_HOLDS_DAYS) >= 0,
        "delisted_pct": market.closes.delisted_pct(examples.as_of),
    }
    return pd.DataFrame(columns, examples.index)


def _finding(rows: pd.DataFrame) -> str | None:
    period = (rows.year - rows.year.min()).to_numpy(int)
    odds, surprise = gap_odds(rows.has_price.to_numpy(bool), rows.outcome.to_numpy(int), period)
    tilt = max(odds, 1 / odds)
    effect = f"having a price multiplies the odds of the event by {odds:.2g}"
    if rows.delisted_pct[rows.has_price].median() < MIN_DELISTED_PCT and tilt >= ODDS_AMONG_SURVIVORS:
        return f"the prices hold only survivors: hardly any security stops trading, and {effect}"
    if tilt >= ODDS_ALONE and surprise > USERS_GAP_SURE:
        return f"the prices may hold mostly survivors: {effect}"
    return None


def survivor_leaks(labelled: pd.DataFrame, from_prices: pd.DataFrame) -> dict[str, str]:
    """The features that show who has a price, if that is a leak in these training rows, which have a `price_cover`."""
    has_price = labelled.has_price
    if has_price.nunique() < 2 or not (finding := _finding(labelled)):
        return {}
    # A premium that the vendor states for every deal owes nothing to the prices.
    is_filled = from_prices.notna()
    shows_price = is_filled[has_price].mean() > is_filled[~has_price].mean()
    return dict.fromkeys(from_prices.columns[shows_price], finding)
