"""The pages and files that span studies: the front page, the detail pages, the audit, the record and the workbook."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.reports import listings
from deal_pipeline.reports.accuracy import at_age
from deal_pipeline.reports.audit import audit_page
from deal_pipeline.reports.company import CompanyPages
from deal_pipeline.reports.deal import deal_page
from deal_pipeline.reports.pages import TITLES, render
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.record import record_page
from deal_pipeline.reports.search import everything
from deal_pipeline.reports.staleness import warnings_of
from deal_pipeline.reports.tables import Listing, workbook
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.views import of_frames

# The pages of each study.
PAGES = {name: [name] for name in STUDIES} | {"completion": ["deal_sheet", "completion", "backtest"]}
TOP_ROWS = 5


@dataclass(frozen=True)
class Site:
    is_simulated: bool
    tables: dict[str, ValidTable]
    # The companies, campaigns and deals.
    market: Market
    studies: dict[str, StudyReport]
    # Those that have a page.
    experiments: list[str]
    # Why each other study has no report.
    skipped: dict[str, str]
    # The reports that were built from earlier files, settings or code.
    outdated: list[str]
    record: pd.DataFrame
    retractions: pd.DataFrame
    # It serves only to tell which tables are stale.
    as_of: date

    @cached_property
    def _companies(self) -> CompanyPages | None:
        return CompanyPages(self.market, self.studies, self.is_simulated) if len(self.market.companies) else None

    def _lists(self) -> dict[str, tuple[Listing, date]]:
        """By page, each list and the day that it speaks of: for companies, that of their snapshot."""
        lists = {}
        for name, report in self.studies.items():
            if STUDIES[name].has_deal_sheet:
                lists["deal_sheet"] = (listings.deal_sheet(report.deal_sheet), report.data_end)
            is_snapshot = STUDIES[name].is_about_companies and len(report.listed) > 0
            day = report.listed.as_of.max().date() if is_snapshot else report.data_end
            lists[name] = (listings.screen_listing(STUDIES[name], report.listed), day)
        return lists

    def _findings(self) -> dict[str, list[pd.DataFrame]]:
        """The frames behind each view that the audit and the record query."""
        tables = self.tables.values()
        reports = self.studies.values()
        return {
            "rejects": [table.rejects for table in tables],
            "conflicts": [table.conflicts for table in tables],
            "left_out": [report.left_out for report in reports],
            "withheld": [report.withheld for report in reports],
            "drift": [report.drift for report in reports],
            "match_rates": [report.matches for report in reports],
            "examples": [report.outcomes for report in reports],
        }

    def files(self) -> dict[str, bytes]:
        """Every file of the report, by its name under reports/, with the front page last."""
        files: dict[str, bytes] = {}
        for report in self.studies.values():
            files |= report.files
        for study, why in self.skipped.items():
            files |= {f"{page}.html": render("skipped", page, self.is_simulated, why=why) for page in PAGES[study]}
        if self._companies:
            files |= self._companies.files()
        files["deal.html"] = deal_page(self.studies, self.is_simulated)
        lists = self._lists()
        files |= {f"{name}.csv": listing.as_csv() for name, (listing, _) in lists.items()}
        if lists:
            simulated = "simulated " if self.is_simulated else ""
            sheets = {f"{simulated}{TITLES[name].lower()}".capitalize(): dated for name, dated in lists.items()}
            files["forecasts.xlsx"] = workbook(sheets, f"{simulated}forecasts".capitalize())
        by_setting = {name: report.withheld_by_setting for name, report in self.studies.items()}
        with of_frames(self._findings()) as views:
            files["audit.html"] = audit_page(views, self.tables, by_setting, self.is_simulated)
            outcomes = views.sql("SELECT study, year, id, outcome, happened_on FROM examples").df()
            withheld = views.sql("SELECT DISTINCT feature FROM withheld").df()
            swapped = views.sql("SELECT DISTINCT feature, year FROM drift WHERE kind = 'swapped columns'").fetchall()
        files["record.html"] = record_page(self.record, self.retractions, outcomes, self.is_simulated)
        return files | {"index.html": self._front_page(lists, len(withheld), swapped)}

    def _front_page(self, lists: dict[str, tuple[Listing, date]], withheld: int, swapped: list[Any]) -> bytes:
        return render(
            "index",
            "index",
            self.is_simulated,
            site=self,
            data_end=max((report.data_end for report in self.studies.values()), default=None),
            studies=STUDIES,
            pages=PAGES,
            experiments=EXPERIMENTS,
            cards={name: _card(name, *dated) for name, dated in lists.items() if name != "completion"},
            at_age=at_age,
            search=everything(self._companies, self.studies),
            warnings=[line for name, table in self.tables.items() for line in warnings_of(name, table, self.as_of)],
            withheld=withheld,
            swapped=sorted(f"{columns} in {year}" for columns, year in swapped),
        )


def _card(name: str, listing: Listing, day: date) -> dict[str, Any]:
    """What the front page shows of a list."""
    rows = listing.rows.rename(columns={"failure_probability": "probability"}).assign(link=listing.links)
    top = rows.dropna(subset="probability").head(TOP_ROWS).fillna({"link": f"{name}.html"})
    return {"top": top.to_dict("records"), "count": len(rows), "day": day}
