"""Completion: does an announced deal fail? Asked on the announcement, plus a decision lag."""

import pandas as pd

from deal_pipeline.features.deals import BIDDER_ACCOUNTS, DEAL_FEATURES, deal_features
from deal_pipeline.features.history import next_bid_on
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.kinds import deal_kinds
from deal_pipeline.schema import Known
from deal_pipeline.settings.studies import CompletionSettings, recipe
from deal_pipeline.studies.kinds import WITH_DEAL_SHEET
from deal_pipeline.studies.study import LIGHTGBM, PLAIN_LOGIT, RANDOM_SPLITS, RIDGE_LOGIT, Candidates, Study

# Few deals have a bidder with a snapshot, too few to learn from all its accounts.
BIDDER_SUMMARY = ("bidder_market_cap_musd_in_year", "bidder_return_1y_pct", "bidder_roic_pct")
FEATURES = [name for name in DEAL_FEATURES if name not in BIDDER_ACCOUNTS or name in BIDDER_SUMMARY]
FOREST = {"name": "random-forest", "trees": 150, "depth": 7, "feature_share": 0.15}


def candidates(deals: pd.DataFrame, market: Market, settings: CompletionSettings) -> Candidates:
    deals = deals[deals.announced_on.notna()]
    as_of = deals.announced_on + pd.Timedelta(days=settings.decision_lag_days)
    outcome = deals.status.map({"failed": 1.0, "completed": 0.0}).astype(float).where(deals.outcome_known_on.notna())
    left_out = {
        "the same deal is listed under another bidder or number": deals.same_deal_as.notna(),
        "ended on the day of announcement": deals.resolved_on <= deals.announced_on,
        "ended within the decision lag": deals.resolved_on.fillna(deals.outcome_known_on) <= as_of,
        "the decision day has not come": as_of > market.as_of,
        "control does not pass": (deal_kinds(deals) != "takeover") & settings.control_only,
        "not an equity deal": (deals.form == "assets") & settings.equity_only,
        "not resolved": outcome.isna() & settings.resolved_only,
    }
    users = deals[list(STUDY.users_features(market.schemas["deals"], settings))]
    return Candidates.of(
        pd.concat([deal_features(deals, settings.decision_lag_days, market), users], axis=1),
        left_out,
        id=deals.deal_id,
        name=deals.target_name,
        as_of=as_of,
        outcome=outcome,
        known_on=deals.outcome_known_on,
        happened_on=deals.resolved_on.fillna(deals.presumed_on),
        rival_on=next_bid_on(deals, market),
    )


class CompletionStudy(Study):
    kind = WITH_DEAL_SHEET


STUDY = CompletionStudy(
    name="completion",
    question="Will this deal fail?",
    event="failure",
    requires=("deals",),
    candidates=candidates,
    catalogue=DEAL_FEATURES,
    feature_sets={
        "all": FEATURES,
        "no-sentiment": [name for name in FEATURES if DEAL_FEATURES[name].theme != "Sentiment"],
        "bidder": [*BIDDER_ACCOUNTS, "industry", "payment", "log_value", "stake_before_pct", "form"],
    },
    users_columns_known=(Known.RUMOUR, Known.ANNOUNCEMENT),
    recipes={
        "logit": PLAIN_LOGIT,
        "paper": recipe(
            imputer="knn",
            reducer="pca+mca",
            sampler={"name": "smote", "real_values": False},
            model="network",
            blend=False,
        ),
        "ridge-logit": recipe(
            model=RIDGE_LOGIT | {"c": 0.01, "curved": ["log_value", "log_offer_price"]}, half_life_years=5
        ),
        "lightgbm": recipe(model=LIGHTGBM, half_life_years=5),
        "random-splits": recipe(model=RANDOM_SPLITS, half_life_years=5),
        "forest": recipe(model=FOREST, half_life_years=5),
    },
    base_rate_half_life_years=1,
)
