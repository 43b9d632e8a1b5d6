"""scikit-learn's conventions for input, for steps that work on frames with named columns."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from deal_pipeline.learning.frames import Array


def has_names(X: Any) -> bool:
    """Whether X is a frame whose columns have names."""
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)


class Step(BaseEstimator):  # type: ignore[misc]
    """Takes a frame, which may hold categories and missing values, or an array of numbers."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, is_training: bool = False) -> pd.DataFrame:
        """X as a frame. Its columns are remembered in training, and must be the same afterwards."""
        if not is_training:
            check_is_fitted(self)
        # scikit-learn keeps no names of a frame that has no columns, as when none of them varies.
        if has_names(X) and (is_training or hasattr(self, "feature_names_in_") or X.columns.empty):
            return validate_data(self, X, reset=is_training, skip_check_array=True)
        values = validate_data(self, X, reset=is_training, ensure_all_finite="allow-nan")
        unnamed = [f"x{place}" for place in range(self.n_features_in_)]
        return pd.DataFrame(values, columns=getattr(self, "feature_names_in_", unnamed))


class SupervisedStep(Step):
    """Learns from an outcome of two classes. The greater label is the event."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _training_rows(self, X: Any, y: Any) -> tuple[pd.DataFrame, Array]:
        """X as a frame, and y as 1 for the event and 0 otherwise. It sets `classes_`."""
        frame = self._frame(X, is_training=True)
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(frame, labels)
        if (kind := type_of_target(labels, input_name="y", raise_unknown=True)) != "binary":
            raise ValueError(f"Only binary classification is supported. The type of the target is {kind}.")
        self.classes_, events = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and both outcomes are needed")
        return frame, events


class Transformer(TransformerMixin, Step):  # type: ignore[misc]
    """Gives a frame for a frame, and an array for an array."""

    # The columns that it gives.
    columns_: list[str]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def transform(self, X: Any) -> Any:
        transformed = self._transform(self._frame(X))
        return transformed if has_names(X) else transformed.to_numpy()

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.columns_]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(self.columns_, dtype=object)
