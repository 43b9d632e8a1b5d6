"""The pages and files that span studies: the front page, the detail pages, the audit, the record and the workbook."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.reports.audit import audit_page
from deal_pipeline.reports.book import book_listing, book_page, headline
from deal_pipeline.reports.changes import changes_listing, counts, has_news, heading
from deal_pipeline.reports.company import CompanyPages
from deal_pipeline.reports.deal import deal_page
from deal_pipeline.reports.kinds import Display, Lists, display_of
from deal_pipeline.reports.pages import TITLES, Links, company_links, detail_links, render, with_watched
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.record import record_page
from deal_pipeline.reports.search import everything
from deal_pipeline.reports.staleness import warnings_of
from deal_pipeline.reports.tables import workbook
from deal_pipeline.studies import STUDIES
from deal_pipeline.trading.book import Book
from deal_pipeline.trading.changes import Changes
from deal_pipeline.warehouse.views import of_frames

TOP_ROWS = 5
BOOK_NOT_BUILT = "Not built for these files yet. Run: deal-pipeline run HOME"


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
    # The study of each of the user's comparisons.
    comparisons: dict[str, str]
    # None if it is not up to date.
    book: Book | None
    changes: Changes | None

    @cached_property
    def _displays(self) -> dict[str, Display]:
        return {name: display_of(study) for name, study in STUDIES.items()}

    @cached_property
    def _links(self) -> Links:
        of_deals = of_companies = pd.Series(dtype="str")
        if "completion" in self.studies:
            deals = self.studies["completion"].listed
            of_deals = detail_links("completion", deals.year, deals.id).set_axis(deals.id)
        if self._companies:
            tickers = self._companies.profiles.companies.query("is_listed").id
            of_companies = company_links(tickers).set_axis(tickers)
        return Links(of_deals, of_companies)

    @property
    def _book_day(self) -> date:
        """The day of the deal sheet, whose prices and odds the book takes."""
        return self.studies["completion"].data_end if "completion" in self.studies else self.market.as_of.date()

    @cached_property
    def _companies(self) -> CompanyPages | None:
        return CompanyPages(self.market, self.studies, self.is_simulated) if len(self.market.companies) else None

    def _lists(self) -> Lists:
        """By page, each list and the day that it speaks of: for companies, that of their snapshot."""
        lists: Lists = {}
        for name, report in self.studies.items():
            lists |= self._displays[name].lists(report)
        if self.book and len(self.book.rows):
            lists["book"] = (book_listing(self.book), self._book_day)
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
            pages = self._displays[study].pages
            files |= {f"{page}.html": render("skipped", page, self.is_simulated, why=why) for page in pages}
        if self._companies:
            files |= self._companies.files()
        files["deal.html"] = deal_page(self.studies, self.is_simulated)
        files["book.html"] = self._book_page()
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
        files["index.html"] = self._front_page(lists, len(withheld), swapped)
        watched = self.book.watched if self.book else []
        return files | {name: with_watched(page, watched) for name, page in files.items() if name.endswith(".html")}

    def _book_page(self) -> bytes:
        if not self.book:
            return render("skipped", "book", self.is_simulated, why=BOOK_NOT_BUILT)
        return book_page(self.book, self._links, self._book_day, self.is_simulated)

    def _news(self, changes: Changes) -> dict[str, Any]:
        """What the front page shows of the changes."""
        listing = changes_listing(changes, self._links) if has_news(changes) else None
        return {"heading": heading(changes), "counts": counts(changes).values(), "listing": listing}

    def _questions(self) -> dict[str, str]:
        """What each experiment asks, the user's comparisons included."""
        own = {name: f"Which of your recipes does best on {study}?" for name, study in self.comparisons.items()}
        return {name: experiment.question for name, experiment in EXPERIMENTS.items()} | own

    def _front_page(self, lists: Lists, withheld: int, swapped: list[Any]) -> bytes:
        return render(
            "index",
            "index",
            self.is_simulated,
            site=self,
            data_end=max((report.data_end for report in self.studies.values()), default=None),
            studies=STUDIES,
            displays=self._displays,
            experiments=self._questions(),
            changes=self._news(self.changes) if self.changes else None,
            totals=headline(self.book) if self.book else [],
            cards={name: _card(self._displays[name], report, lists) for name, report in self.studies.items()},
            search=everything(self._companies, self.studies),
            warnings=[line for name, table in self.tables.items() for line in warnings_of(name, table, self.as_of)],
            withheld=withheld,
            swapped=sorted(f"{columns} in {year}" for columns, year in swapped),
        )


def _card(display: Display, report: StudyReport, lists: Lists) -> dict[str, Any]:
    """What the front page shows of a study's first list."""
    page = display.pages[0]
    listing, day = lists[page]
    rows = listing.rows.rename(columns={"failure_probability": "probability"}).assign(link=listing.links)
    top = rows.dropna(subset="probability").head(TOP_ROWS).fillna({"link": f"{page}.html"})
    remarked = [row | {"remark": display.remark(row, report)} for row in top.to_dict("records")]
    return {"top": remarked, "count": len(rows), "day": day}
