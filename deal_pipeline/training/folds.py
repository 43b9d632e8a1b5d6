"""The temporal split: what a year's models may learn from, and the rows that they forecast."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from deal_pipeline.errors import NoResult
from deal_pipeline.features.prices import OFFER_PRICING, RUN_UP
from deal_pipeline.features.ratios import WITH_TELLING_GAPS
from deal_pipeline.learning.frames import sequence_of
from deal_pipeline.learning.survival import eventual_rate
from deal_pipeline.training.audit import audit
from deal_pipeline.training.examples import Cases
from deal_pipeline.training.kinds import GUARDS
from deal_pipeline.training.plan import WALK_FORWARD, Plan
from deal_pipeline.training.recipes import SENTIMENT_MEAN
from deal_pipeline.training.survivors import survivor_leaks

MIN_ROWS = 100
MIN_OF_EACH = 10


@dataclass(frozen=True)
class Fold:
    """All that a year's fitted steps may see. Each frame of features is indexed like its rows."""

    year: int
    # The rows to forecast. They carry no outcome, so nothing that is fitted or scored can depend on one.
    rows: pd.DataFrame
    features: pd.DataFrame
    # Earlier rows as they stood on the cut-off, with those that were still open.
    training: pd.DataFrame
    training_features: pd.DataFrame
    # The columns that the leak audit took out, each with its reason.
    withheld: pd.DataFrame
    # The features that its models may use.
    columns: list[str]
    training_rows: int
    base_rate: float

    @cached_property
    def labelled(self) -> pd.DataFrame:
        """The training rows whose outcome is known."""
        return self.training.dropna(subset="outcome").reset_index(drop=True)

    @cached_property
    def labelled_features(self) -> pd.DataFrame:
        return self.training_features[self.training.outcome.notna()].reset_index(drop=True)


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


def sides(plan: Plan, rows: pd.DataFrame, year: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A year's training rows and test rows."""
    rows = rows[rows.year <= year]
    keep_open = plan.study.kind.learns_from_open_rows
    if plan.split == WALK_FORWARD:
        return known_by(rows, plan.study.cutoff(year), keep_open), rows[rows.year == year]
    if isinstance(plan.split, date):
        return known_by(rows, pd.Timestamp(plan.split), keep_open), rows[rows.as_of >= pd.Timestamp(plan.split)]
    labelled = rows.dropna(subset="outcome")
    test = labelled.groupby("outcome").sample(frac=0.2, random_state=plan.seed).sort_index()
    return known_by(labelled.drop(index=test.index), rows.known_on.max(), keep_open=False), test


def _require_history(labelled: pd.DataFrame, event: str) -> None:
    events = int(labelled.outcome.sum())
    if len(labelled) < MIN_ROWS or min(events, len(labelled) - events) < MIN_OF_EACH:
        raise NoResult(
            f"{len(labelled):,} outcomes were known by the cut-off, {events:,} of them with {event}; "
            f"a forecast needs {MIN_ROWS}, with {MIN_OF_EACH} of each kind"
        )


def recency(plan: Plan, rows: pd.DataFrame) -> np.ndarray:
    """Each training row's weight in the base rate: 1 for the newest."""
    return np.asarray(0.5 ** ((rows.age_years - rows.age_years.min()) / plan.study.base_rate_half_life_years))


def _varies(column: pd.Series) -> bool:
    return bool(column.count() and (column != column.iloc[0]).any())


def _suspects(plan: Plan, cases: Cases, features: pd.DataFrame, labelled: pd.DataFrame) -> dict[str, str]:
    """Each feature that seems to leak the outcome, with the reason."""
    found = audit(features, labelled.outcome, labelled.year, plan.users_features)
    if from_prices := [name for name in features if name in RUN_UP | OFFER_PRICING]:
        cover = cases.rows.set_index(["year", "id"])[["has_price", "delisted_pct"]]
        found |= survivor_leaks(labelled.join(cover, on=["year", "id"]), features[from_prices])
    return GUARDS[plan.study.kind].other_leaks(plan, features, labelled) | found


def _named_by(plan: Plan, names: list[str], daily_scores: list[str]) -> set[str]:
    """The named features, with the ranks of each ratio among them, and the daily scores if their mean is named."""
    return plan.with_ranks(names).union(daily_scores if SENTIMENT_MEAN in names else [])


def split(plan: Plan, cases: Cases, year: int) -> Fold:
    """A year's fold, without the columns that leak. NoResult if too little was known by its cut-off."""
    training, test = (rows.reset_index(drop=True) for rows in sides(plan, cases.rows, year))
    if test.empty:
        raise NoResult("no rows fall in this year" if plan.split == WALK_FORWARD else "no row falls after the split")
    labelled = training.dropna(subset="outcome")
    _require_history(labelled, plan.study.event)
    daily_scores = sequence_of(cases.features)
    features = cases.features_of(labelled, plan.all_columns + daily_scores)
    unwanted = _named_by(plan, plan.settings.withhold, daily_scores)
    usable = [name for name, column in features.items() if name not in unwanted and _varies(column)]
    trusted = _named_by(plan, plan.settings.allow, daily_scores).union(daily_scores)
    leaks = _suspects(plan, cases, features[[name for name in usable if name not in trusted]], labelled)
    columns = [name for name in usable if name not in leaks]
    training_features = cases.features_of(training, columns).assign(year=training.year)
    telling = _named_by(plan, WITH_TELLING_GAPS, daily_scores)
    guards = GUARDS[plan.study.kind]
    training_features = guards.without_telling_gaps(training_features, telling, cases, training, plan.seed)
    withheld = pd.DataFrame({"study": plan.name, "year": year, "feature": list(leaks), "reason": list(leaks.values())})
    return Fold(
        year,
        rows=test[["year", "id"]],
        features=cases.features_of(test, columns).assign(year=test.year),
        training=training,
        training_features=training_features,
        withheld=withheld.astype({"study": "str", "feature": "str", "reason": "str"}),
        columns=columns,
        training_rows=len(labelled),
        base_rate=float(eventual_rate(training.days.to_numpy(), training.outcome.to_numpy(), recency(plan, training))),
    )
