"""Adapters that let any scikit-learn or imbalanced-learn style estimator stand in a recipe.

Such estimators take only numbers. So, imputers apart, they get what our logit gets: standardised numbers in which
a missing value is 0, and one-hot categories. With `raw`, they get the frame as it is.
"""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.validation import has_fit_parameter

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.classifier import Classifier
from deal_pipeline.learning.estimator import SupervisedStep, Transformer
from deal_pipeline.learning.frames import Array, Encoder, Kinds, matrix
from deal_pipeline.learning.imputers import Imputer
from deal_pipeline.learning.samplers import BaseSampler

# Log-odds beyond this, a chance of 1 in 22,000, grow only by their logarithm. That keeps the order of the rows,
# and stops a model that says 0 or 1 from giving infinite SHAP values.
MAX_PLAIN_LOG_ODDS = 10


class Adapter:
    """Holds the user's estimator, and after `fit` its fitted clone, `estimator_`."""

    # The estimator must have one of these methods.
    needs: ClassVar[tuple[str, ...]]

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def _name(self) -> str:
        return type(self.estimator).__name__

    def _clone(self) -> Any:
        return clone(self.estimator, safe=False)


class EncodingAdapter(Adapter):
    """Encodes the frame for the estimator, unless it is to be `raw`."""

    def __init__(self, estimator: Any, raw: bool = False) -> None:
        super().__init__(estimator)
        self.raw = raw

    def _fit_inputs(self, X: pd.DataFrame) -> Any:
        """The estimator's inputs for the training rows, which also set the encoding."""
        self.encoder_ = None if self.raw else Encoder(X)
        return self._inputs(X)

    def _inputs(self, X: pd.DataFrame) -> Any:
        # An array, as XGBoost and LightGBM refuse some of the characters that a category's name may hold.
        return self.encoder_.encode(X).astype(float) if self.encoder_ else X.copy()


class ImportedModel(EncodingAdapter, Classifier):
    """A classifier that gives only a margin, as an SVM does, is calibrated on its training rows by Platt's method."""

    needs = ("predict_proba", "decision_function")

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        is_weighted = not np.allclose(weight, 1)
        if is_weighted and not has_fit_parameter(self.estimator, "sample_weight"):
            raise PipelineError(f"{self._name} takes no sample_weight, which half_life_years and class-weights need")
        self.estimator_ = self._clone()
        if not hasattr(self.estimator_, "predict_proba"):
            from sklearn.calibration import CalibratedClassifierCV

            self.estimator_ = CalibratedClassifierCV(self.estimator_, ensemble=False)
        weights = {"sample_weight": weight} if is_weighted else {}
        self.estimator_.fit(self._fit_inputs(X), y, **weights)

    def _log_odds(self, X: pd.DataFrame) -> Array:
        probabilities = np.asarray(self.estimator_.predict_proba(self._inputs(X)), dtype=float)
        if probabilities.shape != (len(X), 2) or not ((probabilities >= 0) & (probabilities <= 1)).all():
            raise PipelineError(f"{self._name}.predict_proba must give two probabilities, from 0 to 1, for each row")
        logs = np.log(probabilities.clip(np.finfo(float).tiny))
        log_odds = logs[:, 1] - logs[:, 0]
        plain = log_odds.clip(-MAX_PLAIN_LOG_ODDS, MAX_PLAIN_LOG_ODDS)
        return np.asarray(plain + np.sign(log_odds) * np.log1p(np.abs(log_odds - plain)))


class ImportedImputer(Adapter, Imputer):
    """The estimator gets the numbers and flags in their own units."""

    needs = ("transform",)

    def _fit_numbers(self, values: Array, X: pd.DataFrame) -> None:
        self.estimator_ = self._clone()
        if self.numeric_:
            self.estimator_.fit(values.astype(float))

    def _estimates(self, values: Array, X: pd.DataFrame) -> Array:
        if not self.numeric_:
            return values
        filled = np.asarray(self.estimator_.transform(values.astype(float)))
        if filled.shape != values.shape or np.isnan(filled).any():
            raise PipelineError(f"{self._name} is no imputer: it must fill each missing value, and keep the columns")
        return filled


class ImportedReducer(EncodingAdapter, Transformer, SupervisedStep):
    """Any transformer. The columns that it gives replace all the others."""

    needs = ("transform",)

    def fit(self, X: Any, y: Any) -> Self:
        X, events = self._training_rows(X, y)
        self.estimator_ = self._clone()
        self.estimator_.fit(self._fit_inputs(X), events)
        self.columns_ = list(self._transform(X.head()))
        return self

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        components = np.asarray(self.estimator_.transform(self._inputs(X)), dtype=np.float32)
        return pd.DataFrame(components, X.index).add_prefix("component_")


class ImportedSelector(EncodingAdapter, Transformer, SupervisedStep):
    """A category is kept whole if the estimator keeps any of its levels."""

    needs = ("get_support",)

    def fit(self, X: Any, y: Any) -> Self:
        X, events = self._training_rows(X, y)
        self.estimator_ = self._clone()
        self.estimator_.fit(self._fit_inputs(X), events)
        offered = np.array(self.encoder_.owners if self.encoder_ else X.columns)
        kept = set(offered[self.estimator_.get_support()])
        self.columns_ = [name for name in X if name in kept]
        return self


class ImportedSampler(Adapter, BaseSampler):
    """A new row takes its flags, its categories and its age from the nearest real row of its class."""

    needs = ("fit_resample",)

    def _resample(self, X: pd.DataFrame, y: Array) -> pd.DataFrame:
        encoder = Encoder(X)
        real = encoder.encode(X)
        self.estimator_ = self._clone()
        made, labels = self.estimator_.fit_resample(real.copy(), y)
        if hasattr(self.estimator_, "sample_indices_"):
            self.sources_ = self.estimator_.sample_indices_
        else:
            self.sources_ = _nearest_real_rows(made, labels, real, y)
        rows = X.iloc[self.sources_]
        count = len(encoder.numeric)
        numbers = made[:, :count]
        # Encoding clips and fills, so a cell that the estimator left alone keeps its real value.
        is_real = numbers == real[self.sources_, :count]
        values = np.where(is_real, matrix(rows, encoder.numeric), encoder.scaler.unscale(numbers))
        flags = Kinds.of(X).flags
        return rows.assign(
            **{name: values[:, place] for place, name in enumerate(encoder.numeric) if name not in flags}
        )


def _nearest_real_rows(made: Array, labels: Array, real: Array, y: Array) -> Array:
    """For each made row, the place of the nearest real row of its class."""
    sources = np.arange(len(made))
    # Over-samplers give the real rows first. Those stand for themselves, even where two are alike.
    first_new = len(real) if np.array_equal(made[: len(real)], real) else 0
    for label in np.unique(labels[first_new:]):
        new = first_new + np.flatnonzero(labels[first_new:] == label)
        candidates = np.flatnonzero(y == label)
        sources[new] = candidates[pairwise_distances_argmin(made[new], real[candidates])]
    return sources


ADAPTERS: dict[str, type[Adapter]] = {
    "imputer": ImportedImputer,
    "reducer": ImportedReducer,
    "selector": ImportedSelector,
    "sampler": ImportedSampler,
    "model": ImportedModel,
}
