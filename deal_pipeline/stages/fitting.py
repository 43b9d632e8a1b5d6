"""The stages from imputation to scores. Recipes that share a prefix share its result."""

import pickle
from collections import defaultdict
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from deal_pipeline.learning.frames import sequence_of
from deal_pipeline.learning.workers import fan_out
from deal_pipeline.settings.studies import Recipe
from deal_pipeline.stages.build import key_of, once
from deal_pipeline.stages.folds import Fold, FoldStage, Parts, recency
from deal_pipeline.stages.plan import Plan
from deal_pipeline.stages.recipes import (
    LEVELS,
    Fitted,
    Predictor,
    Rows,
    fit_model,
    inner_split,
    inputs_of,
    prepare,
    reads_sequence,
)
from deal_pipeline.warehouse.store import ROWS

REFERENCE_ROWS = 3_000
FIT_COLUMNS = {"key": "str", "steps": "str", "note": "str", "fitted": object, "training_rows": object}


def _columns(fold: Fold, recipe: Recipe) -> list[str]:
    usable = fold.facts["columns"]
    wanted = {*fold.plan.columns(recipe), *(sequence_of(usable) if reads_sequence(recipe) else ())}
    return [name for name in usable if name in wanted]


@once
def recipes(plan: Plan) -> dict[str, Recipe]:
    """With an imputer's `by_category` spelled out as the groups of columns that it stands for."""
    resolved = {}
    for name, recipe in plan.recipes.items():
        imputer, themes = dict(recipe.imputer), defaultdict(list)
        if imputer.pop("by_category", False) and imputer["name"] not in ("none", "mean", "median"):
            for column in plan.columns(recipe):
                themes[plan.catalogue[column].theme].append(column)
            imputer["groups"] = list(themes.values())
        resolved[name] = recipe.model_copy(update={"imputer": imputer})
    return resolved


def _steps(recipe: Recipe, level: str) -> list[str]:
    return [name for kind in LEVELS[level] if (name := getattr(recipe, kind)["name"]) != "none"]


@once
def _keys(fold: Fold, name: str) -> dict[str, str]:
    """By level: the hash of the training rows and of the recipe up to there."""
    recipe = recipes(fold.plan)[name]
    inputs: list[Any] = [fold.training_hash, _columns(fold, recipe)]
    keys = {}
    for level, kinds in LEVELS.items():
        inputs.append(recipe.model_dump(include={*kinds, *(("tune", "half_life_years") if level == "models" else ())}))
        keys[level] = key_of(inputs)
    return keys


def _wanted(level: str, fold: Fold) -> dict[str, str]:
    """Each distinct fit of a level, with one of the recipes that needs it."""
    return {_keys(fold, name)[level]: name for name, recipe in recipes(fold.plan).items() if _steps(recipe, level)}


def _stored(fold: Fold, level: str, column: str) -> dict[str, Any]:
    return dict(fold.read(level, columns=["key", column]).itertuples(index=False))


def _prepared(level: str, recipe: Recipe, rows: Rows, seed: int) -> tuple[Fitted, bytes]:
    fitted, rows = prepare(level, recipe, rows, seed)
    return fitted, pickle.dumps(rows, pickle.HIGHEST_PROTOCOL)


def _modelled(recipe: Recipe, rows: Rows, seed: int, inner: tuple[Rows, Rows] | None) -> tuple[Fitted, bytes]:
    return fit_model(recipe, rows, seed, inner), b""


def _fit(level: str, fold: Fold) -> tuple[Parts, dict[str, Any]]:
    plan, settings, wanted = fold.plan, fold.plan.build.settings, _wanted(level, fold)
    is_whole = plan.build.store.entry(plan.asset(level), fold.year)
    done = {row[0]: row for row in fold.read(level).itertuples(index=False)} if is_whole else {}
    missing = {key: name for key, name in wanted.items() if key not in done}
    labelled = fold.labelled
    features = cache(lambda: fold.features(labelled))
    stored = cache(lambda earlier: _stored(fold, earlier, "training_rows"))
    loaded = cache(lambda earlier, key: pickle.loads(stored(earlier)[key]))

    def rows_before(before: str, name: str) -> Rows:
        recipe = recipes(plan)[name]
        for earlier in reversed(list(LEVELS)[: list(LEVELS).index(before)]):
            if _steps(recipe, earlier):
                rows: Rows = loaded(earlier, _keys(fold, name)[earlier])
                return rows
        X = inputs_of(features(), _columns(fold, recipe), recipe)
        return Rows(X, labelled.outcome.to_numpy(int), labelled.age_years.to_numpy(), np.ones(len(X)))

    scheduler, seed = settings.operations.dask_scheduler, settings.seed
    tuned = {
        _keys(fold, name)["resampled"]: name
        for name in missing.values()
        if level == "models" and recipes(plan)[name].tune
    }
    splits = [
        partial(inner_split, recipes(plan)[name], rows_before("imputed", name), labelled, seed)
        for name in tuned.values()
    ]
    inner = dict(zip(tuned, fan_out(splits, scheduler), strict=True))
    tasks = [
        partial(
            _modelled, recipes(plan)[name], rows_before(level, name), seed, inner.get(_keys(fold, name)["resampled"])
        )
        if level == "models"
        else partial(_prepared, level, recipes(plan)[name], rows_before(level, name), seed)
        for name in missing.values()
    ]
    for (key, name), (fitted, rows) in zip(missing.items(), fan_out(tasks, scheduler), strict=True):
        done[key] = (key, " + ".join(_steps(recipes(plan)[name], level)), fitted.note, pickle.dumps(fitted.steps), rows)
    fits = pd.DataFrame([tuple(done[key]) for key in wanted], columns=list(FIT_COLUMNS)).astype(FIT_COLUMNS)
    notes = {
        name: done[key][2] for name in plan.recipes if (key := _keys(fold, name)[level]) in wanted and done[key][2]
    }
    return {ROWS: fits}, {"fits": len(fits), "steps": ", ".join(fits.steps.unique()) or "none", "notes": notes}


def _level_keys(level: str, fold: Fold) -> dict[str, str]:
    return {name: _keys(fold, name)[level] for name in fold.plan.recipes}


def _fit_stage(level: str, *needs: FoldStage) -> FoldStage:
    return FoldStage(level, partial(_level_keys, level), partial(_fit, level), needs)


IMPUTED = _fit_stage("imputed")
REDUCED = _fit_stage("reduced", IMPUTED)
RESAMPLED = _fit_stage("resampled", IMPUTED, REDUCED)
MODELS = _fit_stage("models", IMPUTED, REDUCED, RESAMPLED)
PREDICTOR_STAGES = (IMPUTED, REDUCED, MODELS)


def predictors(fold: Fold, names: list[str]) -> dict[str, Predictor]:
    stored = {key: blob for stage in PREDICTOR_STAGES for key, blob in _stored(fold, stage.name, "fitted").items()}
    steps: Any = cache(lambda key: pickle.loads(stored[key]) if key in stored else [])
    found = {}
    for name in names:
        recipe, (imputers, reducers, (model,)) = (
            recipes(fold.plan)[name],
            (steps(_keys(fold, name)[stage.name]) for stage in PREDICTOR_STAGES),
        )
        found[name] = Predictor(recipe, _columns(fold, recipe), imputers, reducers, model)
    return found


def log_odds(fold: Fold, fitted: dict[str, Predictor], features: pd.DataFrame) -> pd.DataFrame:
    """A column a recipe. Rows are imputed once for all recipes that share an imputer."""
    sharing = defaultdict(list)
    for name in fitted:
        sharing[_keys(fold, name)["imputed"]].append(name)

    def of_group(names: list[str]) -> pd.DataFrame:
        imputed = fitted[names[0]].imputed(features)
        return pd.DataFrame({name: fitted[name].log_odds(imputed) for name in names})

    return pd.concat(fan_out([partial(of_group, names) for names in sharing.values()]), axis=1)[list(fitted)]


def _score(fold: Fold) -> tuple[Parts, dict[str, Any]]:
    plan, test = fold.plan, fold.test
    fitted = predictors(fold, list(plan.recipes))
    wide = pd.concat(
        [test[["year", "id"]], log_odds(fold, fitted, fold.features(test))], axis=1, keys=["row", "recipe"]
    )
    scores = pd.concat(
        wide["row"].assign(study=plan.name, recipe=name, score=expit(values), log_odds=values)
        for name, values in wide["recipe"].items()
    )
    return {ROWS: scores[["study", "recipe", "year", "id", "score", "log_odds"]]}, {
        "rows": len(test),
        "recipes": len(fitted),
    }


SCORES = FoldStage("scores", lambda fold: [MODELS.inputs(fold), fold.hash_of(ROWS)], _score, PREDICTOR_STAGES)


def stored_scores(fold: Fold, column: str = "log_odds") -> pd.DataFrame:
    """One row a test row, by year and id, and one column a recipe."""
    by_recipe = fold.read("scores").set_index(["year", "id"]).groupby("recipe", sort=False)[column]
    return pd.DataFrame(dict(iter(by_recipe)))


def reference_rows(fold: Fold) -> tuple[pd.DataFrame, np.ndarray]:
    """Training rows that stand for today's market, with their weights."""
    training = fold.training
    weight = recency(fold.plan, training)
    recent = np.flatnonzero(weight > 0.03)
    chosen = recent[:: len(recent) // REFERENCE_ROWS + 1]
    return fold.features(training.iloc[chosen]), weight[chosen]
