"""The lists that analysts work from: the deal sheet and each study's screen."""

from dataclasses import replace

import pandas as pd

from deal_pipeline.evaluation.metrics import LABELS
from deal_pipeline.reports.pages import detail_links
from deal_pipeline.reports.tables import DisplayColumn, Listing

REASONS = DisplayColumn(
    "reasons", "Top reasons", "reasons", "The strongest themes, in points of probability, each with its main input"
)
MISSING = DisplayColumn("missing_pct", "Inputs missing", "pct")
METRICS = [DisplayColumn(name, label, "number" if name == "lift" else "metric") for name, label in LABELS.items()]
ON_BROKEN_DEALS = DisplayColumn(
    "broken_roc_auc", "ROC AUC, broken deals", "metric", "Broken against completed deals alone"
)
DEAL_SHEET = [
    DisplayColumn("name", "Target", "words"),
    DisplayColumn("bidder_name", "Bidder", "words"),
    DisplayColumn("days_pending", "Days open", "count"),
    DisplayColumn("failure_probability", "Fails", "share", "The chance of failure, given that the deal is still open"),
    DisplayColumn("break_probability", "Breaks", "share", "The chance that it fails and no better bid follows"),
    DisplayColumn("change", "Change", "points", "Since the last run that changed the sheet"),
    DisplayColumn("expected_close_on", "Expected close", "date", "The median date, if the deal completes"),
    DisplayColumn("spread_pct", "Spread", "pct", "Offer over price"),
    DisplayColumn("price_note", "Price note", "words", "Why a figure is n/a, or may be wrong"),
    DisplayColumn("annualised_spread_pct", "Annualised spread", "pct", "Spread x 365 / days to the expected close"),
    DisplayColumn("implied_completion", "Market-implied completion", "share", "(price - break) / (offer - break)"),
    DisplayColumn("completion_probability", "Our completion", "share", is_printed=False),
    DisplayColumn("gap", "Edge", "points", "Our chance of completion less the market's"),
    DisplayColumn(
        "expected_return_pct", "Expected return", "pct", "What a share fetches in each ending, weighed by our odds"
    ),
    replace(REASONS, hint="What has happened since, and the first forecast's strongest themes, in its points"),
    DisplayColumn("price_usd", "Price, $", "money"),
    DisplayColumn("priced_on", "Price date", "date"),
    DisplayColumn("offer_usd", "Offer, $", "money"),
    DisplayColumn("revised_on", "Offer revised", "date", is_printed=False),
    DisplayColumn(
        "break_price_usd", "Break price, $", "money", "The last close before the first news, moved with the market"
    ),
    DisplayColumn("close_from", "Close from", "date", "One close in ten comes earlier", is_printed=False),
    DisplayColumn("close_by", "Close by", "date", "One close in ten comes later", is_printed=False),
    DisplayColumn(
        "outbid_probability", "Outbid", "share", "The chance that a better bid replaces it", is_printed=False
    ),
    DisplayColumn("first_probability", "Fails, first forecast", "share", is_printed=False),
    DisplayColumn("kind", "Kind", "words", is_printed=False),
    DisplayColumn("target_ticker", "Ticker", "ticker"),
    DisplayColumn("announced_on", "Announced", "date"),
    DisplayColumn("value_musd", "Value, $m", "count", is_printed=False),
    replace(MISSING, is_printed=False),
    DisplayColumn("note", "Note", "words"),
    DisplayColumn("deal_id", "Deal", is_printed=False),
    DisplayColumn("probably_over", "Probably over", "words", "Evidence that the deal has ended", is_printed=False),
]
CHANCE = DisplayColumn("probability", "Chance", "share")
BAND = DisplayColumn("band", "Band", "band", "Low is under the base rate, and high is at least twice its odds")
HIT_RATE = DisplayColumn(
    "band_hit_rate", "Band's hit rate", "share", "How often earlier forecasts in this band came true"
)
RANK = DisplayColumn("rank", "Rank", "count")
INDUSTRY = DisplayColumn("industry", "Industry", "words")
IN_INDUSTRY = DisplayColumn("industry_rank", "Rank in industry", "count")
TARGET_TICKER = DisplayColumn("ticker", "Ticker", "ticker")
COMPANY_SCREEN = [
    RANK,
    DisplayColumn("name", "Company", "words"),
    DisplayColumn("id", "Ticker", "ticker"),
    CHANCE,
    BAND,
    HIT_RATE,
    DisplayColumn("change", "Change", "points", "Since the snapshot before"),
    INDUSTRY,
    IN_INDUSTRY,
    REASONS,
    MISSING,
    DisplayColumn("campaign_on", "Campaign since", "date", "The first campaign after the snapshot"),
    DisplayColumn("bid_on", "Bid since", "date", "The first bid after the snapshot"),
]
RUMOUR_LIST = [
    RANK,
    DisplayColumn("name", "Target", "words"),
    DisplayColumn("as_of", "First rumour", "date"),
    CHANCE,
    BAND,
    HIT_RATE,
    INDUSTRY,
    IN_INDUSTRY,
    REASONS,
    MISSING,
    DisplayColumn("id", "Deal"),
    TARGET_TICKER,
]
HISTORY = [
    DisplayColumn("name", "Target", "words"),
    DisplayColumn("bidder_name", "Bidder", "words"),
    DisplayColumn("as_of", "Forecast on", "date"),
    CHANCE,
    BAND,
    DisplayColumn("ending", "What happened", "words"),
    DisplayColumn("value_musd", "Value, $m", "count"),
    REASONS,
    MISSING,
    DisplayColumn("id", "Deal"),
    TARGET_TICKER,
]


def deal_sheet(sheet: pd.DataFrame) -> Listing:
    links = detail_links("completion", sheet.year, sheet.deal_id).where(sheet.first_probability.notna())
    return Listing(sheet.rename(columns={"target_name": "name"}), DEAL_SHEET, links, empty="No deal is pending.")
