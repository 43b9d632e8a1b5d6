"""The pages and files that span studies: the front page, the audit, the record, and the workbook."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.reports import listings
from deal_pipeline.reports.audit import audit_page
from deal_pipeline.reports.pages import TITLES, render
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.record import record_page
from deal_pipeline.reports.staleness import warnings_of
from deal_pipeline.reports.tables import Listing, Shown, workbook
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.views import of_frames

# The pages of each study.
PAGES = {name: [name] for name in STUDIES} | {"completion": ["deal_sheet", "completion", "backtest"]}
SEARCH = [
    Shown("name", "Name", "words"),
    Shown("id", "Ticker or deal"),
    Shown("list", "List"),
    Shown("probability", "Chance", "share"),
]


@dataclass(frozen=True)
class Site:
    is_simulated: bool
    tables: dict[str, ValidTable]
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

    def _lists(self) -> dict[str, Listing]:
        lists = {}
        for name, report in self.studies.items():
            if STUDIES[name].has_deal_sheet:
                lists["deal_sheet"] = listings.deal_sheet(report.deal_sheet)
            lists[name] = listings.screen_listing(STUDIES[name], report.listed)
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
        lists = self._lists()
        files |= {f"{name}.csv": listing.as_csv() for name, listing in lists.items()}
        data_end = max((report.data_end for report in self.studies.values()), default=None)
        if lists:
            simulated = "simulated " if self.is_simulated else ""
            sheets = {f"{simulated}{TITLES[name].lower()}".capitalize(): listing for name, listing in lists.items()}
            files["forecasts.xlsx"] = workbook(sheets, f"{simulated}forecasts".capitalize(), pd.Timestamp(data_end))
        with of_frames(self._findings()) as views:
            files["audit.html"] = audit_page(views, self.tables, self.is_simulated)
            outcomes = views.sql("SELECT study, year, id, outcome, happened_on FROM examples").df()
            withheld = views.sql("SELECT DISTINCT feature FROM withheld").df()
            swapped = views.sql("SELECT DISTINCT feature, year FROM drift WHERE kind = 'swapped columns'").fetchall()
        files["record.html"] = record_page(self.record, self.retractions, outcomes, self.is_simulated)
        return files | {"index.html": self._front_page(lists, data_end, len(withheld), swapped)}

    def _front_page(self, lists: dict[str, Listing], data_end: date | None, withheld: int, swapped: list[Any]) -> bytes:
        current = {name: _brief(name, listing) for name, listing in lists.items() if name != "completion"}
        everything = pd.concat(current.values() or [pd.DataFrame({"link": []})])
        return render(
            "index",
            "index",
            self.is_simulated,
            site=self,
            data_end=data_end,
            studies=STUDIES,
            pages=PAGES,
            experiments=EXPERIMENTS,
            tops={name: rows.dropna(subset="probability").head(5).to_dict("records") for name, rows in current.items()},
            counts={name: len(rows) for name, rows in current.items()},
            search=Listing(everything, SEARCH, everything.link, page_rows=8),
            warnings=[line for name, table in self.tables.items() for line in warnings_of(name, table, self.as_of)],
            withheld=withheld,
            swapped=sorted(f"{columns} in {year}" for columns, year in swapped),
        )


def _brief(name: str, listing: Listing) -> pd.DataFrame:
    rows = listing.rows.rename(columns={"deal_id": "id", "failure_probability": "probability"})
    return (
        rows[["name", "id", "probability"]]
        .assign(list=TITLES[name], link=listing.links)
        .fillna({"link": f"{name}.html"})
    )
