"""The other offers for a deal's target, as they stood on a day."""

import pandas as pd

from deal_pipeline.features.history import OPEN_BID_DAYS
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.entities import link, parties
from deal_pipeline.ingest.kinds import offers


def rivals(deals: pd.DataFrame, asked: pd.DataFrame, market: Market) -> pd.DataFrame:
    """One row for each asked `row` and each other offer that has overlapped its deal by its day `on`.

    `other` is its label in the market's deals. `status` is its own on that day, and is missing while it is open.
    """
    others = offers(market.deals)
    # One that completes on the day of its announcement records a step of some deal, and competes with none.
    others = others[~((others.status == "completed") & (others.resolved_on <= others.announced_on))]
    links = link(parties(deals, "target", deals.announced_on), parties(others, "target", others.announced_on))
    pairs = asked[["deal", "on"]].reset_index(names="row").merge(links, left_on="deal", right_on="left")
    own = deals.loc[pairs.deal].set_axis(pairs.index)
    other = others.loc[pairs.right].set_axis(pairs.index)
    ended_on = other.resolved_on.fillna(other.presumed_on)
    # A correction may tell of a failure long after it happened.
    ended_on = ended_on.mask((other.status == "failed") & (other.presumed_on > ended_on), other.presumed_on)
    is_known = other.announced_on <= pairs.on
    is_old = (ended_on < own.announced_on) | ((own.announced_on - other.announced_on).dt.days > OPEN_BID_DAYS)
    found = pairs[["row"]].assign(
        other=pairs.right,
        bidder_name=other.bidder_name,
        is_later=other.announced_on > own.announced_on,
        status=other.status.where(ended_on <= pairs.on),
        ended_on=ended_on.where(ended_on <= pairs.on),
    )
    return found[is_known & ~is_old & (other.deal_id != own.deal_id)]


def rival_signals(deals: pd.DataFrame, asked: pd.DataFrame, market: Market) -> pd.DataFrame:
    """For each asked `deal` and day `on`: 1 where such another offer stands, and else 0."""
    found = rivals(deals, asked, market)
    flags = {
        "has_later_bid": found.is_later & found.status.isna(),
        "has_earlier_bid": ~found.is_later & found.status.isna(),
        "rival_has_won": found.status == "completed",
        "rival_has_lost": found.status == "failed",
    }
    return pd.DataFrame(flags, dtype=float).groupby(found.row).max().reindex(asked.index, fill_value=0)
