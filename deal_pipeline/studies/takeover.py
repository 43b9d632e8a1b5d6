"""Takeover: is a bid announced within 12 months of a company's year-end snapshot?"""

import pandas as pd

from deal_pipeline.features.companies import COMPANY_FEATURES
from deal_pipeline.features.market import Market
from deal_pipeline.schema import Known
from deal_pipeline.settings.studies import StudySettings
from deal_pipeline.studies.company_study import FEATURE_SETS, blended_recipes, company_candidates
from deal_pipeline.studies.study import PLAIN_LOGIT, Candidates, Study


def candidates(snapshots: pd.DataFrame, market: Market, settings: StudySettings) -> Candidates:
    return company_candidates(snapshots, market, "deals", "open_bids", "a bid is already pending")


STUDY = Study(
    name="takeover",
    question="Will a bidder come for this company within 12 months?",
    event="a bid",
    requires=("companies", "deals"),
    candidates=candidates,
    catalogue=COMPANY_FEATURES,
    feature_sets=FEATURE_SETS,
    users_columns_known=(Known.SNAPSHOT,),
    recipes={
        "logit": PLAIN_LOGIT,
        **blended_recipes("no-changes"),
    },
    base_rate_half_life_years=2,
    own_event="bid",
)
