"""Rumour: is a rumoured deal announced within 12 months of the first rumour?

Only the target's side is used. Vendors fill in the bidder and the terms when a deal is announced, so
even their presence would give the answer away.
"""

import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.features.deals import TARGET_FEATURES, target_features
from deal_pipeline.features.market import YEAR, Market
from deal_pipeline.features.prices import Closes, listed_targets
from deal_pipeline.schema import Known
from deal_pipeline.settings.studies import StudySettings, recipe
from deal_pipeline.studies.study import LIGHTGBM, PLAIN_LOGIT, RANDOM_SPLITS, RIDGE_LOGIT, Candidates, Study

CATALOGUE = TARGET_FEATURES | themed("Rumour", rumour_source="Source of the rumour")
MIN_RUMOURS = 10
MIN_DEAD_SHARE = 0.05


def _keeps_only_survivors(market: Market) -> pd.Series:
    """By year. An export of announced deals may date their rumours, and lack every rumour that came to nothing."""
    deals = market.deals
    old = deals[(deals.rumoured_on + YEAR <= market.as_of) & ~(deals.announced_on <= deals.rumoured_on)]
    died = old.announced_on.isna().groupby(old.rumoured_on.dt.year).agg(["size", "mean"])
    return died["mean"][died["size"] >= MIN_RUMOURS] < MIN_DEAD_SHARE


def candidates(deals: pd.DataFrame, market: Market, settings: StudySettings) -> Candidates:
    deals = deals[deals.rumoured_on.notna()]
    as_of = deals.rumoured_on
    own = deals[["rumour_source", *STUDY.users_features(market.schemas["deals"], settings)]]
    closes = Closes(listed_targets(deals, as_of, market, knows_terms=False), as_of, market.closes)
    one_sided = _keeps_only_survivors(market)
    is_recorded = market.covers("deals", as_of, as_of + YEAR) & ~as_of.dt.year.isin(one_sided.index[one_sided])
    return Candidates.of(
        pd.concat([target_features(deals, as_of, 0, closes, market), own], axis=1),
        {
            "the files keep only rumours that became deals": pd.Series(
                one_sided.any() and one_sided.all(), deals.index
            ),
            "announced on the day of the first rumour": deals.announced_on <= as_of,
        },
        id=deals.deal_id,
        name=deals.target_name,
        as_of=as_of,
        outcome=(deals.announced_on <= as_of + YEAR).astype(float).where(is_recorded),
        known_on=as_of + YEAR,
        happened_on=deals.announced_on.fillna(as_of + YEAR).clip(upper=as_of + YEAR),
    )


STUDY = Study(
    name="rumour",
    question="Will this rumour become an announced deal within 12 months?",
    event="an announcement",
    requires=("deals",),
    candidates=candidates,
    catalogue=CATALOGUE,
    feature_sets={"all": list(CATALOGUE)},
    users_columns_known=(Known.RUMOUR,),
    recipes={
        "logit": PLAIN_LOGIT,
        "ridge-logit": recipe(model=RIDGE_LOGIT | {"c": 0.03}, half_life_years=5),
        "lightgbm": recipe(model=LIGHTGBM, half_life_years=5),
        "random-splits": recipe(model=RANDOM_SPLITS, half_life_years=5),
    },
    base_rate_half_life_years=3,
)
