"""Keeps the columns that say most about the outcome."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import minmax_scale

from deal_pipeline.learning.frames import Array, Encoder, Levels
from deal_pipeline.learning.trees import LightGbm


def chi_square(X: pd.DataFrame, y: Array) -> pd.Series:
    from sklearn.feature_selection import chi2

    encoder = Encoder(X)
    statistics = np.nan_to_num(chi2(minmax_scale(encoder.encode(X)).clip(0), y)[0])
    return encoder.by_owner(statistics[None]).iloc[0]


def information_gain(X: pd.DataFrame, y: Array) -> pd.Series:
    """In nats, with numbers cut into tenths."""

    def bins(column: pd.Series) -> Any:
        if column.dtype.kind not in "fiub":
            return Levels(column).codes(column)
        return np.ceil(column.rank(pct=True) * 10).fillna(0).astype(int)

    return pd.Series({name: mutual_info_score(y, bins(X[name])) for name in X})


def gbdt_importance(X: pd.DataFrame, y: Array) -> pd.Series:
    model = LightGbm(feature_share=1).fit(X, y)
    return pd.Series(model.booster_.feature_importance("gain"), model.encoder_.names)


METHODS = {"chi-square": chi_square, "information-gain": information_gain, "gbdt": gbdt_importance}


class Selector(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, method: str = "chi-square", count: int = 16) -> None:
        self.method, self.count = method, count

    def fit(self, X: pd.DataFrame, y: Array) -> Self:
        self.scores_ = METHODS[self.method](X, y)
        best = self.scores_.nlargest(self.count).index
        # In their own order, or a network would start from other weights and make a selector seem to matter.
        self.selected_ = [name for name in X if name in best]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.selected_]
