"""The listed companies as they stood on one day."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import pandas as pd

from deal_pipeline.features.events import events_of
from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import ranked_among
from deal_pipeline.features.ratios import one_row_a_company, public_on, ratios_of
from deal_pipeline.features.repricing import last_trading_day, repriced
from deal_pipeline.ingest.entities import parties


class CrossSection:
    """Each company's last snapshot that was public by `day`, if it is of `year` or later.

    `year` is that of the year-end model that is to read them.
    """

    def __init__(self, market: Market, year: int, day: pd.Timestamp) -> None:
        self.market = market
        self.year = year
        self.day = day
        self.priced_on = last_trading_day(market, day)
        self._users_columns = [column.name for column in market.schemas["companies"].columns if column.is_users]

    @cached_property
    def as_published(self) -> pd.DataFrame:
        """One row of `companies` for each company."""
        companies = self.market.companies
        return self.latest(companies[companies.year >= self.year])

    @cached_property
    def companies(self) -> pd.DataFrame:
        """The same rows, with their market figures brought up to date."""
        return self.repriced(self.as_published)

    def latest(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Among some rows of `companies`, each company's last that was public by the day."""
        rows = rows.assign(published_on=public_on(rows))
        # Rows of one year are each other's peers and share classes.
        rows["year"] = pd.Series(self.year, rows.index, dtype=rows.year.dtype)
        return one_row_a_company(rows[rows.published_on <= self.day], self._users_columns)

    def repriced(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Some `latest` rows, with their market figures brought up to date."""
        return repriced(rows, self.priced_on, self.market)

    def last_events(
        self, rows: pd.DataFrame, kinds: Collection[str], after: pd.Timestamp, source: str | None = None
    ) -> pd.DataFrame:
        """For each row and kind, the day of the company's last such event after a day and up to this one, or NaT."""
        events = self.market.events
        events = events[(events.occurred_on > after) & (events.occurred_on <= self.day) & events.kind.isin(kinds)]
        events = events[events.source == source] if source else events
        if events.empty:
            return pd.DataFrame(index=rows.index, columns=list(kinds), dtype="datetime64[us]")
        companies = parties(rows, on=pd.Series(self.day, rows.index))
        found = events_of(companies, replace(self.market, events=events))
        last = found.groupby(["left", "kind"]).occurred_on.max().unstack()
        return last.reindex(index=rows.index, columns=list(kinds)).astype("datetime64[us]")

    def snapshots(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The ratios and percentiles of some `repriced` rows, as if they were published on the day.

        A row with no prices is ranked among the figures as published, so that the market's move is not read as its own.
        """
        ratios = self._ratios if rows is self.companies else self._ratios_of(rows)
        is_priced = rows.return_since_pct.notna()
        parts = [ranked_among(ratios[~is_priced], self._published_ratios)]
        if is_priced.any():
            parts.append(ranked_among(ratios[is_priced], self._ratios))
        return pd.concat(parts).loc[rows.index].assign(as_of=self.day, published_on=self.day)

    @cached_property
    def _published_ratios(self) -> pd.DataFrame:
        return self._ratios_of(self.as_published)

    @cached_property
    def _ratios(self) -> pd.DataFrame:
        is_any_priced = self.companies.return_since_pct.notna().any()
        return self._ratios_of(self.companies) if is_any_priced else self._published_ratios

    def _ratios_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        return ratios_of(rows, self.market.companies, self._users_columns)
