"""The one published probability, and its SHAP contributions."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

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
from deal_pipeline.stages.plan import example_rows, examples
from deal_pipeline.stages.recipes import Predictor
from deal_pipeline.warehouse.store import ROWS

BLEND_HALF_LIFE_YEARS = 5
BACKGROUND_ROWS = 4


def _earlier(fold: Fold) -> list[Fold]:
    return trainable(fold.plan, range(fold.year))


@once
def _scores(fold: Fold) -> pd.DataFrame:
    return stored_scores(fold)[fold.plan.blended]


def _fit_blend(fold: Fold) -> Blend:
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
    return at_base_rate(weights, log_odds(fold, predictors(fold, names), features), weight, fold.facts["base_rate"])


@once
def _blend_inputs(fold: Fold) -> str:
    return key_of([[SCORES.inputs(each) for each in _earlier(fold)], MODELS.inputs(fold), fold.plan.blended])


def _forecast(fold: Fold) -> tuple[Parts, dict[str, Any]]:
    blend, rows = _fit_blend(fold), example_rows(fold.plan)
    rows = rows.loc[rows.year == fold.year, ["study", "year", "id", "name", "as_of", "outcome", "known_on"]]
    rows.insert(5, "probability", expit(blend.log_odds(_scores(fold))))
    rows = rows.assign(base_rate=fold.facts["base_rate"], model_version=_blend_inputs(fold)[:12])
    facts = {"rows": len(rows), "base_rate": fold.facts["base_rate"], "mean_forecast": rows.probability.mean()}
    if (known := rows.dropna(subset="outcome")).outcome.nunique() == 2:
        metrics = measure(known.outcome.to_numpy(), known.probability.to_numpy(), np.nan, np.ones((len(known), 1)))
        facts |= metrics.iloc[0][["roc_auc", "brier", "realised_rate"]].to_dict()
    return {ROWS: rows}, facts | {"weights": blend.weights, "intercept": blend.intercept}


def _forecast_inputs(fold: Fold) -> list[object]:
    plan = fold.plan
    return [_blend_inputs(fold), plan.build.store.digest(examples(plan), plan.asset("examples"), fold.year)]


FORECASTS = FoldStage("forecasts", _forecast_inputs, _forecast, (SCORES, *PREDICTOR_STAGES), (SCORES,))


def stored_blend(fold: Fold) -> Blend:
    facts = FORECASTS.ensure(fold.plan, [fold.year])[fold.year].facts
    return Blend(facts["weights"], facts["intercept"])


def background(fold: Fold) -> pd.DataFrame:
    labelled = fold.labelled
    return fold.features(labelled.sample(BACKGROUND_ROWS, random_state=0))


def explain(fold: Fold, blend: Blend, fitted: dict[str, Predictor], features: pd.DataFrame) -> pd.DataFrame:
    """Each row adds up to the log-odds of its forecast."""
    tasks = [partial(predictor.contributions, features, background(fold)) for predictor in fitted.values()]
    total = pd.DataFrame({BASE: np.full(len(features), blend.intercept)})
    for name, values in zip(fitted, fan_out(tasks), strict=True):
        total = total.add(blend.weights[name] * values, fill_value=0)
    return total


def _explain(fold: Fold) -> tuple[Parts, dict[str, Any]]:
    test = fold.test
    values = explain(fold, stored_blend(fold), predictors(fold, fold.plan.blended), fold.features(test))
    strongest = ", ".join(values.drop(columns=BASE).abs().mean().nlargest(3).index)
    naming = test[["year", "id"]].assign(study=fold.plan.name)[["study", "year", "id"]]
    return {ROWS: pd.concat([naming, values], axis=1)}, {"rows": len(test), "strongest": strongest}


EXPLANATIONS = FoldStage(
    "explanations", lambda fold: [_blend_inputs(fold), fold.hash_of(ROWS)], _explain, (FORECASTS, *PREDICTOR_STAGES)
)
