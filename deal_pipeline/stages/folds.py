"""The temporal split: what a year's models may learn from, and the rows that they forecast."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.audit import audit
from deal_pipeline.learning.frames import sequence_of
from deal_pipeline.learning.survival import eventual_rate
from deal_pipeline.learning.workers import side_by_side
from deal_pipeline.stages.build import key_of, once
from deal_pipeline.stages.plan import WALK_FORWARD, Plan, example_rows, examples, feature_names, features_for
from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.store import ROWS, Entry

MIN_ROWS, MIN_OF_EACH = 100, 10
Parts = dict[str, pd.DataFrame]


@dataclass(eq=False)
class Fold:
    plan: Plan
    year: int
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def facts(self) -> dict[str, Any]:
        """`reason` says why the fold has no forecasts; `columns` are those that its models may use."""
        return split(self).facts

    def hash_of(self, part: str) -> str | None:
        return self.plan.build.store.digest(split(self), self.plan.asset("split"), self.year, part)

    @property
    def training_hash(self) -> str:
        return digest(self.hash_of("train"), self.facts["columns"], self.plan.build.settings.seed)

    def read(self, stage: str, part: str = ROWS, columns: list[str] | None = None) -> pd.DataFrame:
        return self.plan.build.store.read(self.plan.asset(stage), self.year, part, columns)

    @cached_property
    def training(self) -> pd.DataFrame:
        """With the rows that were still open on the cut-off."""
        return self.read("split", "train")

    @property
    def labelled(self) -> pd.DataFrame:
        return self.training.dropna(subset="outcome").reset_index(drop=True)

    @property
    def test(self) -> pd.DataFrame:
        return self.read("split")

    def features(self, rows: pd.DataFrame) -> pd.DataFrame:
        return features_for(self.plan, rows, self.facts["columns"]).assign(year=rows.year)


def known_by(rows: pd.DataFrame, cutoff: pd.Timestamp, keep_open: bool) -> pd.DataFrame:
    """The rows as they stood on the cut-off. `days` runs to the outcome, or to the cut-off for an open row."""
    rows = rows[rows.as_of < cutoff]
    is_known = rows.known_on <= cutoff
    known = rows[["year", "id", "as_of", "row_hash"]].assign(
        outcome=rows.outcome.where(is_known),
        known_on=rows.known_on.where(is_known),
        days=(rows.known_on.where(is_known, cutoff) - rows.as_of).dt.days,
        rival_after_days=(rows.rival_on.where(rows.rival_on <= cutoff) - rows.as_of).dt.days.astype(float),
        age_years=(cutoff - rows.as_of).dt.days / 365.25,
    )
    return known[is_known | keep_open]


def _sides(fold: Fold) -> tuple[pd.DataFrame, pd.DataFrame]:
    plan, rows = fold.plan, example_rows(fold.plan)
    rows, keep_open = rows[rows.year <= fold.year], plan.study.has_deal_sheet
    if plan.split == WALK_FORWARD:
        return known_by(rows, plan.study.cutoff(fold.year), keep_open), rows[rows.year == fold.year]
    if isinstance(plan.split, date):
        return known_by(rows, pd.Timestamp(plan.split), keep_open), rows[rows.as_of >= pd.Timestamp(plan.split)]
    labelled = rows.dropna(subset="outcome")
    test = labelled.groupby("outcome").sample(frac=0.2, random_state=plan.build.settings.seed).sort_index()
    return known_by(labelled.drop(index=test.index), rows.known_on.max(), keep_open=False), test


def _too_thin(labelled: pd.DataFrame, event: str) -> str | None:
    events = int(labelled.outcome.sum())
    if len(labelled) >= MIN_ROWS and min(events, len(labelled) - events) >= MIN_OF_EACH:
        return None
    return (
        f"{len(labelled):,} outcomes were known by the cut-off, {events:,} of them with {event}; "
        f"a forecast needs {MIN_ROWS}, with {MIN_OF_EACH} of each kind"
    )


def recency(plan: Plan, rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(0.5 ** ((rows.age_years - rows.age_years.min()) / plan.study.base_rate_half_life_years))


def _varies(column: pd.Series) -> bool:
    return bool(column.count() and (column != column.iloc[0]).any())


def _suspects(plan: Plan, features: pd.DataFrame, labelled: pd.DataFrame) -> dict[str, str]:
    found = audit(features, labelled.outcome, labelled.year, plan.users_features)
    got_bid = labelled.rival_after_days.notna()
    # Vendors neglect firms that were bought. A column that shows who was is tainted for any question.
    if plan.study.is_about_companies and got_bid.sum() >= MIN_OF_EACH and (got_bid != labelled.outcome).any():
        by_bids = audit(features, got_bid, labelled.year, plan.users_features)
        found = {name: f"with a later bid as the event, {why}" for name, why in by_bids.items()} | found
    return found


@once
def split(fold: Fold) -> Entry:
    plan, store, asset = fold.plan, fold.plan.build.store, fold.plan.asset("split")

    def make(key: str) -> Entry:
        training, test = _sides(fold)
        labelled = training.dropna(subset="outcome")
        facts: dict[str, Any] = {"rows": len(test), "training_rows": len(labelled), "columns": []}
        facts["reason"] = _too_thin(labelled, plan.study.event) if len(test) else "no row falls after the split"
        withheld: dict[str, str] = {}
        if not facts["reason"]:
            days, unwanted = sequence_of(feature_names(plan)), plan.named_by(plan.settings.withhold)
            features = features_for(plan, labelled, [*plan.all_columns, *days])
            usable = [name for name, column in features.items() if name not in unwanted and _varies(column)]
            trusted = {*plan.named_by(plan.settings.allow), *days}
            withheld = _suspects(plan, features[[name for name in usable if name not in trusted]], labelled)
            facts["columns"] = [name for name in usable if name not in withheld]
            facts["base_rate"] = eventual_rate(
                training.days.to_numpy(), training.outcome.to_numpy(), recency(plan, training)
            )
        found = pd.DataFrame(
            {"study": plan.name, "year": fold.year, "feature": list(withheld), "reason": list(withheld.values())}
        )
        # The test rows carry no outcome, so nothing that is fitted or scored can depend on one.
        parts = {
            ROWS: test[["year", "id", "row_hash"]],
            "train": training,
            "withheld": found.astype({"study": "str", "feature": "str", "reason": "str"}),
        }
        return store.write(asset, fold.year, key, parts, **facts, withheld=withheld)

    source = examples(plan)
    rows = [store.digest(source, plan.asset("examples"), year) for year in plan.years if year <= fold.year]
    inputs = [rows, plan.all_columns, plan.settings.allow, plan.settings.withhold, plan.split, plan.build.settings.seed]
    return plan.build.stored(asset, inputs, make, fold.year)


@once
def fold_of(plan: Plan, year: int) -> Fold:
    return Fold(plan, year)


def all_folds(plan: Plan, years: Iterable[int] | None = None) -> list[Fold]:
    folds = [fold_of(plan, year) for year in plan.years if years is None or year in years]
    for fold in folds:
        split(fold)
    return folds


def trainable(plan: Plan, years: Iterable[int] | None = None) -> list[Fold]:
    return [fold for fold in all_folds(plan, years) if not fold.facts["reason"]]


@dataclass(frozen=True)
class FoldStage:
    """A stage with one result a fold. Its inputs are known without building anything but splits."""

    name: str
    inputs: Callable[[Fold], Any]
    make: Callable[[Fold], tuple[Parts, dict[str, Any]]]
    needs: tuple["FoldStage", ...] = ()
    needs_of_earlier_years: tuple["FoldStage", ...] = ()

    def current(self, fold: Fold) -> Entry | None:
        return fold.plan.build.store.entry(fold.plan.asset(self.name), fold.year, key_of(self.inputs(fold)))

    def ensure(self, plan: Plan, years: Iterable[int]) -> dict[int, Entry]:
        folds = trainable(plan, years)
        if stale := [fold.year for fold in folds if not self.current(fold)]:
            for stage in self.needs:
                stage.ensure(plan, stale)
            for stage in self.needs_of_earlier_years:
                stage.ensure(plan, range(max(stale)))
            feature_names(plan)
        return dict(zip((fold.year for fold in folds), side_by_side(self._entry, folds), strict=True))

    def _entry(self, fold: Fold) -> Entry:
        build, asset = fold.plan.build, fold.plan.asset(self.name)

        def make(key: str) -> Entry:
            parts, facts = self.make(fold)
            return build.store.write(asset, fold.year, key, parts, **facts)

        return build.stored(asset, self.inputs(fold), make, fold.year)

    def current_folds(self, plan: Plan) -> list[Fold]:
        """The folds whose stored result is up to date. Any other year's is removed."""
        store, asset = plan.build.store, plan.asset(self.name)
        folds = [fold for fold in trainable(plan, store.years(asset)) if self.current(fold)]
        for year in set(store.years(asset)) - {fold.year for fold in folds}:
            store.remove(asset, year)
        return folds
