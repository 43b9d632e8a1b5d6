"""The lists that analysts work from: the deal sheet and each study's screen."""

import pandas as pd

from deal_pipeline.evaluation.metrics import LABELS
from deal_pipeline.reports.pages import detail_links
from deal_pipeline.reports.tables import Listing, Shown
from deal_pipeline.studies.study import Study

REASONS = Shown("reasons", "Top reasons", "reasons", "▲ raises the chance, ▼ lowers it")
MISSING = Shown("missing_pct", "Inputs missing", "pct")
METRICS = [Shown(name, label, "number" if name == "lift" else "metric") for name, label in LABELS.items()]
ON_BROKEN_DEALS = Shown("broken_roc_auc", "ROC AUC, broken deals", "metric", "Broken against completed deals alone")
DEAL_SHEET = [
    Shown("name", "Target", "words"),
    Shown("bidder_name", "Bidder", "words"),
    Shown("days_pending", "Days open", "count"),
    Shown("failure_probability", "Fails", "share", "The chance of failure, given that the deal is still open"),
    Shown("change", "Change", "points", "Since the last run that changed the sheet"),
    Shown("expected_close_on", "Expected close", "date", "The median date, if the deal completes"),
    Shown("spread_pct", "Spread", "pct", "Offer over price"),
    Shown("price_note", "Price note", "words", "Why a figure is n/a, or may be wrong"),
    Shown("annualised_spread_pct", "Spread a year", "pct", "Spread x 365 / days to the expected close"),
    Shown("implied_completion", "Market: completes", "share", "(price - break) / (offer - break)"),
    Shown("completion_probability", "Ours: completes", "share"),
    Shown("gap", "Gap", "points", "Ours less the market's"),
    Shown("expected_return_pct", "Expected return", "pct", "Offer or break price, weighed by our chance, over price"),
    REASONS,
    Shown("price_usd", "Price, $", "money"),
    Shown("priced_on", "Price date", "date"),
    Shown("offer_usd", "Offer, $", "money"),
    Shown("break_price_usd", "Break, $", "money", "The last close before the first rumour or the announcement"),
    Shown("close_from", "Close from", "date", "One close in ten comes earlier"),
    Shown("close_by", "Close by", "date", "One close in ten comes later"),
    Shown("first_probability", "Fails, first forecast", "share"),
    Shown("kind", "Kind", "words"),
    Shown("target_ticker", "Ticker"),
    Shown("announced_on", "Announced", "date"),
    Shown("value_musd", "Value, $m", "count"),
    MISSING,
    Shown("note", "Note", "words"),
    Shown("deal_id", "Deal"),
]
_CHANCE = [Shown("probability", "Chance", "share"), Shown("band", "Band", "band")]
_HIT_RATE = Shown("band_hit_rate", "Band's hit rate", "share", "How often earlier forecasts in this band came true")
_RANK, _INDUSTRY = Shown("rank", "Rank", "count"), Shown("industry", "Industry", "words")
_IN_INDUSTRY = Shown("industry_rank", "Rank in industry", "count")
COMPANY_SCREEN = [
    *(_RANK, Shown("name", "Company", "words"), Shown("id", "Ticker"), *_CHANCE, _HIT_RATE),
    *(Shown("change", "Change", "points", "Since the snapshot before"), _INDUSTRY, _IN_INDUSTRY, REASONS, MISSING),
    Shown("campaign_on", "Campaign since", "date", "The first campaign after the snapshot"),
    Shown("bid_on", "Bid since", "date", "The first bid after the snapshot"),
]
RUMOUR_LIST = [
    *(_RANK, Shown("name", "Target", "words"), Shown("as_of", "First rumour", "date"), *_CHANCE, _HIT_RATE),
    *(_INDUSTRY, _IN_INDUSTRY, REASONS, MISSING, Shown("id", "Deal")),
]
HISTORY = [
    *(Shown("name", "Target", "words"), Shown("bidder_name", "Bidder", "words"), Shown("as_of", "Forecast on", "date")),
    *(*_CHANCE, Shown("ending", "What happened", "words"), Shown("value_musd", "Value, $m", "count")),
    *(REASONS, MISSING, Shown("id", "Deal")),
]


def deal_sheet(sheet: pd.DataFrame) -> Listing:
    links = detail_links("completion", sheet.year, sheet.deal_id).where(sheet.first_probability.notna())
    return Listing(sheet.rename(columns={"target_name": "name"}), DEAL_SHEET, links, empty="No deal is pending.")


def current_rows(study: Study, screen: pd.DataFrame, data_end: pd.Timestamp) -> pd.DataFrame:
    """The newest snapshot's companies, the open rumours, or all deals; likeliest or newest first."""
    if study.is_about_companies:
        return screen[screen.year == screen.year.max()].sort_values(["rank", "id"])
    if study.has_deal_sheet:
        return screen[::-1]
    rows = screen[screen.announced_on.isna() & (screen.as_of + pd.DateOffset(years=1) > data_end)]
    ranks = {"rank": rows.probability, "industry_rank": rows.groupby("industry").probability}
    return rows.assign(**{name: each.rank(method="min", ascending=False) for name, each in ranks.items()}).sort_values(
        ["rank", "id"]
    )


def screen_listing(study: Study, rows: pd.DataFrame) -> Listing:
    columns = COMPANY_SCREEN if study.is_about_companies else HISTORY if study.has_deal_sheet else RUMOUR_LIST
    return Listing(rows, columns, detail_links(study.name, rows.year, rows.id), empty="Nothing to list.")
