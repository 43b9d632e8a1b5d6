"""The lists that analysts work from: the deal sheet and each study's screen."""

from dataclasses import replace

import pandas as pd

from deal_pipeline.evaluation.metrics import LABELS
from deal_pipeline.reports.pages import company_links, detail_links
from deal_pipeline.reports.tables import Listing, Shown
from deal_pipeline.studies.study import Study

REASONS = Shown(
    "reasons", "Top reasons", "reasons", "The strongest themes, in points of probability, each with its main input"
)
MISSING = Shown("missing_pct", "Inputs missing", "pct")
METRICS = [Shown(name, label, "number" if name == "lift" else "metric") for name, label in LABELS.items()]
ON_BROKEN_DEALS = Shown("broken_roc_auc", "ROC AUC, broken deals", "metric", "Broken against completed deals alone")
DEAL_SHEET = [
    Shown("name", "Target", "words"),
    Shown("bidder_name", "Bidder", "words"),
    Shown("days_pending", "Days open", "count"),
    Shown("failure_probability", "Fails", "share", "The chance of failure, given that the deal is still open"),
    Shown("break_probability", "Breaks", "share", "The chance that it fails and no better bid follows"),
    Shown("change", "Change", "points", "Since the last run that changed the sheet"),
    Shown("expected_close_on", "Expected close", "date", "The median date, if the deal completes"),
    Shown("spread_pct", "Spread", "pct", "Offer over price"),
    Shown("price_note", "Price note", "words", "Why a figure is n/a, or may be wrong"),
    Shown("annualised_spread_pct", "Annualised spread", "pct", "Spread x 365 / days to the expected close"),
    Shown("implied_completion", "Market-implied completion", "share", "(price - break) / (offer - break)"),
    Shown("completion_probability", "Our completion", "share", is_printed=False),
    Shown("gap", "Edge", "points", "Our chance of completion less the market's"),
    Shown("expected_return_pct", "Expected return", "pct", "What a share fetches in each ending, weighed by our odds"),
    replace(REASONS, hint="What has happened since, and the first forecast's strongest themes, in its points"),
    Shown("price_usd", "Price, $", "money"),
    Shown("priced_on", "Price date", "date"),
    Shown("offer_usd", "Offer, $", "money"),
    Shown("revised_on", "Offer revised", "date", is_printed=False),
    Shown("break_price_usd", "Break price, $", "money", "The last close before the first news, moved with the market"),
    Shown("close_from", "Close from", "date", "One close in ten comes earlier", is_printed=False),
    Shown("close_by", "Close by", "date", "One close in ten comes later", is_printed=False),
    Shown("outbid_probability", "Outbid", "share", "The chance that a better bid replaces it", is_printed=False),
    Shown("first_probability", "Fails, first forecast", "share", is_printed=False),
    Shown("kind", "Kind", "words", is_printed=False),
    Shown("target_ticker", "Ticker", "ticker"),
    Shown("announced_on", "Announced", "date"),
    Shown("value_musd", "Value, $m", "count", is_printed=False),
    replace(MISSING, is_printed=False),
    Shown("note", "Note", "words"),
    Shown("deal_id", "Deal", is_printed=False),
    Shown("probably_over", "Probably over", "words", "Evidence that the deal has ended", is_printed=False),
]
CHANCE = Shown("probability", "Chance", "share")
BAND = Shown("band", "Band", "band", "Low is under the base rate, and high is at least twice its odds")
HIT_RATE = Shown("band_hit_rate", "Band's hit rate", "share", "How often earlier forecasts in this band came true")
RANK = Shown("rank", "Rank", "count")
INDUSTRY = Shown("industry", "Industry", "words")
IN_INDUSTRY = Shown("industry_rank", "Rank in industry", "count")
TARGET_TICKER = Shown("ticker", "Ticker", "ticker")
COMPANY_SCREEN = [
    RANK,
    Shown("name", "Company", "words"),
    Shown("id", "Ticker", "ticker"),
    CHANCE,
    BAND,
    HIT_RATE,
    Shown("change", "Change", "points", "Since the snapshot before"),
    INDUSTRY,
    IN_INDUSTRY,
    REASONS,
    MISSING,
    Shown("campaign_on", "Campaign since", "date", "The first campaign after the snapshot"),
    Shown("bid_on", "Bid since", "date", "The first bid after the snapshot"),
]
RUMOUR_LIST = [
    RANK,
    Shown("name", "Target", "words"),
    Shown("as_of", "First rumour", "date"),
    CHANCE,
    BAND,
    HIT_RATE,
    INDUSTRY,
    IN_INDUSTRY,
    REASONS,
    MISSING,
    Shown("id", "Deal"),
    TARGET_TICKER,
]
HISTORY = [
    Shown("name", "Target", "words"),
    Shown("bidder_name", "Bidder", "words"),
    Shown("as_of", "Forecast on", "date"),
    CHANCE,
    BAND,
    Shown("ending", "What happened", "words"),
    Shown("value_musd", "Value, $m", "count"),
    REASONS,
    MISSING,
    Shown("id", "Deal"),
    TARGET_TICKER,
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
    """Some rows of a study's screen, each linked to its own page."""
    if study.is_about_companies:
        return Listing(rows, COMPANY_SCREEN, company_links(rows.id), empty="Nothing to list.")
    columns = HISTORY if study.has_deal_sheet else RUMOUR_LIST
    return Listing(rows, columns, detail_links(study.name, rows.year, rows.id), empty="Nothing to list.")


def searchable_listing(study: Study, rows: pd.DataFrame, left_out: pd.DataFrame) -> Listing:
    """The study's list, in which a search also finds the companies that have no forecast, and says why."""
    if not study.is_about_companies:
        return screen_listing(study, rows)
    others = left_out[left_out.year == rows.year.max()]
    others = others[["id", "name"]].assign(reasons="No forecast: " + others.reason)
    return replace(screen_listing(study, pd.concat([rows, others], ignore_index=True)), unlisted=len(others))
