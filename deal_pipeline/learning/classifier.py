"""What every model offers."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin

from deal_pipeline.learning.frames import Array

BASE = "(base)"


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    # What tuning may try: a list of choices, or the ends of a range that is searched on a log scale.
    search_space: ClassVar[dict[str, list[Any] | tuple[float, float]]] = {}

    def fit(self, X: pd.DataFrame, y: Array, sample_weight: Array | None = None) -> Self:
        self.classes_ = np.array([0, 1])
        weight = np.ones(len(y)) if sample_weight is None else sample_weight / sample_weight.mean()
        self._fit(X, np.asarray(y, dtype=int), weight)
        return self

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        raise NotImplementedError

    def decision_function(self, X: pd.DataFrame) -> Array:
        """Log-odds of the event."""
        raise NotImplementedError

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame | None:
        """Exact SHAP values by column, with the base value under BASE; None if the model has no such method."""
        return None

    def predict_proba(self, X: pd.DataFrame) -> Array:
        chance = expit(self.decision_function(X))
        return np.column_stack([1 - chance, chance])

    def predict(self, X: pd.DataFrame) -> Array:
        return (self.decision_function(X) > 0).astype(int)


class BaseRate(Classifier):
    """Stands in for any model where no column varies."""

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        self.log_odds_ = float(logit(np.average(y, weights=weight)))

    def decision_function(self, X: pd.DataFrame) -> Array:
        return np.full(len(X), self.log_odds_)

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({BASE: self.decision_function(X)})
