"""What the two studies of companies share."""

import pandas as pd

from deal_pipeline.features.companies import COMPANY_FEATURES, CompanyEvents, company_features
from deal_pipeline.features.market import YEAR, Market
from deal_pipeline.features.percentiles import PAPER_FEATURES
from deal_pipeline.features.ratios import RATIOS
from deal_pipeline.studies.study import Candidates

# Levels drift with the market, so the default set takes their ranks. It leaves out earnings per share,
# which vendors restate for later splits: a huge loss per share foretells a reverse split.
FEATURE_SETS = {
    "all": [
        name
        for name, feature in COMPANY_FEATURES.items()
        if (name not in RATIOS or name.startswith("has_")) and feature.ratio != "eps"
    ],
    "paper": PAPER_FEATURES,
}


def company_candidates(rows: pd.DataFrame, market: Market, events_table: str, busy: str, reason: str) -> Candidates:
    """Asks whether a row of `events_table` comes within 12 months, of companies whose `busy` feature is 0."""
    events = CompanyEvents(rows, market)
    features = company_features(rows, events, market)
    return Candidates.of(
        features,
        {reason: features[busy] > 0},
        id=rows.ticker,
        name=rows.name.fillna(rows.ticker),
        as_of=events.as_of,
        outcome=events.within_a_year(events_table),
        known_on=events.as_of + YEAR,
    )
