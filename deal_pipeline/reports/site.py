"""The pages and files that span studies: the front page, the audit, the record, and the workbook."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.reports import listings
from deal_pipeline.reports.audit import audit_page
from deal_pipeline.reports.pages import TITLES, render
from deal_pipeline.reports.record import record_page
from deal_pipeline.reports.tables import Listing, Shown, workbook
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.record import read_record
from deal_pipeline.warehouse.store import Store
from deal_pipeline.warehouse.views import connect

# The pages that each study writes.
PAGES = {name: [name] for name in STUDIES} | {"completion": ["deal_sheet", "completion", "backtest"]}
SEARCH = [
    Shown("name", "Name", "words"),
    Shown("id", "Ticker or deal"),
    Shown("list", "List"),
    Shown("probability", "Chance", "share"),
]
AUDIT_VIEWS = ["rejects", "conflicts", "left_out", "withheld", "drift", "match_rates", "examples"]


@dataclass(frozen=True)
class Site:
    store: Store
    is_simulated: bool
    # The facts of each table, and of each study's or experiment's report.
    raw: dict[str, Any]
    valid: dict[str, Any]
    reports: dict[str, dict[str, Any]]
    # Why each other study has no report.
    skipped: dict[str, str]
    outdated: list[str]

    def _lists(self) -> dict[str, Listing]:
        lists = {}
        for name, study in STUDIES.items():
            if name in self.reports:
                if study.has_deal_sheet:
                    lists["deal_sheet"] = listings.deal_sheet(self.store.read(f"studies/{name}/deal_sheet"))
                rows = listings.current_rows(
                    study, self.store.read(f"studies/{name}/screen"), pd.Timestamp(self.reports[name]["data_end"])
                )
                lists[name] = listings.screen_listing(study, rows)
        return lists

    def files(self) -> dict[str, bytes]:
        """By name under reports/, with the front page last."""
        lists, simulated = self._lists(), "simulated " * self.is_simulated
        files = {
            f"{page}.html": render("skipped", page, self.is_simulated, why=why)
            for study, why in self.skipped.items()
            for page in PAGES[study]
        }
        files |= {f"{name}.csv": listing.as_csv() for name, listing in lists.items()}
        data_end = max((facts["data_end"] for facts in self.reports.values()), default=None)
        if lists:
            sheets = {f"{simulated}{TITLES[name].lower()}".capitalize(): listing for name, listing in lists.items()}
            files["forecasts.xlsx"] = workbook(sheets, f"{simulated}forecasts".capitalize(), pd.Timestamp(data_end))
        with connect(self.store.home, AUDIT_VIEWS) as views:
            files["audit.html"] = audit_page(views, self.raw, self.valid, self.is_simulated)
            outcomes = views.sql("SELECT study, year, id, outcome FROM examples").df()
            withheld = views.sql("SELECT DISTINCT feature FROM withheld").df()
            swapped = views.sql("SELECT DISTINCT feature, year FROM drift WHERE kind = 'swapped columns'").fetchall()
        files["record.html"] = record_page(read_record(self.store.home), outcomes, self.is_simulated)
        return files | {"index.html": self._front_page(lists, data_end, len(withheld), swapped)}

    def _front_page(self, lists: dict[str, Listing], data_end: str | None, withheld: int, swapped: list[Any]) -> bytes:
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
