"""The one published probability, and its SHAP contributions."""

import pickle
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from deal_pipeline.errors import PipelineError
from deal_pipeline.evaluation.metrics import measure
from deal_pipeline.learning.blend import Blend, at_base_rate, fit_weights
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.workers import fan_out
from deal_pipeline.stages.build import key_of, once
from deal_pipeline.stages.fitting import (
    MODELS,
    PREDICTOR_STAGES,
    SCORES,
    log_odds,
    predictors,
    reference_rows,
    stored_scores,
)
from deal_pipeline.stages.folds import Fold, FoldStage, Parts, trainable
from deal_pipeline.stages.plan import Plan, example_rows, examples
from deal_pipeline.stages.recipes import Predictor
from deal_pipeline.warehouse.store import ROWS

BLEND_HALF_LIFE_YEARS = 5
BACKGROUND_ROWS = 4


@dataclass(frozen=True)
class Forecaster:
    """All that it takes to forecast a row with one year's models."""

    blend: Blend
    members: dict[str, Predictor]
    background: pd.DataFrame
    base_rate: float

    @property
    def columns(self) -> set[str]:
        return {name for member in self.members.values() for name in member.columns}

    def explain(self, features: pd.DataFrame) -> pd.DataFrame:
        """Each row adds up to the log-odds of its forecast."""
        tasks = [partial(member.contributions, features, self.background) for member in self.members.values()]
        total = pd.DataFrame({BASE: np.full(len(features), self.blend.intercept)})
        for name, values in zip(self.members, fan_out(tasks), strict=True):
            total = total.add(self.blend.weights[name] * values, fill_value=0)
        return total


def load_forecaster(plan: Plan, year: int) -> Forecaster:
    store, asset = plan.build.store, plan.asset("forecasts")
    entry = store.entry(asset, year)
    if not entry or entry.facts["question"] != plan.question_hash:
        raise PipelineError(f"the stored models of {plan.name} are damaged, or of other settings or code. Run again")
    forecaster: Forecaster = pickle.loads(store.read(asset, year, "forecaster").fitted[0])
    return forecaster


def _earlier(fold: Fold) -> list[Fold]:
    return trainable(fold.plan, range(fold.year))


@once
def _scores(fold: Fold) -> pd.DataFrame:
    return stored_scores(fold)[fold.plan.blended]


@once
def _risks(fold: Fold) -> pd.Series:
    scores, rate = _scores(fold), fold.facts["base_rate"]
    even = at_base_rate(dict.fromkeys(scores, 1 / scores.shape[1]), scores, np.ones(len(scores)), rate)
    return pd.Series(even.log_odds(scores) - logit(rate), scores.index)


def earlier_risks(fold: Fold) -> pd.Series:
    """By year and id: earlier rows' out-of-sample log-odds, less those of their year's base rate."""
    none = pd.Series(index=pd.MultiIndex.from_frame(fold.test[["year", "id"]][:0]), dtype=float)
    return pd.concat([none, *map(_risks, _earlier(fold))]).rename("risk")


def _fit_blend(fold: Fold, members: dict[str, Predictor]) -> Blend:
    """Weights come from earlier years' out-of-sample scores, and the level from the recent base rate."""
    names = fold.plan.blended
    weights = dict.fromkeys(names, 1 / len(names))
    if earlier := _earlier(fold):
        scores = pd.concat(map(_scores, earlier))
        known = fold.labelled.set_index(["year", "id"], drop=False)
        known = known[known.index.isin(scores.index)]
        weight = 0.5 ** (known.age_years.to_numpy() / BLEND_HALF_LIFE_YEARS)
        weights = fit_weights(scores.loc[known.index], known.outcome.to_numpy(), weight, known.year.to_numpy())
    features, weight = reference_rows(fold)
    return at_base_rate(weights, log_odds(fold, members, features), weight, fold.facts["base_rate"])


@once
def blend_inputs(fold: Fold) -> str:
    return key_of([[SCORES.inputs(each) for each in _earlier(fold)], MODELS.inputs(fold), fold.plan.blended])


def _forecast(fold: Fold) -> tuple[Parts, dict[str, Any]]:
    members, rows = predictors(fold, fold.plan.blended), example_rows(fold.plan)
    blend = _fit_blend(fold, members)
    forecaster = Forecaster(blend, members, background(fold), fold.facts["base_rate"])
    rows = rows.loc[rows.year == fold.year, ["study", "year", "id", "name", "as_of", "outcome", "known_on"]]
    rows.insert(5, "probability", expit(blend.log_odds(_scores(fold))))
    rows = rows.assign(base_rate=fold.facts["base_rate"], model_version=blend_inputs(fold)[:12])
    facts = {"rows": len(rows), "base_rate": fold.facts["base_rate"], "mean_forecast": rows.probability.mean()}
    if (known := rows.dropna(subset="outcome")).outcome.nunique() == 2:
        metrics = measure(known.outcome.to_numpy(), known.probability.to_numpy(), np.nan, np.ones((len(known), 1)))
        facts |= metrics.iloc[0][["roc_auc", "brier", "realised_rate"]].to_dict()
    parts = {ROWS: rows, "forecaster": pd.DataFrame({"fitted": [pickle.dumps(forecaster)]})}
    return parts, facts | {"weights": blend.weights, "question": fold.plan.question_hash}


def _forecast_inputs(fold: Fold) -> list[object]:
    plan = fold.plan
    return [
        blend_inputs(fold),
        plan.question_hash,
        plan.build.store.digest(examples(plan), plan.asset("examples"), fold.year),
    ]


FORECASTS = FoldStage("forecasts", _forecast_inputs, _forecast, (SCORES, *PREDICTOR_STAGES), (SCORES,))


def background(fold: Fold) -> pd.DataFrame:
    labelled = fold.labelled
    return fold.features(labelled.sample(BACKGROUND_ROWS, random_state=0))


def _explain(fold: Fold) -> tuple[Parts, dict[str, Any]]:
    test = fold.test
    values = load_forecaster(fold.plan, fold.year).explain(fold.features(test))
    strongest = ", ".join(values.drop(columns=BASE).abs().mean().nlargest(3).index)
    naming = test[["year", "id"]].assign(study=fold.plan.name)[["study", "year", "id"]]
    return {ROWS: pd.concat([naming, values], axis=1)}, {"rows": len(test), "strongest": strongest}


EXPLANATIONS = FoldStage("explanations", lambda fold: [blend_inputs(fold), fold.hash_of(ROWS)], _explain, (FORECASTS,))
