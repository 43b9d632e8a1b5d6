"""How each kind of study is shown: its page, its lists, and its part of the pages that span studies."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from deal_pipeline.reports import listings
from deal_pipeline.reports.accuracy import at_age
from deal_pipeline.reports.details import Frames
from deal_pipeline.reports.pages import company_links, detail_links
from deal_pipeline.reports.reasons import Reasons, industry_medians
from deal_pipeline.reports.tables import Listing, per_cent
from deal_pipeline.studies.kinds import OF_COMPANIES, OF_DEALS, WITH_DEAL_SHEET, StudyKind
from deal_pipeline.studies.study import Study

if TYPE_CHECKING:
    from deal_pipeline.reports.parts import StudyReport
    from deal_pipeline.reports.study import StudyPage

CHANCES = ["id", "as_of", "probability", "band"]
ABOUT_A_DEAL = [
    "id", "name", "ticker", "bidder_name", "industry", "as_of",
    "probability", "band", "rank", "ranked", "ending",
]  # fmt: skip
PENDING = [
    "deal_id", "as_of", "days_pending", "probably_over", "note",
    "completion_probability", "failure_probability", "outbid_probability", "break_probability",
    "expected_close_on", "close_from", "close_by",
    "price_usd", "priced_on", "offer_usd", "break_price_usd", "price_note",
    "spread_pct", "annualised_spread_pct", "implied_completion", "expected_return_pct",
]  # fmt: skip
STEPS = ["deal_id", "step", "failure_change", "break_change"]
NOTHING = "Nothing to list."

# By page, each list and the day that it speaks of.
Lists = dict[str, tuple[Listing, date]]


@dataclass(frozen=True)
class Display(ABC):
    study: Study
    # The template of the study's page, which extends study.html.
    template = ""
    # What the front page calls the forecasts whose accuracy it gives.
    measured = "forecasts"

    @property
    def pages(self) -> list[str]:
        """The study's pages. The front page shows the top of the first one's list."""
        return [self.study.name]

    @abstractmethod
    def current_rows(self, screen: pd.DataFrame, data_end: pd.Timestamp) -> pd.DataFrame:
        """The rows of the screen that the study's page lists, in order."""

    @abstractmethod
    def listing(self, rows: pd.DataFrame) -> Listing:
        """Some rows of the screen, each linked to its own page."""

    def searchable_listing(self, rows: pd.DataFrame, left_out: pd.DataFrame) -> Listing:
        """The list on the study's page, with any rows that only a search shows."""
        return self.listing(rows)

    def lists(self, report: StudyReport) -> Lists:
        """The lists that go to CSV files and to the workbook."""
        return {self.study.name: (self.listing(report.listed), report.data_end)}

    def remark(self, row: dict[Any, Any], report: StudyReport) -> str:
        """What the front page says under a name at the top of the list."""
        return ""

    def search_rows(self, report: StudyReport) -> list[pd.DataFrame]:
        """What the front page's search finds beside the companies."""
        return []

    def frames_of_year(self, page: StudyPage, year: int) -> Frames:
        """What the pages of a year's forecasts load beside their reasons."""
        return {}

    def frames_of_today(self, report: StudyReport) -> Frames:
        """What the deals' page holds itself, as it changes daily."""
        return {}

    def for_company_pages(self, page: StudyPage) -> tuple[pd.DataFrame, Reasons]:
        """The dated chances and the reasons that companies' pages show."""
        return pd.DataFrame(), Reasons.joined([])


class CompanyDisplay(Display):
    """Lists the companies of the newest snapshot, likeliest first."""

    template = "study_of_companies"

    def current_rows(self, screen: pd.DataFrame, data_end: pd.Timestamp) -> pd.DataFrame:
        return screen[screen.year == screen.year.max()].sort_values(["rank", "id"])

    def listing(self, rows: pd.DataFrame) -> Listing:
        return Listing(rows, listings.COMPANY_SCREEN, company_links(rows.id), empty=NOTHING)

    def searchable_listing(self, rows: pd.DataFrame, left_out: pd.DataFrame) -> Listing:
        others = left_out[left_out.year == rows.year.max()]
        others = others[["id", "name"]].assign(reasons="No forecast: " + others.reason)
        return replace(self.listing(pd.concat([rows, others], ignore_index=True)), unlisted=len(others))

    def lists(self, report: StudyReport) -> Lists:
        snapshot_day = report.listed.as_of.max().date() if len(report.listed) else report.data_end
        return {self.study.name: (self.listing(report.listed), snapshot_day)}

    def for_company_pages(self, page: StudyPage) -> tuple[pd.DataFrame, Reasons]:
        return page.screen[CHANCES], page.reasons


class DealDisplay(Display):
    """Lists the last 12 months' rumours that are still open, likeliest first."""

    template = "study_of_deals"
    columns = listings.RUMOUR_LIST

    def current_rows(self, screen: pd.DataFrame, data_end: pd.Timestamp) -> pd.DataFrame:
        rows = screen[screen.announced_on.isna() & (screen.as_of + pd.DateOffset(years=1) > data_end)]
        ranked = rows.assign(
            rank=rows.probability.rank(method="min", ascending=False),
            industry_rank=rows.groupby("industry").probability.rank(method="min", ascending=False),
        )
        return ranked.sort_values(["rank", "id"])

    def listing(self, rows: pd.DataFrame) -> Listing:
        return Listing(rows, self.columns, detail_links(self.study.name, rows.year, rows.id), empty=NOTHING)

    def search_rows(self, report: StudyReport) -> list[pd.DataFrame]:
        listed = self._linked(report.listed)
        state = self._in_words(listed.probability)
        return [listed.assign(kind="Rumour", state=state).drop(columns="bidder_name")]

    def frames_of_year(self, page: StudyPage, year: int) -> Frames:
        forecasts = page.screen[page.screen.year == year]
        features = page.examples.features_of(page.explanations[year])
        return {
            "deals": forecasts.assign(ranked=len(forecasts)).filter(ABOUT_A_DEAL),
            "medians": industry_medians(features, page.catalogue),
        }

    def _linked(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(deal_id=rows.id, link=self.listing(rows).links)

    def _in_words(self, probability: pd.Series) -> pd.Series:
        return per_cent(probability) + f" chance of {self.study.event}"


class DealSheetDisplay(DealDisplay):
    """Lists all deals, newest first, and the pending ones on the deal sheet."""

    template = "study_with_deal_sheet"
    measured = "first forecasts"
    columns = listings.HISTORY

    @property
    def pages(self) -> list[str]:
        return ["deal_sheet", self.study.name, "backtest"]

    def current_rows(self, screen: pd.DataFrame, data_end: pd.Timestamp) -> pd.DataFrame:
        # The screen is in order of date.
        return screen[::-1]

    def lists(self, report: StudyReport) -> Lists:
        sheet = listings.deal_sheet(report.deal_sheet)
        return {"deal_sheet": (sheet, report.sheet_day)} | super().lists(report)

    def remark(self, row: dict[Any, Any], report: StudyReport) -> str:
        days = row["days_pending"]
        return f"Open {int(days):,} days. {at_age(days, report.roc_auc_by_day)}"

    def search_rows(self, report: StudyReport) -> list[pd.DataFrame]:
        sheet = listings.deal_sheet(report.deal_sheet)
        pending = sheet.rows.assign(
            ticker=sheet.rows.target_ticker,
            kind="Pending deal",
            state=self._in_words(sheet.rows.failure_probability).fillna("no forecast"),
            link=sheet.links,
        )
        if "probably_over" in pending:
            pending["state"] = pending.state.mask(pending.probably_over.notna(), "probably over")
        listed = self._linked(report.listed)
        past = listed[~listed.id.isin(pending.deal_id)]
        return [
            pending.fillna({"link": "deal_sheet.html"}),
            past.assign(kind="Deal of " + past.year.astype("str"), state=past.ending),
        ]

    def frames_of_today(self, report: StudyReport) -> Frames:
        """Today's odds of the pending deals, with the accuracy of odds at each one's age, and their steps."""
        sheet = report.deal_sheet.dropna(subset="failure_probability")
        rows = sheet.filter(PENDING).rename(columns={"deal_id": "id"})
        accuracy = [at_age(days, report.roc_auc_by_day) for days in rows.days_pending]
        steps = report.deal_steps[STEPS].rename(columns={"deal_id": "id"})
        return {f"{self.study.name}/pending": rows.assign(accuracy=accuracy), f"{self.study.name}/steps": steps}


DISPLAYS: dict[StudyKind, type[Display]] = {
    OF_COMPANIES: CompanyDisplay,
    OF_DEALS: DealDisplay,
    WITH_DEAL_SHEET: DealSheetDisplay,
}


def display_of(study: Study) -> Display:
    """How a study is shown."""
    return DISPLAYS[study.kind](study)
