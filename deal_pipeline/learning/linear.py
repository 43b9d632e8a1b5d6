"""The logit."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from deal_pipeline.learning.classifier import BASE, Classifier
from deal_pipeline.learning.frames import Array, Encoder


class Logit(Classifier):
    """Ridge logistic regression on standardised columns. A smaller `c` shrinks more.

    A column named in `curved` also enters squared, so that both its ends can differ from its middle.
    """

    search_space: ClassVar[dict[str, Any]] = {"c": (1e-3, 10.0)}

    def __init__(self, c: float = 1, balanced: bool = False, curved: Sequence[str] = ()) -> None:
        self.c, self.balanced, self.curved = c, balanced, curved

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        from sklearn.linear_model import LogisticRegression

        self.encoder_ = Encoder(X, self.curved)
        encoded = self.encoder_.encode(X).astype(float)
        class_weight = "balanced" if self.balanced else None
        model = LogisticRegression(C=self.c, class_weight=class_weight, solver="newton-cholesky", tol=1e-5)
        model.fit(encoded, y, weight)
        self.coef_: Array = model.coef_[0]
        self.intercept_, self.means_ = float(model.intercept_[0]), encoded.mean(axis=0)

    def decision_function(self, X: pd.DataFrame) -> Array:
        return np.asarray(self.encoder_.encode(X) @ self.coef_ + self.intercept_)

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        values = self.encoder_.by_owner((self.encoder_.encode(X) - self.means_) * self.coef_)
        return values.assign(**{BASE: self.means_ @ self.coef_ + self.intercept_})
