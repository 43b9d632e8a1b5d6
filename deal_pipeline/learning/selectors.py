"""Keeps the columns that say most about the outcome."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import minmax_scale

from deal_pipeline.learning.estimator import SupervisedStep, Transformer
from deal_pipeline.learning.frames import Array, Encoder, Levels, is_numeric
from deal_pipeline.learning.trees import LightGbm


def chi_square(X: pd.DataFrame, y: Array) -> pd.Series:
    """Each column's chi-square statistic, on values scaled to run from 0 to 1."""
    from sklearn.feature_selection import chi2

    encoder = Encoder(X)
    statistics, _ = chi2(minmax_scale(encoder.encode(X)).clip(0), y)
    return encoder.by_owner(np.nan_to_num(statistics)[None]).iloc[0]


def information_gain(X: pd.DataFrame, y: Array) -> pd.Series:
    """Each column's mutual information with the outcome, in nats, with numbers cut into deciles."""

    def bins(column: pd.Series) -> Any:
        if not is_numeric(column.dtype):
            return Levels(column).codes(column)
        return np.ceil(column.rank(pct=True) * 10).fillna(0).astype(int)

    return pd.Series({name: mutual_info_score(y, bins(X[name])) for name in X})


def gbdt_importance(X: pd.DataFrame, y: Array) -> pd.Series:
    """Each column's total gain in boosted trees."""
    model = LightGbm(feature_share=1).fit(X, y)
    return pd.Series(model.booster_.feature_importance("gain"), model.encoder_.names)


METHODS = {"chi-square": chi_square, "information-gain": information_gain, "gbdt": gbdt_importance}


class Selector(Transformer, SupervisedStep):
    """Keeps the `count` columns with the highest `scores_`."""

    def __init__(self, method: str = "chi-square", count: int = 16) -> None:
        self.method = method
        self.count = count

    def fit(self, X: Any, y: Any) -> Self:
        X, events = self._training_rows(X, y)
        self.scores_ = METHODS[self.method](X, events)
        best = self.scores_.nlargest(self.count).index
        # In their own order, or a network would start from other weights and make a selector seem to matter.
        self.columns_ = [name for name in X if name in best]
        return self
