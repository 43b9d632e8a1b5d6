"""The cases that a study asks about, with their features and outcomes."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pandas as pd

from deal_pipeline.errors import NoResult
from deal_pipeline.features.market import Market
from deal_pipeline.learning.frames import sequence_of
from deal_pipeline.studies.study import ABOUT
from deal_pipeline.training.kinds import GUARDS
from deal_pipeline.training.plan import Plan

NAMING = ["study", "year", "id"]


@dataclass(frozen=True)
class Cases:
    """`rows` say who was asked about, when, and what happened. `features` has the same rows, in the same order."""

    rows: pd.DataFrame
    features: pd.DataFrame

    @cached_property
    def _by_name(self) -> pd.DataFrame:
        return self.features.drop(columns="study").set_index(["year", "id"])

    def features_of(self, rows: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
        """The features of rows that give a `year` and an `id`."""
        places = self._by_name.index.get_indexer(pd.MultiIndex.from_frame(rows[["year", "id"]]))
        features = self._by_name if columns is None else self._by_name[columns]
        return features.iloc[places].set_axis(rows.index)


@dataclass(frozen=True)
class YearOfExamples(Cases):
    labelled: int
    base_rate: float | None


@dataclass(frozen=True)
class Examples(Cases):
    # The rows that the study does not ask about, each with the reason.
    left_out: pd.DataFrame
    # How often rows find their company in the other tables.
    matches: pd.DataFrame
    years: list[int]
    # The last day that the tables speak of.
    data_end: date
    has_sentiment: bool
    # Why there is no row at all.
    skipped: str | None

    def of_year(self, year: int) -> YearOfExamples:
        is_of_year = self.rows.year == year
        outcomes = self.rows.outcome[is_of_year].dropna()
        base_rate = float(outcomes.mean()) if len(outcomes) else None
        return YearOfExamples(self.rows[is_of_year], self.features[is_of_year], len(outcomes), base_rate)


def examples_of(plan: Plan, market: Market, supplied: Collection[str]) -> Examples:
    """Every case in the market that the plan asks about. `supplied` names the tables that have a file."""
    study = plan.study
    if absent := [f"raw/{name}/" for name in study.requires if name not in supplied]:
        raise NoResult(f"there is no file in {' or '.join(absent)}")
    candidates = study.candidates(study.kind.rows(market), market, plan.settings)
    everyone = candidates.rows.assign(study=plan.name)
    reasons = candidates.reasons
    rows = everyone[reasons.isna()].sort_values(["as_of", "id"])
    # Only declared columns can reach a model.
    catalogue = plan.catalogue
    features = rows[[name for name in rows if name in catalogue] + sequence_of(rows)]
    about = rows[["study", *ABOUT]].assign(row_hash=pd.util.hash_pandas_object(features, index=False))
    guards = GUARDS[study.kind]
    about = guards.with_cover(about, market)
    matches = guards.matches(about, market)
    commonest_reason = next(iter(reasons.value_counts().index), f"raw/{study.requires[0]}/ has no row for this study")
    return Examples(
        rows=about,
        features=pd.concat([rows[NAMING], features], axis=1),
        left_out=everyone[[*NAMING, "name"]].assign(reason=reasons).dropna(subset="reason"),
        matches=matches.assign(study=plan.name),
        years=sorted(map(int, rows.year.unique())),
        data_end=market.as_of.date(),
        has_sentiment=len(market.sentiment) + len(market.headline_sentiment) > 0,
        skipped=None if len(rows) else commonest_reason,
    )
