"""A stored fold in scikit-learn's terms, for a notebook. Nothing is written."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self, get_type_hints

import pandas as pd
from sklearn.pipeline import Pipeline

from deal_pipeline.errors import NoResult, PipelineError
from deal_pipeline.learning.estimator import Transformer
from deal_pipeline.learning.linear import Logit
from deal_pipeline.settings import load_settings
from deal_pipeline.settings.studies import Recipe
from deal_pipeline.studies import STUDIES
from deal_pipeline.training.fitting import Fits, Route, predictors, routes, unprepared_rows
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.forecasting import background
from deal_pipeline.training.plan import Plan, study_plan
from deal_pipeline.training.recipes import Predictor, apply, fit_arguments, inputs_of
from deal_pipeline.warehouse.store import Store

INDEX = ["year", "id"]
# The stored levels that hold fitted steps.
FITTED_LEVELS = ("imputed", "reduced", "models")


class RecipeColumns(Transformer):
    """Picks a recipe's columns from a fold's. An imputer that works by category also gets the index's `year`."""

    def __init__(self, recipe: Recipe, columns: list[str]) -> None:
        self.recipe = recipe
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.columns_ = list(self._transform(self._frame(X, is_training=True)))
        return self

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if "groups" in self.recipe.imputer:
            X = X.assign(year=X.index.get_level_values("year"))
        return inputs_of(X, self.columns, self.recipe)


@dataclass(frozen=True)
class OpenFold:
    """One year of a study. Rows are indexed by `year` and `id`, and columns are those that passed the leak audit."""

    study: str
    year: int
    _plan: Plan = field(repr=False)
    _fold: Fold = field(repr=False)
    _fits: dict[str, Fits] = field(repr=False)
    _examples: pd.DataFrame = field(repr=False)

    @cached_property
    def X_train(self) -> pd.DataFrame:
        """The rows whose outcome was known by the year's cut-off, before any of a recipe's steps."""
        return self._fold.labelled_features[self._fold.columns].set_axis(self.y_train.index)

    @cached_property
    def y_train(self) -> pd.Series:
        """1 for the study's event, and 0 otherwise."""
        return self._fold.labelled.set_index(INDEX).outcome.astype(int)

    @cached_property
    def X_test(self) -> pd.DataFrame:
        """The rows that the year forecasts."""
        return self._fold.features[self._fold.columns].set_axis(pd.MultiIndex.from_frame(self._fold.rows))

    @cached_property
    def y_test(self) -> pd.Series:
        """Their outcomes: NaN where one is not known yet."""
        return self._examples.set_index(INDEX).outcome.reindex(self.X_test.index)

    @property
    def recipes(self) -> list[str]:
        """The names that `model` takes."""
        return list(self._plan.recipes)

    def model(self, recipe: str) -> Pipeline:
        """The recipe's fitted steps. `predict_proba(X_test)` gives its scores, before any blending or calibration."""
        predictor = self._predictor(recipe)
        columns = RecipeColumns(predictor.recipe, predictor.columns).fit(self.X_train)
        kinds = [
            kind for kind in ("imputer", "reducer", "selector") if getattr(predictor.recipe, kind)["name"] != "none"
        ]
        # A step that was left no column was not fitted, and nor were those after it.
        transformers = zip(kinds, [*predictor.imputers, *predictor.reducers], strict=False)
        return Pipeline([("columns", columns), *transformers, ("model", predictor.model)])

    def shap_values(self, recipe: str) -> pd.DataFrame:
        """The recipe's SHAP values for `X_test`. With the column `(base)`, each row adds up to its log-odds."""
        values = self._predictor(recipe).contributions(self._fold.features, background(self._fold))
        return values.set_axis(self.X_test.index)

    def coefficients(self, recipe: str) -> pd.DataFrame:
        """A logit's coefficients, with standard errors that are clustered by company or deal."""
        predictor = self._predictor(recipe)
        if not isinstance(predictor.model, Logit):
            raise PipelineError(f"the model of {recipe!r} is no logit, so it has no coefficients. Try shap_values")
        if predictor.recipe.sampler["name"] != "none":
            raise PipelineError(
                f"{recipe!r} has a sampler, so its rows are not the real sample and give no standard errors. "
                "Use a recipe with none, such as one whose model is weighted-logit"
            )
        X, y, weight = fit_arguments(predictor.recipe, unprepared_rows(self._fold, self._route(recipe)))
        X = apply([*predictor.imputers, *predictor.reducers], X)
        return predictor.model.coefficients(X, y, weight, clusters=self._fold.labelled.id)

    def _route(self, recipe: str) -> Route:
        if recipe not in self.recipes:
            raise PipelineError(f"{self.study} has no recipe {recipe!r}. Choose from: {', '.join(self.recipes)}")
        return routes(self._plan, self._fold)[recipe]

    def _predictor(self, recipe: str) -> Predictor:
        route = self._route(recipe)
        if any(route.steps(level) and route.keys[level] not in self._fits[level].fitted for level in FITTED_LEVELS):
            raise PipelineError(f"the recipe {recipe!r}, or its code, has changed since the last run. Run again")
        return predictors(self._plan, self._fold, self._fits, [recipe])[recipe]


def open_fold(home: Path, study: str, year: int) -> OpenFold:
    """A year of a study, as the last run stored it."""
    if study not in STUDIES:
        raise PipelineError(f"there is no study named {study!r}. Choose from: {', '.join(STUDIES)}")
    plan = study_plan(load_settings(home), study)
    year = int(year)
    store = Store(home)
    stages = ("forecasts", "split", "examples", *FITTED_LEVELS)
    stored = {stage: each for stage in stages if (each := store.stored(f"studies/{study}/{stage}", year))}
    if len(stored) < len(stages):
        years = ", ".join(map(str, sorted(store.years_on_disk(f"studies/{study}/forecasts")))) or "no year"
        raise PipelineError(
            f"{study} has no fold for {year}, or it is damaged. It has forecasts for {years}. "
            f"To build what is missing, run: deal-pipeline run {home} --study {study}"
        )
    try:
        question_hash = stored["forecasts"].field("question_hash", str)
    except NoResult as reason:
        raise PipelineError(f"{study} has no fold for {year}: {reason}") from None
    if question_hash != plan.question_hash:
        raise PipelineError(f"the stored models of {study} are of other settings or code. Run again")
    fold = _read_now(stored["split"].read(Fold))
    fits = {level: stored[level].read(Fits) for level in FITTED_LEVELS}
    for level in fits.values():
        _read_now(level, "fitted")
    return OpenFold(study, year, plan, fold, fits, stored["examples"].frame())


def _read_now[Result](result: Result, *names: str) -> Result:
    """The result, with the named fields, or all, read from disk. A later run may replace the files."""
    for name in names or get_type_hints(type(result)):
        getattr(result, name)
    return result
