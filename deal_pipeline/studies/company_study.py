"""What the two studies of companies share."""

import pandas as pd

from deal_pipeline.features.companies import COMPANY_FEATURES, CompanyEvents, company_features
from deal_pipeline.features.market import YEAR, Market
from deal_pipeline.features.percentiles import PAPER_FEATURES
from deal_pipeline.features.ratios import RATIOS
from deal_pipeline.settings.studies import Recipe, recipe
from deal_pipeline.studies.study import LIGHTGBM, RANDOM_SPLITS, RIDGE_LOGIT, Candidates

# Vendors restate earnings per share for later splits, so a huge loss per share foretells a reverse split.
# Buybacks are more often missing for firms that were later bought.
TOUCHED_BY_HINDSIGHT = ("eps", "buyback_yield_pct")
# Most levels drift with the market, so the default set takes their ranks. Ownership does not.
FEATURE_SETS = {
    "all": [
        name
        for name, feature in COMPANY_FEATURES.items()
        if (name not in RATIOS or name.startswith("has_") or feature.theme == "Ownership")
        and feature.ratio not in TOUCHED_BY_HINDSIGHT
    ],
    "paper": PAPER_FEATURES,
}
FEATURE_SETS["no-changes"] = [name for name in FEATURE_SETS["all"] if COMPANY_FEATURES[name].theme != "Changes"]

# Targets come from the middle of these ranges: big enough to be worth it, and small enough to be moved.
CURVED = (
    "market_cap_musd", "institutional_pct", "insider_pct", "volatility_180d_pct", "turnover_pct",
    "ceo_tenure_years", "tobins_q", "years_listed", "roic_pct",
)  # fmt: skip
CURVED_LOGIT = RIDGE_LOGIT | {"curved": [f"{ratio}_in_year" for ratio in CURVED]}


def blended_recipes(features: str) -> dict[str, Recipe]:
    """Each is imputed, trees too: vendors leave gaps for firms that were later bought, and trees would read them."""
    models = {"ridge-logit": CURVED_LOGIT, "lightgbm": LIGHTGBM, "random-splits": RANDOM_SPLITS}
    return {name: recipe(features=features, imputer="median", model=model) for name, model in models.items()}


def company_candidates(rows: pd.DataFrame, market: Market, events_table: str, busy: str, reason: str) -> Candidates:
    """Asks whether a row of `events_table` comes within 12 months, of companies whose `busy` feature is 0."""
    events = CompanyEvents(rows, market)
    features = company_features(rows, events, market)
    left_out = {
        reason: features[busy] > 0,
        "the snapshot date has not come": events.as_of > market.as_of,
        "bought since its last snapshot": events.was_bought(),
    }
    return Candidates.of(
        features,
        left_out,
        id=rows.ticker,
        name=rows.name.fillna(rows.ticker),
        as_of=events.as_of,
        outcome=events.within_a_year(events_table),
        known_on=events.as_of + YEAR,
        happened_on=events.next_on(events_table).fillna(events.as_of + YEAR),
        rival_on=events.next_on("deals"),
    )
