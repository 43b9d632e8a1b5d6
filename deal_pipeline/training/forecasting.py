"""The one published probability, and its SHAP contributions."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from deal_pipeline.learning.blend import Blend, at_base_rate, fit_weights
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.workers import fan_out
from deal_pipeline.training.fitting import Fits, predictors, routes
from deal_pipeline.training.folds import Fold, recency
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.recipes import Predictor
from deal_pipeline.training.scores import Scores, log_odds
from deal_pipeline.warehouse.files import digest

BLEND_HALF_LIFE_YEARS = 5
BACKGROUND_ROWS = 4
REFERENCE_ROWS = 3_000
# A training row that weighs less than this is too old to stand for today's market.
MIN_REFERENCE_WEIGHT = 0.03


@dataclass(frozen=True)
class Forecaster:
    """All that it takes to forecast a row with one year's models."""

    blend: Blend
    members: dict[str, Predictor]
    background: pd.DataFrame
    base_rate: float

    @property
    def columns(self) -> set[str]:
        """The features that any member uses."""
        return {name for member in self.members.values() for name in member.columns}

    def explain(self, features: pd.DataFrame) -> pd.DataFrame:
        """SHAP values, with a column a feature. Each row adds up to the log-odds of its forecast."""
        tasks = [partial(member.contributions, features, self.background) for member in self.members.values()]
        total = pd.DataFrame({BASE: np.full(len(features), self.blend.intercept)})
        for name, values in zip(self.members, fan_out(tasks), strict=True):
            total = total.add(self.blend.weights[name] * values, fill_value=0)
        return total


@dataclass(frozen=True)
class Forecasts:
    rows: pd.DataFrame
    forecaster: Annotated[Forecaster, "pickled"]
    question_hash: str
    weights: dict[str, float]
    base_rate: float
    mean_forecast: float
    # Over the rows whose outcome is known, once both outcomes are among them.
    roc_auc: float | None = None
    brier: float | None = None
    realised_rate: float | None = None


@dataclass(frozen=True)
class Explanations:
    rows: pd.DataFrame
    strongest: str


def background(fold: Fold) -> pd.DataFrame:
    """The training rows that sampled SHAP values are measured against."""
    return fold.labelled_features.sample(BACKGROUND_ROWS, random_state=0)


def _blend_weights(plan: Plan, fold: Fold, earlier: list[Scores]) -> dict[str, float]:
    """Weights learned from earlier years' out-of-sample scores whose outcome was known by the cut-off."""
    if not earlier:
        return dict.fromkeys(plan.blended, 1 / len(plan.blended))
    scores = pd.concat([each.log_odds for each in earlier])[plan.blended]
    known = fold.labelled.set_index(["year", "id"], drop=False)
    known = known[known.index.isin(scores.index)]
    weight = 0.5 ** (known.age_years.to_numpy() / BLEND_HALF_LIFE_YEARS)
    return fit_weights(scores.loc[known.index], known.outcome.to_numpy(), weight, known.year.to_numpy())


def _calibrated(weights: dict[str, float], plan: Plan, fold: Fold, members: dict[str, Predictor]) -> Blend:
    """The blend whose mean forecast over recent training rows is the base rate."""
    weight = recency(plan, fold.training)
    recent = np.flatnonzero(weight > MIN_REFERENCE_WEIGHT)
    chosen = recent[:: len(recent) // REFERENCE_ROWS + 1]
    scores = log_odds(members, fold.training_features.iloc[chosen])
    return at_base_rate(weights, scores, weight[chosen], fold.base_rate)


def _accuracy(rows: pd.DataFrame) -> dict[str, float]:
    """Metrics over the rows whose outcome is known; none until both outcomes are among them."""
    known = rows.dropna(subset="outcome")
    if known.outcome.nunique() < 2:
        return {}
    return {
        "roc_auc": float(roc_auc_score(known.outcome, known.probability)),
        "brier": float(((known.probability - known.outcome) ** 2).mean()),
        "realised_rate": float(known.outcome.mean()),
    }


def forecast(
    plan: Plan, fold: Fold, fits: dict[str, Fits], scores: dict[int, Scores], examples: pd.DataFrame
) -> Forecasts:
    """A calibrated probability for each of the fold's `examples`. Their outcomes are only copied beside it."""
    members = predictors(plan, fold, fits, plan.blended)
    earlier = [each for year, each in scores.items() if year < fold.year]
    blend = _calibrated(_blend_weights(plan, fold, earlier), plan, fold, members)
    models = [route.keys["models"] for name, route in routes(plan, fold).items() if name in members]
    rows = examples[["study", "year", "id", "name", "as_of"]].assign(
        probability=expit(blend.log_odds(scores[fold.year].log_odds)),
        outcome=examples.outcome,
        known_on=examples.known_on,
        base_rate=fold.base_rate,
        model_version=digest(models, blend)[:12],
    )
    forecaster = Forecaster(blend, members, background(fold), fold.base_rate)
    mean_forecast = float(rows.probability.mean())
    return Forecasts(
        rows, forecaster, plan.question_hash, blend.weights, fold.base_rate, mean_forecast, **_accuracy(rows)
    )


def explain(study: str, fold: Fold, forecaster: Forecaster) -> Explanations:
    """The SHAP values of the fold's forecasts: one row a forecast, and one column a feature."""
    values = forecaster.explain(fold.features)
    naming = fold.rows.assign(study=study)[["study", "year", "id"]]
    strongest = values.drop(columns=BASE).abs().mean().nlargest(3).index
    return Explanations(pd.concat([naming, values], axis=1), ", ".join(strongest))
