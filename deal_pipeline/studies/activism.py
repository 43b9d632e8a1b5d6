"""Activism: does a campaign start within 12 months of a company's year-end snapshot?"""

import pandas as pd

from deal_pipeline.features.companies import COMPANY_FEATURES
from deal_pipeline.features.market import Market
from deal_pipeline.schema import Known
from deal_pipeline.settings.studies import StudySettings, recipe
from deal_pipeline.studies.company_study import FEATURE_SETS, blended_recipes, company_candidates
from deal_pipeline.studies.study import PLAIN_LOGIT, Candidates, Study


def candidates(snapshots: pd.DataFrame, market: Market, settings: StudySettings) -> Candidates:
    return company_candidates(snapshots, market, "campaigns", "is_under_campaign", "already under a campaign")


STUDY = Study(
    name="activism",
    question="Will an activist come for this company within 12 months?",
    event="a campaign",
    requires=("companies", "campaigns"),
    candidates=candidates,
    catalogue=COMPANY_FEATURES,
    feature_sets=FEATURE_SETS,
    users_columns_known=(Known.SNAPSHOT,),
    recipes={
        "logit": PLAIN_LOGIT,
        "paper": recipe(
            features="paper",
            imputer={"name": "knn", "by_category": True},
            sampler={"name": "borderline-smote", "real_values": False},
            model="logit",
            blend=False,
        ),
        **blended_recipes("all"),
    },
    base_rate_half_life_years=2,
    own_event="campaign",
)
