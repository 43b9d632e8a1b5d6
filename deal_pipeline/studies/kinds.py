"""The kinds of study: what follows from a study's rows being companies, deals, or deals that have a deal sheet.

A study cannot import the layers above it. So training, evaluation, reports, scoring and orchestration each have
one table, keyed by these kinds, of what they do differently.
"""

from abc import ABC, abstractmethod

import pandas as pd

from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import PERCENTILES
from deal_pipeline.features.ratios import RATIOS

YEARLY_ASSETS = ("valid_deals", "valid_companies", "valid_campaigns", "company_ratios", "peer_percentiles")
PRICE_AND_EVENT_ASSETS = ("valid_prices", "price_index", "valid_events", "headline_events")
DAILY_ASSETS = (*PRICE_AND_EVENT_ASSETS, "valid_sentiment", "headline_sentiment")
# What the odds, prices and pages of open deals are made from.
TRADING_ASSETS = ("valid_deals", *PRICE_AND_EVENT_ASSETS, "headline_sentiment")
# The name under which the odds of pending deals are published.
SHEET = "deal_sheet"


class StudyKind(ABC):
    # The assets that its examples are made from.
    table_assets: tuple[str, ...]
    # Its market is as of the last day of this table or, with None, of any table.
    market_ends_with: str | None
    # Whether accuracy over all years is that of their rows together, or else the mean of the years' figures.
    pools_years: bool
    # Whether rows that were still open on a fold's cut-off are among its training rows, as censored ones.
    learns_from_open_rows = False
    # What it publishes to the record beside the study's own forecasts.
    other_records: tuple[str, ...] = ()

    @abstractmethod
    def rows(self, market: Market) -> pd.DataFrame:
        """The market's rows that the study chooses its candidates from."""

    @abstractmethod
    def cutoff(self, year: int) -> pd.Timestamp:
        """The earliest as-of date that the year can hold."""

    def ready_made_features(self) -> dict[str, Catalogue]:
        """By asset, the features that the study takes from it unchanged."""
        return {}

    def is_open(self, forecasts: pd.DataFrame, deals: pd.DataFrame) -> pd.Series:
        """Whether the event of each forecast could still go either way."""
        return forecasts.outcome.isna()


class OfCompanies(StudyKind):
    """Asks about every company at each year's end."""

    table_assets = YEARLY_ASSETS
    market_ends_with = None
    pools_years = False

    def rows(self, market: Market) -> pd.DataFrame:
        return market.snapshots

    def cutoff(self, year: int) -> pd.Timestamp:
        return pd.Timestamp(year, 12, 31)

    def ready_made_features(self) -> dict[str, Catalogue]:
        return {"company_ratios": RATIOS, "peer_percentiles": PERCENTILES}


class OfDeals(StudyKind):
    """Asks about each deal once, on a date of its own."""

    table_assets = (*YEARLY_ASSETS, *DAILY_ASSETS)
    market_ends_with = "deals"
    pools_years = True

    def rows(self, market: Market) -> pd.DataFrame:
        return market.deals

    def cutoff(self, year: int) -> pd.Timestamp:
        return pd.Timestamp(year, 1, 1)


class WithDealSheet(OfDeals):
    """Asks how deals end. Each ends at its own pace, so open ones are learned from, listed and traded."""

    learns_from_open_rows = True
    other_records = (SHEET,)

    def is_open(self, forecasts: pd.DataFrame, deals: pd.DataFrame) -> pd.Series:
        # A deal can be over before its outcome is known.
        is_over = forecasts.id.isin(deals.deal_id[deals.status != "pending"])
        return forecasts.outcome.isna() & ~is_over


OF_COMPANIES = OfCompanies()
OF_DEALS = OfDeals()
WITH_DEAL_SHEET = WithDealSheet()
