"""The front page's search: every company, pending deal, open rumour and past deal, each once."""

import pandas as pd

from deal_pipeline.reports import listings
from deal_pipeline.reports.company import CompanyPages
from deal_pipeline.reports.pages import company_links
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.tables import DisplayColumn, Listing
from deal_pipeline.studies import STUDIES

COLUMNS = [
    DisplayColumn("name", "Name", "words"),
    DisplayColumn("ticker", "Ticker", "ticker"),
    DisplayColumn("kind", "Kind", "remark"),
    DisplayColumn("state", "Forecast or state", "remark"),
    DisplayColumn("bidder_name", "Bidder", "words"),
    DisplayColumn("deal_id", "Deal"),
]


def _per_cent(probability: pd.Series) -> pd.Series:
    return probability.map("{:.1%}".format, na_action="ignore").astype("str")


def _companies(pages: CompanyPages) -> pd.DataFrame:
    rows = pages.profiles.companies.sort_values(["is_listed", "market_cap_musd"], ascending=False, kind="stable")
    state = pd.Series("", rows.index, dtype="str")
    for study, points in pages.chances.groupby("study"):
        latest = points.drop_duplicates("id", keep="last").set_index("id")
        words = (_per_cent(latest.probability) + f" chance of {STUDIES[study].event}").fillna(latest.why)
        state += ("; " + rows.id.map(words).astype("str")).fillna("")
    state = state.str.removeprefix("; ").where(rows.is_listed, "last snapshot: " + rows.year.astype("str"))
    return rows.assign(ticker=rows.tickers, kind="Company", state=state, link=company_links(rows.id))


def _deals(name: str, report: StudyReport) -> list[pd.DataFrame]:
    study = STUDIES[name]
    listed = report.listed
    listed = listed.assign(deal_id=listed.id, link=listings.screen_listing(study, listed).links)
    if not study.has_deal_sheet:
        state = _per_cent(listed.probability) + f" chance of {study.event}"
        return [listed.assign(kind="Rumour", state=state).drop(columns="bidder_name")]
    sheet = listings.deal_sheet(report.deal_sheet)
    pending = sheet.rows.assign(
        ticker=sheet.rows.target_ticker,
        kind="Pending deal",
        state=(_per_cent(sheet.rows.failure_probability) + f" chance of {study.event}").fillna("no forecast"),
        link=sheet.links,
    )
    if "probably_over" in pending:
        pending["state"] = pending.state.mask(pending.probably_over.notna(), "probably over")
    past = listed[~listed.id.isin(pending.deal_id)]
    return [
        pending.fillna({"link": "deal_sheet.html"}),
        past.assign(kind="Deal of " + past.year.astype("str"), state=past.ending),
    ]


def everything(companies: CompanyPages | None, reports: dict[str, StudyReport]) -> Listing:
    parts = [_companies(companies)] if companies else []
    for name, report in reports.items():
        if not STUDIES[name].is_about_companies:
            parts += _deals(name, report)
    names = ["link", *(column.name for column in COLUMNS)]
    rows = pd.concat([pd.DataFrame(columns=names), *(part.filter(names) for part in parts)], ignore_index=True)
    return Listing(rows, COLUMNS, rows.link, page_rows=8, unlisted=len(rows), empty="There is nothing to find yet.")
