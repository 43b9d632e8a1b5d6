"""Imputers. Each is fitted on training rows, and fills any later row on its own."""

from typing import Any, Self

import numpy as np
import pandas as pd

from deal_pipeline.learning.estimator import Transformer
from deal_pipeline.learning.frames import MISSING, Array, Kinds, Scaler, matrix
from deal_pipeline.learning.neighbours import fill_from_neighbours
from deal_pipeline.learning.workers import in_torch_worker, one_blas_thread

MIN_FILLED_SHARE = 0.3
# With `groups`, a column of this name gives each row's period, and is used one-hot beside each group.
PERIOD = "(period)"
Groups = list[list[str]] | None


class Imputer(Transformer):
    """Drops sparse columns (`dropped_`), fills numbers and flags, and makes a missing category a level of its own."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._frame(X, is_training=True)
        shares = X.drop(columns=PERIOD, errors="ignore").notna().mean()
        self.dropped_ = list(shares.index[shares < MIN_FILLED_SHARE])
        self.columns_ = list(shares.index[shares >= MIN_FILLED_SHARE])
        self.kinds_ = Kinds.of(X[self.columns_])
        self.numeric_ = self.kinds_.numbers + self.kinds_.flags
        self._fit_numbers(matrix(X, self.numeric_), X)
        return self

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        values = matrix(X, self.numeric_)
        values = np.where(np.isnan(values), self._estimates(values, X), values).astype(np.float32)
        first_flag = len(self.kinds_.numbers)
        values[:, first_flag:] = values[:, first_flag:] > 0.5
        parts = [
            pd.DataFrame(values, X.index, self.numeric_),
            X[self.kinds_.categories].astype("str").fillna(MISSING),
            X[self.kinds_.sequence].fillna(0),
        ]
        return pd.concat(parts, axis=1)[self.columns_]

    def _fit_numbers(self, values: Array, X: pd.DataFrame) -> None:
        raise NotImplementedError

    def _estimates(self, values: Array, X: pd.DataFrame) -> Array:
        """An estimate for each of the values. Only those of the missing ones are used."""
        raise NotImplementedError


class Constant(Imputer):
    """Fills each column with its mean or median."""

    def __init__(self, statistic: str = "median") -> None:
        self.statistic = statistic

    def _fit_numbers(self, values: Array, X: pd.DataFrame) -> None:
        self.fills_: Array = pd.DataFrame(values).agg(self.statistic).to_numpy()

    def _estimates(self, values: Array, X: pd.DataFrame) -> Array:
        return self.fills_


class Learned(Imputer):
    """Learns from the other columns, on a common scale; with `groups`, only from those of the same group."""

    groups: Groups

    def _fit_numbers(self, values: Array, X: pd.DataFrame) -> None:
        self.scaler_ = Scaler(values)
        self.periods_ = np.unique(X[PERIOD]) if PERIOD in X else np.array([])
        grouped = [np.flatnonzero(np.isin(self.numeric_, group)) for group in self.groups or []]
        rest = np.setdiff1d(np.arange(len(self.numeric_)), [place for group in grouped for place in group])
        self.places_ = [places for places in (*grouped, rest) if len(places)]
        self.states_ = [self._learn(block) for block in self._blocks(values, X)]

    def _blocks(self, values: Array, X: pd.DataFrame) -> list[Array]:
        """For each group, its scaled columns beside the one-hot period."""
        scaled = self.scaler_.scale(values)
        period = X[PERIOD].to_numpy() if PERIOD in X else np.zeros(len(X))
        indicators = period[:, None] == self.periods_
        return [np.hstack([scaled[:, places], indicators]) for places in self.places_]

    def _estimates(self, values: Array, X: pd.DataFrame) -> Array:
        estimates = np.zeros_like(values)
        for places, state, block in zip(self.places_, self.states_, self._blocks(values, X), strict=True):
            estimates[:, places] = self._fill(block, state)[:, : len(places)]
        return self.scaler_.unscale(estimates)

    def _learn(self, block: Array) -> Any:
        raise NotImplementedError

    def _fill(self, block: Array, state: Any) -> Array:
        raise NotImplementedError


class Knn(Learned):
    """Past `max_donors` rows, donors are spread evenly over training, so time grows in step with rows."""

    def __init__(self, k: int = 5, max_donors: int = 20_000, groups: Groups = None) -> None:
        self.k = k
        self.max_donors = max_donors
        self.groups = groups

    def _learn(self, block: Array) -> Array:
        count = min(len(block), self.max_donors)
        donors = np.linspace(0, len(block) - 1, count).round().astype(int)
        return block.take(donors, axis=0)

    def _fill(self, block: Array, state: Array) -> Array:
        # Rounding decides between donors that are equally near, and it varies with the number of threads.
        with one_blas_thread():
            return fill_from_neighbours(block, state, self.k)


class Mice(Learned):
    """Chained equations with LightGBM. A column that was complete in training takes its mean."""

    def __init__(self, rounds: int = 2, trees: int = 30, groups: Groups = None, seed: int = 0) -> None:
        self.rounds = rounds
        self.trees = trees
        self.groups = groups
        self.seed = seed

    def _learn(self, block: Array) -> list[tuple[int, Any]]:
        import lightgbm

        options = {"learning_rate": 0.2, "num_leaves": 15, "max_bin": 63, "seed": self.seed}
        options |= {"num_threads": 1, "verbose": -1, "force_col_wise": True}
        if block.shape[1] < 2:
            return []
        is_missing = np.isnan(block)
        current = np.nan_to_num(block)
        incomplete = np.flatnonzero(is_missing.any(axis=0)).tolist()
        chain = []
        for column in incomplete * self.rounds:
            others = np.delete(current, column, axis=1)
            lacking = is_missing[:, column]
            model = lightgbm.train(options, lightgbm.Dataset(others[~lacking], block[~lacking, column]), self.trees)
            current[lacking, column] = model.predict(others[lacking], num_threads=1)
            chain.append((column, model))
        return chain

    def _fill(self, block: Array, state: list[tuple[int, Any]]) -> Array:
        is_missing = np.isnan(block)
        current = np.nan_to_num(block)
        for column, model in state:
            lacking = is_missing[:, column]
            if lacking.any():
                others = np.delete(current[lacking], column, axis=1)
                current[lacking, column] = model.predict(others, num_threads=1)
        return current


class Gain(Learned):
    """Generative adversarial imputation (Yoon, Jordon and van der Schaar, 2018)."""

    def __init__(
        self, steps: int = 400, hint_rate: float = 0.9, alpha: float = 10, groups: Groups = None, seed: int = 0
    ) -> None:
        self.steps = steps
        self.hint_rate = hint_rate
        self.alpha = alpha
        self.groups = groups
        self.seed = seed

    def _learn(self, block: Array) -> Any:
        return in_torch_worker("gain.train", block, self.steps, self.hint_rate, self.alpha, self.seed)

    def _fill(self, block: Array, state: Any) -> Array:
        filled: Array = in_torch_worker("gain.generate", block, state)
        return filled
