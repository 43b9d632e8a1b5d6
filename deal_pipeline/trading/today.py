"""The day that open deals are judged on, and their terms on that day or on an earlier one."""

import pandas as pd

from deal_pipeline.features.market import PRICES_MAY_LEAD, Market
from deal_pipeline.features.terms import first_terms
from deal_pipeline.ingest.revisions import with_revisions

# A revision is known by this day, whatever its date. The market holds none from after the run's as-of date.
EVER = pd.Timestamp("9999-12-31")


def today_of(market: Market) -> pd.Timestamp:
    """The last day of the deals, the closes or the events, and at most 35 days after the deals end."""
    return min(max(market.priced_on, market.events.occurred_on.max()), market.as_of + PRICES_MAY_LEAD)


def latest_terms(deals: pd.DataFrame, market: Market) -> pd.DataFrame:
    """The deals with every revision made."""
    return with_revisions(deals, market.revisions, EVER)


def earlier_terms(deals: pd.DataFrame, on: pd.Series, market: Market) -> pd.DataFrame:
    """The deals with their first offer, and the revisions that were known by each day."""
    return with_revisions(first_terms(deals), market.revisions, on)


def _is_today(deals: pd.DataFrame, on: pd.Series, market: Market) -> pd.Series:
    return (on >= today_of(market)) & (deals.status == "pending")


def revised_by(deals: pd.DataFrame, on: pd.Series, market: Market) -> pd.DataFrame:
    """The deals with the revisions that were known on each day. Today has them all."""
    return with_revisions(deals, market.revisions, on.mask(_is_today(deals, on, market), EVER))


def terms_on(deals: pd.DataFrame, on: pd.Series, market: Market) -> pd.DataFrame:
    """The deals with the offer that was known on each day. A file's final offer is known only today."""
    is_today = _is_today(deals, on, market)
    unrevised = pd.concat([deals[is_today], first_terms(deals[~is_today])]).reindex(deals.index)
    return revised_by(unrevised, on, market)
