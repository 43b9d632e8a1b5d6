"""PCA for numbers, MCA for categories and flags, and an LSTM autoencoder for a sequence."""

from typing import Any, Self

import numpy as np
import pandas as pd

from deal_pipeline.learning.estimator import Transformer
from deal_pipeline.learning.frames import Array, Encoder, Kinds, Levels, pooled_sequence
from deal_pipeline.learning.imputers import MIN_FILLED_SHARE
from deal_pipeline.learning.workers import in_torch_worker

MCA_ROWS = 20_000
AUTOENCODER_STEPS = 400


def _count(size: float, shares: Array) -> int:
    """How many components to keep. A size below 1 is the share of variance that they must explain."""
    wanted = size if size >= 1 else np.searchsorted(shares.cumsum(), size - 1e-9) + 1
    return min(len(shares), int(wanted))


class _Pca:
    def __init__(self, frame: pd.DataFrame, size: float) -> None:
        from sklearn.decomposition import PCA

        self.encoder = Encoder(frame)
        self.pca = PCA(svd_solver="covariance_eigh").fit(self.encoder.encode(frame).astype(float))
        self.shares: Array = self.pca.explained_variance_ratio_
        self.count = _count(size, self.shares)

    def project(self, frame: pd.DataFrame) -> Array:
        components: Array = self.pca.transform(self.encoder.encode(frame).astype(float))
        return components[:, : self.count]


class _Mca:
    def __init__(self, frame: pd.DataFrame, size: float) -> None:
        import prince

        frame = frame.iloc[:: len(frame) // MCA_ROWS + 1]
        self.levels = {name: Levels(self._labels(frame[name]), min_rows=1) for name in frame}
        indicators = pd.DataFrame(self._indicators(frame)).rename(columns=str)
        rank = max(1, min(indicators.shape[1] - frame.shape[1], len(frame) - 1))
        mca = prince.MCA(n_components=rank, one_hot=False, engine="scipy").fit(indicators)
        self.shares: Array = np.asarray(mca.percentage_of_variance_) / 100
        # A row lies at the mean of its levels' places. Keeping those spares storing prince's copy of the rows.
        places = mca.transform(pd.DataFrame(np.eye(indicators.shape[1]), columns=indicators.columns))
        self.places: Array = places.to_numpy()[:, : _count(size, self.shares)]

    @staticmethod
    def _labels(values: pd.Series) -> pd.Series:
        # prince takes 1 and 1.0 for different levels.
        return values.astype(float) if values.dtype.kind in "fiub" else values

    def _indicators(self, frame: pd.DataFrame) -> Array:
        # An unseen level counts as the commonest, where prince would give NaN.
        parts = [
            np.eye(len(levels.levels))[levels.codes(self._labels(frame[name])).clip(0)]
            for name, levels in self.levels.items()
        ]
        return np.hstack(parts)

    def project(self, frame: pd.DataFrame) -> Array:
        return np.asarray(self._indicators(frame) @ self.places / len(self.levels))


class _Autoencoder:
    def __init__(self, frame: pd.DataFrame, units: int, step: int, seed: int) -> None:
        self.units = units
        self.step = step
        pooled = pooled_sequence(frame, list(frame), step)
        self.spread = float(pooled.std()) or 1.0
        self.weights = in_torch_worker("autoencoder.train", pooled / self.spread, units, AUTOENCODER_STEPS, seed)

    def project(self, frame: pd.DataFrame) -> Array:
        pooled = pooled_sequence(frame, list(frame), self.step) / self.spread
        embedding: Array = in_torch_worker("autoencoder.embed", pooled, self.units, self.weights)
        return embedding


class Reducer(Transformer):
    """Replaces each kind of column for which it has a size, and passes the others through."""

    def __init__(self, pca: float = 0, mca: float = 0, autoencoder: int = 0, step: int = 5, seed: int = 0) -> None:
        self.pca = pca
        self.mca = mca
        self.autoencoder = autoencoder
        self.step = step
        self.seed = seed

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._frame(X, is_training=True)
        self.dropped_ = list(X.columns[X.notna().mean() < MIN_FILLED_SHARE])
        X = X.drop(columns=self.dropped_)
        kinds = Kinds.of(X)
        numbers = [name for name in kinds.numbers if X[name].nunique() > 1]
        labels = [name for name in kinds.flags + kinds.categories if X[name].nunique() > 1]
        self.parts_: dict[str, tuple[list[str], Any]] = {}
        if self.pca and numbers:
            self.parts_["pca"] = numbers, _Pca(X[numbers], self.pca)
        if self.mca and labels:
            self.parts_["mca"] = labels, _Mca(X[labels], self.mca)
        if self.autoencoder and kinds.sequence:
            autoencoder = _Autoencoder(X[kinds.sequence], self.autoencoder, self.step, self.seed)
            self.parts_["autoencoder"] = kinds.sequence, autoencoder
        replaced = {name for columns, _ in self.parts_.values() for name in columns}
        self.passed_ = [name for name in X if name not in replaced and X[name].nunique(dropna=False) > 1]
        self.shares_ = {name: part.shares for name, (_, part) in self.parts_.items() if name != "autoencoder"}
        self.columns_ = list(self._transform(X.head(1)))
        return self

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        parts = [
            pd.DataFrame(part.project(X[columns]), X.index, dtype=np.float32).add_prefix(f"{name}_")
            for name, (columns, part) in self.parts_.items()
        ]
        return pd.concat([*parts, X[self.passed_]], axis=1)
