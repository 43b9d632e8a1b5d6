"""The logit."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from sklearn.utils.class_weight import compute_sample_weight

from deal_pipeline.learning.classifier import BASE, Classifier, relative_weights
from deal_pipeline.learning.frames import Array, Encoder

INTERCEPT = "(intercept)"


class Logit(Classifier):
    """Ridge logistic regression on standardised columns. A smaller `c` shrinks more.

    A column named in `quadratic` also enters squared, so that both its ends can differ from its middle.
    """

    search_space: ClassVar[dict[str, Any]] = {"c": (1e-3, 10.0)}

    def __init__(self, c: float = 1, balanced: bool = False, quadratic: Sequence[str] = ()) -> None:
        self.c = c
        self.balanced = balanced
        self.quadratic = quadratic

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        from sklearn.linear_model import LogisticRegression

        self.encoder_ = Encoder(X, self.quadratic)
        encoded = self.encoder_.encode(X).astype(float)
        class_weight = "balanced" if self.balanced else None
        model = LogisticRegression(C=self.c, class_weight=class_weight, solver="newton-cholesky", tol=1e-5)
        model.fit(encoded, y, weight)
        self.coef_: Array = model.coef_[0]
        self.intercept_ = float(model.intercept_[0])
        self.means_ = encoded.mean(axis=0)

    def _log_odds(self, X: pd.DataFrame) -> Array:
        return np.asarray(self.encoder_.encode(X) @ self.coef_ + self.intercept_)

    def _shap_values(self, X: pd.DataFrame) -> pd.DataFrame:
        values = self.encoder_.by_owner((self.encoder_.encode(X) - self.means_) * self.coef_)
        return values.assign(**{BASE: self.means_ @ self.coef_ + self.intercept_})

    def coefficients(self, X: Any, y: Any, sample_weight: Any = None, clusters: Any = None) -> pd.DataFrame:
        """One row a term: its `coefficient`, `std_error`, `z` and `p_value`, given the rows that it was fitted on.

        A number's coefficient is for one standard deviation, which is `scale` in the column's own units.
        Standard errors are robust (Huber and White), and allow for rows that share a value of `clusters`.
        """
        X = self._frame(X)
        events = np.asarray(y) == self.classes_[1]
        weight = relative_weights(sample_weight, len(X))
        if self.balanced:
            # As in scikit-learn's fit, each class gets half of the total weight.
            share = np.average(events, weights=weight)
            weight = weight * compute_sample_weight({False: 0.5 / (1 - share), True: 0.5 / share}, events)
        design = np.column_stack([np.ones(len(X)), self.encoder_.encode(X)])
        coefficient = np.concatenate([[self.intercept_], self.coef_])
        probability = expit(design @ coefficient)
        penalty = np.diag([0.0] + [1 / self.c] * len(self.coef_))
        hessian = (design.T * weight * probability * (1 - probability)) @ design + penalty
        gradients = design * (weight * (events - probability))[:, None]
        if clusters is not None:
            gradients = pd.DataFrame(gradients).groupby(np.asarray(clusters)).sum().to_numpy()
        # The penalty counts as a prior. Without it here, a rare level that never saw an event would look certain.
        inverse = np.linalg.inv(hessian)
        covariance = inverse @ (gradients.T @ gradients + penalty) @ inverse
        std_error = np.sqrt(np.diag(covariance))
        z = coefficient / std_error
        table = pd.DataFrame(
            {"coefficient": coefficient, "std_error": std_error, "z": z, "p_value": 2 * ndtr(-np.abs(z))},
            index=pd.Index([INTERCEPT, *self.encoder_.names], name="term"),
        )
        return table.assign(scale=pd.Series(self.encoder_.scaler.spread, self.encoder_.numeric, dtype=float))
