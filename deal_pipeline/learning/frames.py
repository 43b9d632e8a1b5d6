"""What the steps share: the kinds of column, and turning a frame into a matrix.

A column is a category if it is not numeric, a flag if it holds only 0 and 1, and a step of a sequence if
its name is like `signal@-3`. Any other is a number.

The encoders are our own for speed. On 7,400 real deals with 9 categories, scikit-learn's ColumnTransformer adds
29 ms to a fit of 90 ms, and encodes 3 times (one-hot) to 8 times (codes) more slowly, which sampled SHAP values feel.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
SEQUENCE_MARK = "@"
MISSING = "(missing)"
MAX_LEVELS = 60
# A scaler is fitted on at most this many rows, spread evenly.
SCALER_ROWS = 10_000
MAX_STANDARD_DEVIATIONS = 10


def is_numeric(dtype: Any) -> bool:
    """Whether a column of this type holds floats, integers or booleans."""
    return dtype.kind in "fiub"


def sequence_of(names: Iterable[str]) -> list[str]:
    """Those of the columns that are steps of a sequence."""
    return [name for name in names if SEQUENCE_MARK in name]


@dataclass(frozen=True)
class Kinds:
    """A frame's columns, by kind."""

    numbers: list[str]
    flags: list[str]
    categories: list[str]
    sequence: list[str]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Kinds:
        sequence = sequence_of(frame)
        numeric = [name for name, dtype in frame.dtypes.items() if is_numeric(dtype) and name not in sequence]
        values = matrix(frame, numeric)
        is_flag = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
        flags = [name for name, flag in zip(numeric, is_flag, strict=True) if flag]
        categories = [name for name in frame if name not in numeric and name not in sequence]
        numbers = [name for name in numeric if name not in flags]
        return cls(numbers, flags, categories, sequence)


def matrix(frame: pd.DataFrame, columns: list[str]) -> Array:
    """A copy of the columns in single precision, in which an infinite value is missing."""
    values: Array = frame[columns].to_numpy(dtype=np.float32, copy=True)
    values[np.isinf(values)] = np.nan
    return values


class Scaler:
    """Standardises after clipping the outer hundredths, since financial ratios have wild tails."""

    def __init__(self, values: Array) -> None:
        sample = values[:: len(values) // SCALER_ROWS + 1]
        sample = np.where(np.isnan(sample).all(axis=0), np.float32(0), sample)
        low, high = np.nanquantile(sample, [0.01, 0.99], axis=0).reshape(2, -1).astype(np.float32)
        # A rare flag would be clipped to a constant.
        self.low = np.where(low < high, low, -np.inf)
        self.high = np.where(low < high, high, np.inf)
        clipped = sample.clip(self.low, self.high)
        self.mean = np.nanmean(clipped, axis=0)
        spread = np.nanstd(clipped, axis=0, dtype=float).astype(np.float32)
        # A constant column is scaled to 0.
        self.spread = np.where(spread > 1e-9, spread, np.inf)

    def scale(self, values: Array) -> Array:
        scaled: Array = (values.clip(self.low, self.high) - self.mean) / self.spread
        return scaled.clip(-MAX_STANDARD_DEVIATIONS, MAX_STANDARD_DEVIATIONS).astype(np.float32)

    def unscale(self, values: Array) -> Array:
        restored: Array = values * np.nan_to_num(self.spread, posinf=0) + self.mean
        return restored


class Levels:
    """A category's common levels. A rare or unseen level has code -1."""

    def __init__(self, values: pd.Series, min_rows: int = 10) -> None:
        codes, names = self._distinct(values)
        counts = pd.Series(np.bincount(codes, minlength=len(names))).groupby(names).sum()
        self.levels = pd.Index(counts[counts >= min_rows].nlargest(MAX_LEVELS).index)

    @staticmethod
    def _distinct(values: pd.Series) -> tuple[Array, pd.Index]:
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        return codes, distinct.astype("str").fillna(MISSING)

    def codes(self, values: pd.Series) -> Array:
        codes, names = self._distinct(values)
        return np.asarray(self.levels.get_indexer(names)[codes])

    def indicators(self, values: pd.Series) -> Array:
        """One column a level, with a 1 in the rows that have it."""
        indicators: Array = self.codes(values)[:, None] == np.arange(len(self.levels))
        return indicators.astype(np.float32)


def _levels_by_category(frame: pd.DataFrame) -> dict[str, Levels]:
    return {name: Levels(frame[name]) for name, dtype in frame.dtypes.items() if not is_numeric(dtype)}


class Encoder:
    """Scaled numbers and one-hot categories. A missing value that no imputer filled takes the training mean."""

    def __init__(self, frame: pd.DataFrame, squared: Sequence[str] = ()) -> None:
        self.levels = _levels_by_category(frame)
        self.numeric = [name for name in frame if name not in self.levels]
        self.scaler = Scaler(matrix(frame, self.numeric))
        self.squared = [place for place, name in enumerate(self.numeric) if name in squared]
        # The column that each encoded one came from.
        self.owners = self.numeric + [self.numeric[place] for place in self.squared]
        self.owners += [name for name, levels in self.levels.items() for _ in levels.levels]

    @property
    def names(self) -> list[str]:
        """The encoded columns' names, such as `size`, `size^2` and `industry=Banks`."""
        squares = [f"{self.numeric[place]}^2" for place in self.squared]
        indicators = [f"{name}={level}" for name, levels in self.levels.items() for level in levels.levels]
        return self.numeric + squares + indicators

    def encode(self, frame: pd.DataFrame) -> Array:
        numbers = np.nan_to_num(self.scaler.scale(matrix(frame, self.numeric)), copy=False)
        indicators = (levels.indicators(frame[name]) for name, levels in self.levels.items())
        return np.hstack([numbers, numbers[:, self.squared] ** 2, *indicators])

    def by_owner(self, values: Array) -> pd.DataFrame:
        """Sums values that belong to encoded columns back into the original ones."""
        names = [*self.numeric, *self.levels]
        return pd.DataFrame(values @ (np.array(self.owners)[:, None] == np.array(names)), columns=names)


class TreeEncoder:
    """Numbers as they are, and categories as codes; missing values and rare levels are NaN."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.levels = _levels_by_category(frame)
        self.numeric = [name for name in frame if name not in self.levels]
        self.names = [*self.numeric, *self.levels]
        self.category_places = list(range(len(self.numeric), len(self.names)))

    def encode(self, frame: pd.DataFrame) -> Array:
        codes = [levels.codes(frame[name]) for name, levels in self.levels.items()]
        columns = [np.where(code < 0, np.nan, code).astype(np.float32) for code in codes]
        return np.column_stack([matrix(frame, self.numeric), *columns])


def pooled_sequence(frame: pd.DataFrame, columns: list[str], step: int) -> Array:
    """Means of `step` columns, counted back from the last: an LSTM learns short sequences much faster."""
    values = np.nan_to_num(matrix(frame, columns))
    starts = np.unique(np.arange(len(columns) - step, -step, -step).clip(0))
    pooled: Array = np.add.reduceat(values, starts, axis=1) / np.diff([*starts, len(columns)])
    return pooled.astype(np.float32)
