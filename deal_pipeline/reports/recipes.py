"""What each recipe's name stands for."""

from typing import Any

from deal_pipeline.evaluation.track_record import FORECAST
from deal_pipeline.reports.tables import DisplayColumn
from deal_pipeline.settings.studies import STEP_KINDS, Recipe

MEANING = DisplayColumn("meaning", "What it is", "remark")
# By kind of step. A step that is not here goes by its own name.
STEPS = {
    "imputer": {
        "mean": "gaps filled with the mean",
        "median": "gaps filled with the median",
        "knn": "gaps filled from the nearest rows",
        "mice": "gaps filled by chained regressions",
        "gain": "gaps filled by an adversarial network",
    },
    "reducer": {
        "pca": "principal components",
        "mca": "components of the categories",
        "autoencoder": "sentiment compressed by an autoencoder",
        "pca+mca": "components of the numbers and categories",
        "pca+mca+autoencoder": "components of the numbers, categories and sentiment",
    },
    "selector": {
        "chi-square": "inputs chosen by a chi-square test",
        "information-gain": "inputs chosen by information gain",
        "gbdt": "inputs chosen by boosted trees",
    },
    "sampler": {
        "random-under": "non-events dropped at random",
        "random-over": "events copied at random",
        "class-weights": "events weighted up",
        "rose": "events copied with noise",
        "smote": "synthetic events added",
        "borderline-smote": "synthetic events added near the boundary",
        "adasyn": "synthetic events added where they are hard to learn",
    },
    "model": {
        "logit": "logistic regression",
        "weighted-logit": "logistic regression with balanced classes",
        "random-forest": "a random forest",
        "xgboost": "boosted trees (XGBoost)",
        "lightgbm": "boosted trees (LightGBM)",
        "catboost": "boosted trees (CatBoost)",
        "network": "a neural network",
    },
}
# What a model's parameter adds, where it is set.
PARAMETERS = {
    "c": "a ridge penalty",
    "curved": "quadratic terms",
    "random_splits": "splits drawn at random",
    "lstm_units": "an LSTM on daily sentiment",
}


def _step(kind: str, step: dict[str, Any]) -> str:
    name = STEPS[kind].get(step["name"], step["name"])
    extras = [words for parameter, words in PARAMETERS.items() if step.get(parameter)]
    return f"{name} with {' and '.join(extras)}" if extras else str(name)


def in_words(recipe: Recipe) -> str:
    """A recipe's model, and then the steps before it."""
    steps = {kind: getattr(recipe, kind) for kind in STEP_KINDS}
    parts = [_step("model", steps.pop("model"))]
    if recipe.features == "paper":
        parts.append("the paper's variables")
    parts += [_step(kind, step) for kind, step in steps.items() if step["name"] != "none"]
    if recipe.tune:
        parts.append(f"tuned for {recipe.tune.metric}")
    return "; ".join(parts)


def meanings(recipes: dict[str, Recipe]) -> dict[str, str]:
    """Each recipe in words, by name, and the forecast that blends them."""
    blended = [name for name, recipe in recipes.items() if recipe.blend] or list(recipes)
    forecast = {FORECAST: f"the published figure, calibrated from {', '.join(blended)}"}
    return forecast | {name: in_words(recipe) for name, recipe in recipes.items()}
