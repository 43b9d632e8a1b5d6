"""Every step by its name, or by its import path."""

from inspect import Parameter, signature
from typing import Any

from pydantic import TypeAdapter, ValidationError

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning import samplers, selectors
from deal_pipeline.learning.imported import ADAPTERS, EncodingAdapter
from deal_pipeline.learning.imputers import Constant, Gain, Knn, Mice
from deal_pipeline.learning.linear import Logit
from deal_pipeline.learning.network import Network
from deal_pipeline.learning.reducers import Reducer
from deal_pipeline.learning.trees import CatBoost, Forest, LightGbm, XgBoost
from deal_pipeline.plugins import IMPORT_PATH, load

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
# Other names by which settings may give a parameter.
ALIASES = {"curved": "quadratic"}


def make_step(kind: str, spec: dict[str, Any], seed: int = 0) -> Any:
    """An unfitted step from its name, or import path, and its parameters. None for `none`."""
    given = dict(spec)
    name = given.pop("name")
    if name == "none" and kind != "model":
        return None
    if IMPORT_PATH.fullmatch(name):
        return _adapted(kind, spec, seed)
    if name not in STEPS[kind]:
        raise PipelineError(
            f"there is no {kind} named {name!r}. Choose from: {', '.join(STEPS[kind])}; "
            "or give an import path, as package.module:Class"
        )
    step, preset = STEPS[kind][name]
    parameters = signature(step).parameters
    arguments: dict[str, Any] = {"seed": seed} if "seed" in parameters else {}
    arguments |= preset
    for written, value in given.items():
        key = ALIASES.get(written, written)
        if key not in parameters:
            raise PipelineError(f"{kind} {name} has no parameter {written!r}. It has: {', '.join(parameters)}")
        try:
            arguments[key] = _validated(parameters[key], value)
        except PipelineError as error:
            raise PipelineError(f"{kind} {name}, {written} = {value!r}: {error}") from error
    return step(**arguments)


def _validated(parameter: Parameter, value: Any) -> Any:
    """The value as the parameter's type."""
    try:
        value = TypeAdapter(parameter.annotation).validate_python(value)
    except ValidationError as error:
        raise PipelineError(error.errors()[0]["msg"]) from error
    is_number = type(value) in (int, float)
    if is_number and (value < 0 or (value == 0 and parameter.name not in MAY_BE_ZERO)):
        raise PipelineError("it must be above 0")
    return value


def _adapted(kind: str, spec: dict[str, Any], seed: int) -> Any:
    """The estimator that the spec names, in the adapter for its kind of step."""
    adapter = ADAPTERS[kind]
    options = {"raw": spec["raw"]} if "raw" in spec and issubclass(adapter, EncodingAdapter) else {}
    estimator = _imported({key: value for key, value in spec.items() if key not in options}, seed)
    if not any(hasattr(estimator, method) for method in adapter.needs):
        raise PipelineError(f"{spec['name']} cannot be a {kind}: it has no {' or '.join(adapter.needs)}")
    return adapter(estimator, **options)


def _imported(spec: dict[str, Any], seed: int) -> Any:
    """The estimator at an import path. A parameter that is itself a table with such a `name` is an estimator too."""
    path = spec["name"]
    estimator_class = load(path)
    # Checked before it is called, so that a recipe cannot call just any function with arguments of its choice.
    is_estimator = hasattr(estimator_class, "fit") or hasattr(estimator_class, "fit_resample")
    if not isinstance(estimator_class, type) or not is_estimator:
        raise PipelineError(f"{path} is not an estimator's class: one that has the method fit")
    arguments = {key: _argument(value, seed) for key, value in spec.items() if key != "name"}
    try:
        estimator = estimator_class(**arguments)
    except TypeError as error:
        raise PipelineError(f"{path}: {error}") from error
    takes_seed = hasattr(estimator, "random_state") or "random_state" in signature(estimator_class).parameters
    if takes_seed and "random_state" not in arguments:
        return estimator_class(**arguments, random_state=seed)
    return estimator


def _argument(value: Any, seed: int) -> Any:
    is_estimator = isinstance(value, dict) and IMPORT_PATH.fullmatch(str(value.get("name")))
    return _imported(value, seed) if is_estimator else value
