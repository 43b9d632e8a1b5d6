"""How each deal ended, and the other columns of `deals` that are worked out from the whole table."""

import pandas as pd

from deal_pipeline.ingest.entities import link, parties
from deal_pipeline.ingest.kinds import deal_kinds, offers, same_deal_as

# A loser often withdraws a few days before the winner is announced.
RIVAL_GRACE = pd.Timedelta(days=7)
# No contest is taken to last longer: neither a rival's head start, nor a failed bid that has no end date.
LONGEST_CONTEST = pd.Timedelta(days=365)
# A bidder's new offer under this share of its last is a price cut.
PRICE_CUT = 0.98


def with_derived_columns(deals: pd.DataFrame, as_of: pd.Timestamp) -> pd.DataFrame:
    """The deals as they stood on a date, with `kind`, `same_deal_as`, `ending` and `ending_known_on` filled in."""
    deals = deals.assign(kind=deal_kinds(deals).where(deals.announced_on.notna()))
    deals = deals.assign(same_deal_as=same_deal_as(deals))
    return deals.assign(**_endings(deals, as_of))


def _endings(deals: pd.DataFrame, as_of: pd.Timestamp) -> dict[str, pd.Series]:
    """An ending rests only on what was public by `ending_known_on`, and is missing until that day."""
    is_failed = deals.status == "failed"
    outbid_on = _outbid_on(deals[is_failed], offers(deals)).reindex(deals.index)
    is_outbid = outbid_on.notna()
    ending = deals.status.where(deals.status == "completed").mask(is_failed, "broke").mask(is_outbid, "outbid")
    known_on = deals.outcome_known_on.mask(is_failed, deals.outcome_known_on + RIVAL_GRACE).mask(is_outbid, outbid_on)
    is_known = ending.notna() & (known_on <= as_of)
    return {"ending": ending.where(is_known), "ending_known_on": known_on.where(is_known)}


def _outbid_on(failed: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """The first day on which both a deal's failure and a bid that outlived it were known."""
    links = link(parties(failed, "target", failed.announced_on), parties(others, "target", others.announced_on))
    own = failed.loc[links.left].set_axis(links.index)
    rival = others.loc[links.right].set_axis(links.index)
    last_day = own.resolved_on.fillna(own.announced_on + LONGEST_CONTEST).clip(upper=own.outcome_known_on)
    is_in_time = rival.announced_on.between(own.announced_on - LONGEST_CONTEST, last_day + RIVAL_GRACE)
    was_over = rival.resolved_on.fillna(rival.presumed_on) < own.announced_on
    # Whether the rival fails later is not known yet, and is no part of this deal's ending.
    has_failed = (rival.status == "failed") & (rival.outcome_known_on <= own.outcome_known_on)
    is_same_bidder = parties(own, "bidder").name == parties(rival, "bidder").name
    is_price_cut = is_same_bidder & (rival.offer_price_usd < PRICE_CUT * own.offer_price_usd)
    is_itself = rival.deal_id == own.same_deal_as.fillna(own.deal_id)
    outlives = is_in_time & ~was_over & ~has_failed & ~is_price_cut & ~is_itself
    known_on = rival.announced_on.clip(lower=own.outcome_known_on)
    return known_on[outlives].groupby(links.left).min()
