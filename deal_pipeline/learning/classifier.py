"""What every model offers."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_array

from deal_pipeline.learning.estimator import SupervisedStep
from deal_pipeline.learning.frames import Array

BASE = "(base)"


def relative_weights(sample_weight: Any, rows: int) -> Array:
    """A weight for each row, with a mean of 1, so that a penalty has the same strength however rows are weighted."""
    if sample_weight is None:
        return np.ones(rows)
    weight: Array = check_array(sample_weight, ensure_2d=False, ensure_non_negative=True, input_name="sample_weight")
    if weight.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weight.shape}, and there are {rows} rows")
    if not weight.any():
        raise ValueError("every sample weight is zero")
    return np.asarray(weight / weight.mean())


class Classifier(ClassifierMixin, SupervisedStep):  # type: ignore[misc]
    """A model of the log-odds of an event. A subclass gives `_fit` and `_log_odds`."""

    # What tuning may try: a list of choices, or the ends of a range that is searched on a log scale.
    search_space: ClassVar[dict[str, list[Any] | tuple[float, float]]] = {}

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, events = self._training_rows(X, y)
        weight = relative_weights(sample_weight, len(X))
        if not np.bincount(events, weight).all():
            raise ValueError("only one class has any weight, and both outcomes are needed")
        self._fit(X, events, weight)
        return self

    def decision_function(self, X: Any) -> Array:
        """Each row's log-odds of the event."""
        return self._log_odds(self._frame(X))

    def predict_proba(self, X: Any) -> Array:
        probability = expit(self.decision_function(X))
        return np.column_stack([1 - probability, probability])

    def predict(self, X: Any) -> Array:
        is_event = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_event.astype(int)])

    def contributions(self, X: Any) -> pd.DataFrame | None:
        """Exact SHAP values by column, with the base value under BASE; None if the model has no such method."""
        return self._shap_values(self._frame(X))

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        raise NotImplementedError

    def _log_odds(self, X: pd.DataFrame) -> Array:
        raise NotImplementedError

    def _shap_values(self, X: pd.DataFrame) -> pd.DataFrame | None:
        return None


class BaseRate(Classifier):
    """Stands in for any model where no column varies."""

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        self.log_odds_ = float(logit(np.average(y, weights=weight)))

    def _log_odds(self, X: pd.DataFrame) -> Array:
        return np.full(len(X), self.log_odds_)

    def _shap_values(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({BASE: self._log_odds(X)})
