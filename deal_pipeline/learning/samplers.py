"""Balances the classes of training rows, with imbalanced-learn."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.class_weight import compute_sample_weight

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.estimator import SupervisedStep, has_names
from deal_pipeline.learning.frames import Array, Kinds, Scaler, matrix

COPYING = ("random-under", "random-over")
SYNTHESISING = ("rose", "smote", "borderline-smote", "adasyn")
# Neighbours are sought within interleaved blocks of at most this many rows, so time grows in step with rows.
BLOCK_ROWS = 20_000
MIN_RARE_ROWS_IN_BLOCK = 100
METHODS = (*COPYING, *SYNTHESISING, "class-weights")


class BaseSampler(SupervisedStep):
    """What every sampler offers.

    After resampling, `sources_` gives each row's real (or nearest real) row, `weights_` its weight, and `note_` what
    was changed for want of rare rows.
    """

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Array]:
        """The rows to train on, and their labels."""
        frame, events = self._training_rows(X, y)
        self.note_ = ""
        self.sources_ = np.arange(len(events))
        rows = self._resample(frame, events).reset_index(drop=True)
        events = events[self.sources_]
        self.weights_ = self._weights(events)
        return rows if has_names(X) else rows.to_numpy(), self.classes_[events]

    def _resample(self, X: pd.DataFrame, y: Array) -> pd.DataFrame:
        """The rows to train on. It sets `sources_` if they are not the given ones."""
        raise NotImplementedError

    def _weights(self, y: Array) -> Array:
        return np.ones(len(y))


class Sampler(BaseSampler):
    """One of imbalanced-learn's methods, or class weights.

    With `real_values`, new rows keep their order in each column and take the values of their nearest real rows.
    Otherwise trees learn to spot values that no real row has, and little else.
    """

    def __init__(self, method: str = "smote", k: int = 5, real_values: bool = True, seed: int = 0) -> None:
        self.method = method
        self.k = k
        self.real_values = real_values
        self.seed = seed

    def _resample(self, X: pd.DataFrame, y: Array) -> pd.DataFrame:
        rare_class = int(y.mean() < 0.5)
        rare = np.flatnonzero(y == rare_class)
        if len(rare) < 2:
            self.note_ = f"{self.method} was skipped: the rare class has {len(rare)} rows"
        elif self.method in COPYING:
            places, _ = self._sampler(self.method).fit_resample(self.sources_[:, None], y)
            self.sources_ = places[:, 0]
            return X.iloc[self.sources_]
        elif self.method in SYNTHESISING and 2 * len(rare) < len(y):
            return self._with_synthetic_rows(X, y, rare)
        return X

    def _weights(self, y: Array) -> Array:
        return np.asarray(compute_sample_weight("balanced" if self.method == "class-weights" else None, y))

    def _sampler(self, method: str, k: int = 0, rows: int = 0) -> Any:
        from imblearn import over_sampling, under_sampling

        samplers: dict[str, Any] = {
            "random-under": under_sampling.RandomUnderSampler(),
            "random-over": over_sampling.RandomOverSampler(),
            "rose": over_sampling.RandomOverSampler(shrinkage=1),
            "smote": over_sampling.SMOTE(k_neighbors=k),
            "borderline-smote": over_sampling.BorderlineSMOTE(k_neighbors=k, m_neighbors=min(10, rows - 1)),
            "adasyn": over_sampling.ADASYN(n_neighbors=k),
        }
        return samplers[method].set_params(random_state=self.seed)

    def _with_synthetic_rows(self, X: pd.DataFrame, y: Array, rare: Array) -> pd.DataFrame:
        kinds = Kinds.of(X)
        numeric = kinds.numbers + kinds.flags + kinds.sequence
        values = matrix(X, numeric)
        if not numeric:
            self.note_ = f"{self.method} was skipped: there is no numeric column"
            return X
        if np.isnan(values).any():
            raise PipelineError(
                f"the {self.method} sampler cannot work with missing values: give the recipe an imputer"
            )
        scaler = Scaler(values)
        scaled = scaler.scale(values)
        by_class = np.argsort(y, kind="stable")
        blocks = min(len(y) // BLOCK_ROWS, len(rare) // MIN_RARE_ROWS_IN_BLOCK) + 1
        parts = []
        sources = [self.sources_]
        for first in range(blocks):
            block = np.sort(by_class[first::blocks])
            own = np.intersect1d(block, rare)
            parts.append(self._synthesise(scaled[block], y[block], min(self.k, len(own) - 1)))
            sources.append(own[pairwise_distances_argmin(parts[-1], scaled[own])])
        self.sources_ = np.concatenate(sources)
        # Flags and categories come whole from the nearest real row: halfway between two is neither.
        smooth = np.flatnonzero(~np.isin(numeric, kinds.flags))
        values = values[self.sources_]
        made = scaler.unscale(np.concatenate(parts))[:, smooth]
        if self.real_values:
            np.put_along_axis(made, made.argsort(axis=0), np.sort(values[len(y) :, smooth], axis=0), axis=0)
        values[len(y) :, smooth] = made
        categories = X[kinds.categories].iloc[self.sources_].reset_index(drop=True)
        return pd.concat([pd.DataFrame(values, columns=numeric), categories], axis=1)[X.columns]

    def _synthesise(self, scaled: Array, y: Array, k: int) -> Array:
        """The new rows that balance a block."""
        if k < self.k and self.method != "rose":
            self.note_ = f"{self.method} used {k} neighbours: the rare class has {k + 1} rows"
        try:
            made: Array = self._sampler(self.method, k, len(y)).fit_resample(scaled, y)[0][len(y) :]
        except RuntimeError, ValueError:
            # ADASYN raises where no rare row has a common neighbour, or its shares round to nothing.
            if self.method != "adasyn":
                raise
            made = scaled[:0]
        if not len(made):
            self.note_ = f"{self.method} found no rare row near the border, so plain SMOTE was used"
            made = self._sampler("smote", k).fit_resample(scaled, y)[0][len(y) :]
        return made.astype(np.float32)
