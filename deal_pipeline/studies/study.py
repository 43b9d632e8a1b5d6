"""What a study declares: who is asked about, on which date, with what label, from which features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import Catalogue, users_features
from deal_pipeline.features.market import Market
from deal_pipeline.schema import Known, Table
from deal_pipeline.settings.studies import Recipe, StudySettings, recipe
from deal_pipeline.studies.kinds import OF_COMPANIES, OF_DEALS, StudyKind

# Beside its features, an example has these. `rival_on` is the day that a later bid for the company came.
# `happened_on` is the day that settled the outcome, which may be long before a model may learn from it.
ABOUT = ["year", "id", "name", "as_of", "outcome", "known_on", "rival_on", "happened_on"]

PLAIN_LOGIT = recipe(imputer="median", model="logit", blend=False)
LIGHTGBM = {"name": "lightgbm", "trees": 150, "learning_rate": 0.03}
# With a few hundred events, trees that split at random err differently from those that search, and no more.
RANDOM_SPLITS = {
    "name": "lightgbm",
    "trees": 200,
    "learning_rate": 0.025,
    "depth": 6,
    "l2": 5,
    "feature_share": 0.4,
    "min_leaf_rows": 10,
    "random_splits": True,
}
RIDGE_LOGIT = {"name": "logit", "c": 0.003}


@dataclass(frozen=True)
class Candidates:
    """Every row that a study looked at. `left_out` gives, by reason, the rows that it does not ask about."""

    rows: pd.DataFrame
    left_out: dict[str, pd.Series]

    @classmethod
    def of(cls, features: pd.DataFrame, left_out: dict[str, pd.Series], **about: Any) -> Candidates:
        """Candidates from their features, and from the columns of ABOUT as keywords. The year is that of `as_of`."""
        frame = pd.DataFrame(about).reindex(columns=ABOUT)
        frame = frame.assign(year=frame.as_of.dt.year, known_on=frame.known_on.where(frame.outcome.notna()))
        features = features.drop(columns=ABOUT, errors="ignore")
        numbers = features.select_dtypes("number")
        singles = pd.DataFrame(numbers.to_numpy(np.float32), numbers.index, numbers.columns)
        features = pd.concat([features.drop(columns=numbers.columns), singles], axis=1)
        frame = frame.astype({"rival_on": "datetime64[us]", "happened_on": "datetime64[us]"})
        return cls(pd.concat([frame, features], axis=1), left_out)

    @property
    def reasons(self) -> pd.Series:
        """The first reason that leaves each row out, or NaN."""
        reasons = pd.Series(index=self.rows.index, dtype="str")
        for reason, applies in reversed(self.left_out.items()):
            reasons[applies] = reason
        return reasons


@dataclass(frozen=True)
class Study:
    name: str
    question: str
    # Completes "the chance of ...", as in "a bid".
    event: str
    # The table whose rows are asked about comes first.
    requires: tuple[str, ...]
    # Takes the rows to ask about (the home's, or new ones), the market, and the study's settings.
    candidates: Callable[[pd.DataFrame, Market, Any], Candidates]
    catalogue: Catalogue
    # Recipes name a set. Each but `paper` also takes the user's columns.
    feature_sets: dict[str, list[str]]
    # The user's columns that are known at these times are features.
    users_columns_known: tuple[Known, ...]
    recipes: dict[str, Recipe]
    # How fast old years fade from the base rate, to which forecasts are calibrated.
    base_rate_half_life_years: float
    # For a study of companies, the kind of event that it forecasts: "campaign" or "bid".
    own_event: str | None = None

    @property
    def table(self) -> str:
        """The table whose rows it asks about."""
        return self.requires[0]

    @property
    def kind(self) -> StudyKind:
        """What it shares with other studies of the same table."""
        return OF_COMPANIES if self.table == "companies" else OF_DEALS

    @property
    def table_assets(self) -> list[str]:
        """The assets that its examples are made from."""
        return list(self.kind.table_assets)

    def cutoff(self, year: int) -> pd.Timestamp:
        """The earliest as-of date that the year can hold."""
        return self.kind.cutoff(year)

    def users_features(self, table: Table, settings: StudySettings) -> Catalogue:
        """The user's own columns of the table that are known by the as-of date."""
        return users_features(table, self.users_columns_known, getattr(settings, "decision_lag_days", 0))

    def recipes_for(self, settings: StudySettings) -> dict[str, Recipe]:
        """The study's recipes, with the user's added or in their place."""
        return (self.recipes if settings.default_recipes else {}) | settings.recipes
