"""Fits a recipe's steps on training rows, and applies them to other rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.classifier import BASE, BaseRate
from deal_pipeline.learning.frames import Array, sequence_of
from deal_pipeline.learning.imputers import PERIOD
from deal_pipeline.learning.registry import make_step
from deal_pipeline.learning.shapley import sampled_shap
from deal_pipeline.settings.studies import Recipe

# The stages of a fit, in order, with the kinds of step in each.
LEVELS = {"imputed": ("imputer",), "reduced": ("reducer", "selector"), "resampled": ("sampler",), "models": ("model",)}
VALIDATION_SHARE = 0.25
# In log-odds. Single precision leaves far less than this between a score and the sum of its SHAP values.
MAX_ROUNDING_ERROR = 1e-3


@dataclass(frozen=True)
class Rows:
    X: pd.DataFrame
    y: Array
    age_years: Array
    weight: Array


@dataclass(frozen=True)
class Fitted:
    steps: list[Any]
    note: str = ""


def reads_sequence(recipe: Recipe) -> bool:
    return bool("autoencoder" in f"{recipe.reducer}" or recipe.model.get("lstm_units"))


def inputs_of(features: pd.DataFrame, columns: list[str], recipe: Recipe) -> pd.DataFrame:
    return features[columns].assign(**{PERIOD: features.year} if "groups" in recipe.imputer else {})


def prepare(level: str, recipe: Recipe, rows: Rows, seed: int) -> tuple[Fitted, Rows]:
    """Fits one of the stages before the model, and gives the training rows as they leave it."""
    steps, notes = [], []
    for kind in LEVELS[level]:
        step = make_step(kind, getattr(recipe, kind), seed)
        if step is None or rows.X.columns.empty:
            continue
        if kind == "sampler":
            X, y = step.fit_resample(rows.X, rows.y)
            rows = Rows(X, y, rows.age_years[step.sources_], step.weights_)
            notes.append(step.note_)
        else:
            rows = replace(rows, X=step.fit(rows.X, rows.y).transform(rows.X))
            steps.append(step)
            notes += (
                [f"dropped as under 30% filled: {', '.join(step.dropped_)}"] if getattr(step, "dropped_", []) else []
            )
    return Fitted(steps, "; ".join(filter(None, notes))), rows


def _training(recipe: Recipe, rows: Rows) -> tuple[pd.DataFrame, Array, Array]:
    return rows.X, rows.y, rows.weight * 0.5 ** (rows.age_years / (recipe.half_life_years or np.inf))


def fit_model(recipe: Recipe, rows: Rows, seed: int, inner: tuple[Rows, Rows] | None) -> Fitted:
    """`inner` is the training and validation rows to tune on."""
    model, note = make_step("model", recipe.model, seed), ""
    if not any(column.nunique(dropna=False) > 1 for _, column in rows.X.items()):
        model, note = BaseRate(), "no column varies, so this is the base rate"
    elif recipe.tune and inner:
        from deal_pipeline.learning.tuning import best_parameters

        training, validation = _training(recipe, inner[0]), (inner[1].X, inner[1].y)
        best = best_parameters(
            model, training, validation, recipe.tune.metric, recipe.tune.trials, set(recipe.model), seed
        )
        model, note = (
            model.set_params(**best),
            "tuned: " + ", ".join(f"{name} = {value}" for name, value in best.items()),
        )
    elif recipe.tune:
        note = "not tuned: the validation period lacks rows of one outcome"
    return Fitted([model.fit(*_training(recipe, rows))], note)


def inner_split(recipe: Recipe, rows: Rows, labelled: pd.DataFrame, seed: int) -> tuple[Rows, Rows] | None:
    """The newest training rows validate. Every step is fitted again on outcomes known before those began."""
    start = labelled.as_of.quantile(1 - VALIDATION_SHARE, interpolation="higher")
    is_earlier, is_later = (labelled.known_on <= start) & (labelled.as_of < start), labelled.as_of >= start
    training, validation = (
        Rows(rows.X[at], rows.y[at], rows.age_years[at], rows.weight[at])
        for at in (is_earlier.to_numpy(), is_later.to_numpy())
    )
    if any(np.bincount(side.y, minlength=2).min() < 3 for side in (training, validation)):
        return None
    for level in list(LEVELS)[:-1]:
        fitted, training = prepare(level, recipe, training, seed)
        validation = replace(validation, X=apply(fitted.steps, validation.X))
    return training, validation


def apply(steps: list[Any], X: pd.DataFrame) -> pd.DataFrame:
    for step in steps:
        X = step.transform(X)
    return X


@dataclass(frozen=True)
class Predictor:
    """A fitted recipe. Its sampler has no part here, so no synthetic row is ever scored."""

    recipe: Recipe
    columns: list[str]
    imputers: list[Any]
    reducers: list[Any]
    model: Any

    def imputed(self, features: pd.DataFrame) -> pd.DataFrame:
        return apply(self.imputers, inputs_of(features, self.columns, self.recipe))

    def log_odds(self, imputed: pd.DataFrame) -> Array:
        return np.asarray(self.model.decision_function(apply(self.reducers, imputed)), dtype=float)

    def contributions(self, features: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
        """In the original feature names. They are exact unless the model is a network or sees components."""
        imputed = self.imputed(features)
        reduced = apply(self.reducers, imputed)
        values = self.model.contributions(reduced) if set(reduced) <= set(imputed) else None
        if values is None:
            values = sampled_shap(self.log_odds, imputed, self.imputed(background))
        if days := sequence_of(values):
            values = values.drop(columns=days).assign(
                sentiment_mean=values[days].sum(axis=1) + values.get("sentiment_mean", 0)
            )
        remainder = self.log_odds(imputed) - values.sum(axis=1, skipna=False)
        if not (remainder.abs() <= MAX_ROUNDING_ERROR).all():
            raise PipelineError(
                f"the SHAP values of the model {self.recipe.model['name']} do not add up to its log-odds: "
                f"they are off by up to {remainder.abs().max():.3g}"
            )
        return values.assign(**{BASE: values[BASE] + remainder})
