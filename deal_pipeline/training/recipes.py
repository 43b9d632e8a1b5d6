"""Fits a recipe's steps on training rows, and applies them to other rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.classifier import BASE, BaseRate
from deal_pipeline.learning.frames import Array, sequence_of
from deal_pipeline.learning.imputers import MIN_FILLED_SHARE, PERIOD
from deal_pipeline.learning.registry import make_step
from deal_pipeline.learning.shapley import sampled_shap
from deal_pipeline.settings.studies import Recipe

# The stages of a fit, in order, with the kinds of step in each.
LEVELS = {"imputed": ("imputer",), "reduced": ("reducer", "selector"), "resampled": ("sampler",), "models": ("model",)}
VALIDATION_SHARE = 0.25
# Tuning needs this many rows of each outcome, both to train and to validate on.
MIN_TUNING_ROWS = 3
# The feature that stands for the daily sentiment scores, in settings and in SHAP values.
SENTIMENT_MEAN = "sentiment_mean"
# In log-odds. Single precision leaves far less than this between a score and the sum of its SHAP values.
MAX_ROUNDING_ERROR = 1e-3


@dataclass(frozen=True)
class Rows:
    """Training rows, as some of a recipe's steps have left them."""

    X: pd.DataFrame
    y: Array
    age_years: Array
    weight: Array

    def where(self, condition: pd.Series) -> Rows:
        is_kept = condition.to_numpy()
        return Rows(self.X[is_kept], self.y[is_kept], self.age_years[is_kept], self.weight[is_kept])


@dataclass(frozen=True)
class Fitted:
    """The fitted steps of one level, and what they have to say."""

    steps: list[Any]
    note: str = ""


def reads_sequence(recipe: Recipe) -> bool:
    """Whether the recipe has a step that reads the daily sentiment scores."""
    has_autoencoder = recipe.reducer["name"].endswith("autoencoder") or "autoencoder" in recipe.reducer
    return has_autoencoder or bool(recipe.model.get("lstm_units"))


def inputs_of(features: pd.DataFrame, columns: list[str], recipe: Recipe) -> pd.DataFrame:
    """What the recipe's first step takes: its columns, and the year for an imputer that works by category."""
    inputs = features[columns]
    return inputs.assign(**{PERIOD: features.year}) if "groups" in recipe.imputer else inputs


def prepare(level: str, recipe: Recipe, rows: Rows, seed: int) -> tuple[Fitted, Rows]:
    """Fits one of the stages before the model, and gives the training rows as they leave it."""
    steps = []
    notes = []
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
            if dropped := getattr(step, "dropped_", []):
                notes.append(f"dropped as under {MIN_FILLED_SHARE:.0%} filled: {', '.join(dropped)}")
    return Fitted(steps, "; ".join(filter(None, notes))), rows


def fit_arguments(recipe: Recipe, rows: Rows) -> tuple[pd.DataFrame, Array, Array]:
    """The model's X, y and sample weights. A row's weight halves with each of the recipe's half-lives."""
    half_lives = rows.age_years / (recipe.half_life_years or np.inf)
    return rows.X, rows.y, rows.weight * 0.5**half_lives


def fit_model(recipe: Recipe, rows: Rows, seed: int, inner: tuple[Rows, Rows] | None) -> Fitted:
    """The recipe's fitted model. `inner` is the training and validation rows to tune on."""
    model = make_step("model", recipe.model, seed)
    note = ""
    if not any(column.nunique(dropna=False) > 1 for _, column in rows.X.items()):
        model = BaseRate()
        note = "no column varies, so this is the base rate"
    elif recipe.tune and inner:
        from deal_pipeline.learning.tuning import best_parameters

        training, validation = inner
        best = best_parameters(
            model,
            training=fit_arguments(recipe, training),
            validation=(validation.X, validation.y),
            metric=recipe.tune.metric,
            trials=recipe.tune.trials,
            fixed=set(recipe.model),
            seed=seed,
        )
        model.set_params(**best)
        note = "tuned: " + ", ".join(f"{name} = {value}" for name, value in best.items())
    elif recipe.tune:
        note = "not tuned: the validation period lacks rows of one outcome"
    return Fitted([model.fit(*fit_arguments(recipe, rows))], note)


def inner_split(recipe: Recipe, rows: Rows, labelled: pd.DataFrame, seed: int) -> tuple[Rows, Rows] | None:
    """Rows to train and to validate on while tuning, or None if there are too few.

    The newest training rows validate. Every step is fitted again on outcomes known before those began.
    """
    start = labelled.as_of.quantile(1 - VALIDATION_SHARE, interpolation="higher")
    training = rows.where((labelled.known_on <= start) & (labelled.as_of < start))
    validation = rows.where(labelled.as_of >= start)
    if any(np.bincount(side.y, minlength=2).min() < MIN_TUNING_ROWS for side in (training, validation)):
        return None
    for level in list(LEVELS)[:-1]:
        fitted, training = prepare(level, recipe, training, seed)
        validation = replace(validation, X=apply(fitted.steps, validation.X))
    return training, validation


def apply(steps: list[Any], X: pd.DataFrame) -> pd.DataFrame:
    """The rows as some fitted transformers leave them."""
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
        """The recipe's columns of these rows, with missing values filled if it has an imputer."""
        return apply(self.imputers, inputs_of(features, self.columns, self.recipe))

    def log_odds(self, imputed: pd.DataFrame) -> Array:
        """The model's log-odds for rows that are already imputed."""
        return np.asarray(self.model.decision_function(apply(self.reducers, imputed)), dtype=float)

    def contributions(self, features: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
        """SHAP values by feature: exact for logits and trees that see no components, and sampled otherwise."""
        imputed = self.imputed(features)
        reduced = apply(self.reducers, imputed)
        values = self.model.contributions(reduced) if set(reduced) <= set(imputed) else None
        if values is None:
            values = sampled_shap(self.log_odds, imputed, self.imputed(background))
        if days := sequence_of(values):
            sentiment = values[days].sum(axis=1) + values.get(SENTIMENT_MEAN, 0)
            values = values.drop(columns=days).assign(**{SENTIMENT_MEAN: sentiment})
        remainder = self.log_odds(imputed) - values.sum(axis=1, skipna=False)
        if not (remainder.abs() <= MAX_ROUNDING_ERROR).all():
            raise PipelineError(
                f"the SHAP values of the model {self.recipe.model['name']} do not add up to its log-odds: "
                f"they are off by up to {remainder.abs().max():.3g}"
            )
        return values.assign(**{BASE: values[BASE] + remainder})
