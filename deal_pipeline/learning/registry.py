"""Every step by name."""

from inspect import signature
from typing import Any

from pydantic import TypeAdapter, ValidationError

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning import samplers, selectors
from deal_pipeline.learning.imputers import Constant, Gain, Knn, Mice
from deal_pipeline.learning.linear import Logit
from deal_pipeline.learning.network import Network
from deal_pipeline.learning.reducers import Reducer
from deal_pipeline.learning.trees import CatBoost, Forest, LightGbm, XgBoost

STEPS: dict[str, dict[str, tuple[type, dict[str, Any]]]] = {
    "imputer": {
        "mean": (Constant, {"statistic": "mean"}),
        "median": (Constant, {"statistic": "median"}),
        "knn": (Knn, {}),
        "mice": (Mice, {}),
        "gain": (Gain, {}),
    },
    "reducer": {
        "pca": (Reducer, {"pca": 20}),
        "mca": (Reducer, {"mca": 45}),
        "autoencoder": (Reducer, {"autoencoder": 5}),
        "pca+mca": (Reducer, {"pca": 20, "mca": 45}),
        "pca+mca+autoencoder": (Reducer, {"pca": 20, "mca": 45, "autoencoder": 5}),
    },
    "selector": {name: (selectors.Selector, {"method": name}) for name in selectors.METHODS},
    "sampler": {name: (samplers.Sampler, {"method": name}) for name in samplers.METHODS},
    "model": {
        "logit": (Logit, {}),
        "weighted-logit": (Logit, {"balanced": True}),
        "random-forest": (Forest, {}),
        "xgboost": (XgBoost, {}),
        "lightgbm": (LightGbm, {}),
        "catboost": (CatBoost, {}),
        "network": (Network, {}),
    },
}
MAY_BE_ZERO = ("pca", "mca", "autoencoder", "lstm_units", "l2", "weight_decay", "alpha", "beta", "gamma", "seed")


def make_step(kind: str, spec: dict[str, Any], seed: int = 0) -> Any:
    """An unfitted step from its name and parameters, or None for `none`."""
    given = dict(spec)
    name = given.pop("name")
    if name == "none" and kind != "model":
        return None
    if name not in STEPS[kind]:
        raise PipelineError(f"there is no {kind} named {name!r}. Choose from: {', '.join(STEPS[kind])}")
    step, preset = STEPS[kind][name]
    parameters = signature(step).parameters
    for key, value in given.items():
        if key not in parameters:
            raise PipelineError(f"{kind} {name} has no parameter {key!r}. It has: {', '.join(parameters)}")
        try:
            given[key] = TypeAdapter(parameters[key].annotation).validate_python(value)
        except ValidationError as error:
            raise PipelineError(f"{kind} {name}, {key} = {value!r}: {error.errors()[0]['msg']}") from error
        if type(given[key]) in (int, float) and (given[key] < 0 or (given[key] == 0 and key not in MAY_BE_ZERO)):
            raise PipelineError(f"{kind} {name}, {key} = {value!r}: it must be above 0")
    return step(**({"seed": seed} if "seed" in parameters else {}) | preset | given)
