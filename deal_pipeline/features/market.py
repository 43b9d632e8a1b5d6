"""All that a study may draw on, as it stood on the run's as-of date."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from deal_pipeline.features.closes import PriceHistory
from deal_pipeline.features.price_index import PriceIndex
from deal_pipeline.features.timelines import DailySeries, distinct_days
from deal_pipeline.ingest.arrays import Array
from deal_pipeline.ingest.entities import spellings
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.revisions import no_revisions
from deal_pipeline.schema import Table
from deal_pipeline.schema.news import HEADLINES

YEAR = pd.DateOffset(years=1)
PRICES_MAY_LEAD = pd.Timedelta(days=35)


@dataclass(frozen=True)
class Market:
    """An absent table is an empty frame."""

    deals: pd.DataFrame
    companies: pd.DataFrame
    campaigns: pd.DataFrame
    sentiment: pd.DataFrame
    prices: PriceIndex
    # From the filings, the headlines and the user.
    events: pd.DataFrame
    # As `sentiment`, from the scored headlines.
    headline_sentiment: pd.DataFrame
    # One row a company and year: its ratios and its percentiles.
    snapshots: pd.DataFrame
    # The first and last day for which each table is complete.
    coverage: dict[str, tuple[pd.Timestamp, pd.Timestamp]]
    # Years between those that have next to no events, as when a year's file is left out.
    missing_years: dict[str, list[int]]
    schemas: dict[str, Table]
    as_of: pd.Timestamp
    rates: ExchangeRates = field(default_factory=ExchangeRates)
    # The last day on which each table's counts are known, where that is later than the end of its coverage.
    counted_through: dict[str, pd.Timestamp] = field(default_factory=dict)
    # The later changes to deals' terms. `deals` has the terms as first known.
    revisions: pd.DataFrame = field(default_factory=no_revisions)

    @cached_property
    def priced_on(self) -> pd.Timestamp:
        """The day on which open deals are priced. Much later than the deals' end, one may have ended unseen."""
        return min(max(self.as_of, self.trading_days.max()), self.as_of + PRICES_MAY_LEAD)

    @property
    def closes(self) -> PriceHistory:
        return self.prices.closes

    @property
    def trading_days(self) -> pd.Series:
        return self.prices.trading_days

    @cached_property
    def sentiment_scores(self) -> DailySeries:
        return DailySeries(self.sentiment, "scored_on", "score")

    @cached_property
    def headline_scores(self) -> DailySeries:
        return DailySeries(self.headline_sentiment, "scored_on", "score")

    @cached_property
    def event_parties(self) -> tuple[Array, pd.DataFrame]:
        """The `spellings` of the events' companies."""
        return spellings(self.events, ["cik", "company_id", "ticker", "name"])

    def busy_days(self, source: str) -> pd.Series:
        """The days, in order, on which the filings or the headlines have a row for any company."""
        if source == HEADLINES:
            return distinct_days(self.headline_sentiment.scored_on)
        return distinct_days(self.events.occurred_on[self.events.source == source])

    def covers(self, table: str, after: pd.Series, through: pd.Series) -> pd.Series:
        """Whether the table holds every event of each period."""
        if table not in self.coverage:
            return pd.Series(False, after.index)
        first, last = self.coverage[table]
        start = after + pd.Timedelta(days=1)
        missing = self.missing_years.get(table, [])
        return (start >= first) & (through <= last) & ~start.dt.year.isin(missing) & ~through.dt.year.isin(missing)

    def is_recorded(self, table: str, on: pd.Series) -> pd.Series:
        """Whether the table's counts are known on each day. On any other, a count of nothing means "not recorded"."""
        if table not in self.coverage:
            return pd.Series(False, on.index)
        first, last = self.coverage[table]
        is_in_span = on.between(first, self.counted_through.get(table, last))
        return is_in_span & ~on.dt.year.isin(self.missing_years.get(table, []))

    def has_stopped(self, table: str, on: pd.Series) -> pd.Series:
        """Whether the table had begun by each day, and its counts are not known on it."""
        if table not in self.coverage:
            return pd.Series(False, on.index)
        return (on >= self.coverage[table][0]) & ~self.is_recorded(table, on)
