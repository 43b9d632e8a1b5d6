"""The front page's search: every company, pending deal, open rumour and past deal, each once."""

import pandas as pd

from deal_pipeline.reports.company import CompanyPages
from deal_pipeline.reports.kinds import display_of
from deal_pipeline.reports.pages import company_links
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.tables import DisplayColumn, Listing, per_cent
from deal_pipeline.studies import STUDIES

COLUMNS = [
    DisplayColumn("name", "Name", "words"),
    DisplayColumn("ticker", "Ticker", "ticker"),
    DisplayColumn("kind", "Kind", "remark"),
    DisplayColumn("state", "Forecast or state", "remark"),
    DisplayColumn("bidder_name", "Bidder", "words"),
    DisplayColumn("deal_id", "Deal"),
]


def _companies(pages: CompanyPages) -> pd.DataFrame:
    rows = pages.profiles.companies.sort_values(["is_listed", "market_cap_musd"], ascending=False, kind="stable")
    state = pd.Series("", rows.index, dtype="str")
    for study, points in pages.chances.groupby("study"):
        latest = points.drop_duplicates("id", keep="last").set_index("id")
        words = (per_cent(latest.probability) + f" chance of {STUDIES[study].event}").fillna(latest.why)
        state += ("; " + rows.id.map(words).astype("str")).fillna("")
    state = state.str.removeprefix("; ").where(rows.is_listed, "last snapshot: " + rows.year.astype("str"))
    return rows.assign(ticker=rows.tickers, kind="Company", state=state, link=company_links(rows.id))


def everything(companies: CompanyPages | None, reports: dict[str, StudyReport]) -> Listing:
    parts = [_companies(companies)] if companies else []
    for name, report in reports.items():
        parts += display_of(STUDIES[name]).search_rows(report)
    names = ["link", *(column.name for column in COLUMNS)]
    rows = pd.concat([pd.DataFrame(columns=names), *(part.filter(names) for part in parts)], ignore_index=True)
    return Listing(rows, COLUMNS, rows.link, page_rows=8, unlisted=len(rows), empty="There is nothing to find yet.")
