"""The fitted levels of a fold, from imputers to models. Recipes that begin with the same steps share those fits."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from deal_pipeline.learning.frames import sequence_of
from deal_pipeline.learning.workers import fan_out
from deal_pipeline.plugins import named_code_version
from deal_pipeline.settings.studies import Recipe
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.recipes import (
    LEVELS,
    SENTIMENT_MEAN,
    Fitted,
    Predictor,
    Rows,
    fit_model,
    inner_split,
    inputs_of,
    prepare,
    reads_sequence,
)
from deal_pipeline.warehouse.files import bytes_digest, digest
from deal_pipeline.warehouse.versions import code_version

Task = Callable[[], tuple[Fitted, bytes]]


@dataclass(frozen=True)
class Fits:
    """One level of one fold, with a row for each distinct fit."""

    # Each fit's `key`, its `steps` and its `note`.
    rows: pd.DataFrame
    # By key, pickled one by one so that a stage unpickles only what it uses: the fitted steps,
    # and the training rows as they leave those steps.
    fitted: Annotated[dict[str, bytes], "pickled"]
    training_rows: Annotated[dict[str, bytes], "pickled"]
    steps: str
    # What a recipe's fit has to say, such as the columns that it dropped.
    notes: dict[str, str]


@dataclass(frozen=True)
class Route:
    """A recipe's way through the levels of a fold."""

    recipe: Recipe
    columns: list[str]
    # For each level, a hash of the training rows and of the recipe up to there.
    keys: dict[str, str]

    def steps(self, level: str) -> list[str]:
        """The names of its steps at a level."""
        return [name for kind in LEVELS[level] if (name := getattr(self.recipe, kind)["name"]) != "none"]


def routes(plan: Plan, fold: Fold) -> dict[str, Route]:
    """Each recipe's route, by its name."""
    usable = fold.columns
    # A row's hash stands for its features.
    training_hash = bytes_digest(pd.util.hash_pandas_object(fold.training, index=False).to_numpy().tobytes())
    found = {}
    for name, recipe in plan.resolved_recipes.items():
        wanted = set(plan.columns(recipe))
        if reads_sequence(recipe) and SENTIMENT_MEAN not in plan.withheld_by(recipe.withhold):
            wanted.update(sequence_of(usable))
        columns = [column for column in usable if column in wanted]
        key = digest(code_version(__name__), training_hash, columns, plan.seed)
        keys = {}
        for level, kinds in LEVELS.items():
            options = {*kinds, "tune", "half_life_years"} if level == "models" else set(kinds)
            steps = recipe.model_dump(include=options)
            key = digest(key, steps, named_code_version(str(steps)))
            keys[level] = key
        found[name] = Route(recipe, columns, keys)
    return found


def _prepared(level: str, recipe: Recipe, rows: Rows, seed: int) -> tuple[Fitted, bytes]:
    fitted, rows = prepare(level, recipe, rows, seed)
    return fitted, pickle.dumps(rows, pickle.HIGHEST_PROTOCOL)


def _modelled(recipe: Recipe, rows: Rows, seed: int, inner: tuple[Rows, Rows] | None) -> tuple[Fitted, bytes]:
    return fit_model(recipe, rows, seed, inner), b""


def unprepared_rows(fold: Fold, route: Route) -> Rows:
    """The training rows before any step."""
    X = inputs_of(fold.labelled_features, route.columns, route.recipe)
    return Rows(X, fold.labelled.outcome.to_numpy(int), fold.labelled.age_years.to_numpy(), np.ones(len(X)))


def _tuning_rows(plan: Plan, fold: Fold, wanted: list[Route]) -> dict[str, tuple[Rows, Rows] | None]:
    """The inner split of each tuned route, by the key of its steps before the model."""
    tuned = {route.keys["resampled"]: route for route in wanted if route.recipe.tune}
    splits = [
        partial(inner_split, route.recipe, unprepared_rows(fold, route), fold.labelled, plan.seed)
        for route in tuned.values()
    ]
    return dict(zip(tuned, fan_out(splits, plan.dask_scheduler), strict=True))


def _tasks(level: str, plan: Plan, fold: Fold, wanted: list[Route], before: dict[str, Fits]) -> list[Task]:
    """For each route, a call that fits this level on the rows that its last step left."""

    @cache
    def left_by(earlier: str, key: str) -> Rows:
        rows: Rows = pickle.loads(before[earlier].training_rows[key])
        return rows

    def rows_for(route: Route) -> Rows:
        taken = [earlier for earlier in LEVELS if earlier in before and route.steps(earlier)]
        return left_by(taken[-1], route.keys[taken[-1]]) if taken else unprepared_rows(fold, route)

    if level != "models":
        return [partial(_prepared, level, route.recipe, rows_for(route), plan.seed) for route in wanted]
    inner = _tuning_rows(plan, fold, wanted)
    return [
        partial(_modelled, route.recipe, rows_for(route), plan.seed, inner.get(route.keys["resampled"]))
        for route in wanted
    ]


def fit_level(level: str, plan: Plan, fold: Fold, before: dict[str, Fits], previous: Fits | None = None) -> Fits:
    """Each distinct fit of a level. `before` has the earlier levels, and fits of the `previous` result are reused."""
    with_steps = {name: route for name, route in routes(plan, fold).items() if route.steps(level)}
    wanted = {route.keys[level]: route for route in with_steps.values()}
    fitted = dict(previous.fitted) if previous else {}
    training_rows = dict(previous.training_rows) if previous else {}
    notes = dict(zip(previous.rows.key, previous.rows.note, strict=True)) if previous else {}
    missing = {key: route for key, route in wanted.items() if key not in fitted}
    results = fan_out(_tasks(level, plan, fold, list(missing.values()), before), plan.dask_scheduler)
    for key, (fit, rows_left) in zip(missing, results, strict=True):
        fitted[key] = pickle.dumps(fit.steps)
        training_rows[key] = rows_left
        notes[key] = fit.note
    described = [(key, " + ".join(route.steps(level)), notes[key]) for key, route in wanted.items()]
    rows = pd.DataFrame(described, columns=["key", "steps", "note"]).astype("str")
    return Fits(
        rows,
        fitted={key: fitted[key] for key in wanted},
        training_rows={key: training_rows[key] for key in wanted},
        steps=", ".join(rows.steps.unique()) or "none",
        notes={name: note for name, route in with_steps.items() if (note := notes[route.keys[level]])},
    )


def fit_levels(plan: Plan, fold: Fold) -> dict[str, Fits]:
    """Every level in one go, for work that stores no models."""
    fits: dict[str, Fits] = {}
    for level in LEVELS:
        fits[level] = fit_level(level, plan, fold, dict(fits))
    return fits


def note_of(fits: dict[str, Fits], recipe: str) -> str:
    """All that a recipe's fits have to say."""
    return "; ".join(level.notes[recipe] for level in fits.values() if recipe in level.notes)


def predictors(plan: Plan, fold: Fold, fits: dict[str, Fits], names: list[str]) -> dict[str, Predictor]:
    """The named recipes, ready to score rows. Those that share an imputer share one list of it."""

    @cache
    def steps(level: str, key: str) -> Any:
        return pickle.loads(fits[level].fitted[key]) if key in fits[level].fitted else []

    def predictor(route: Route) -> Predictor:
        imputers = steps("imputed", route.keys["imputed"])
        reducers = steps("reduced", route.keys["reduced"])
        (model,) = steps("models", route.keys["models"])
        return Predictor(route.recipe, route.columns, imputers, reducers, model)

    every_route = routes(plan, fold)
    return {name: predictor(every_route[name]) for name in names}
