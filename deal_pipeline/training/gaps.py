"""Hides from training the gaps that show which firms were later bought.

An imputer is not enough: a tree can single out the rows that hold the median, and a recipe may have no imputer.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from deal_pipeline.learning.imputers import MIN_FILLED_SHARE


def with_gaps_hidden(features: pd.DataFrame, telling: Collection[str], sizes: pd.Series, seed: int) -> pd.DataFrame:
    """Training rows, in which each gap in a `telling` column has the value of the year's next firm in size.

    A year in which such a column is mostly empty has too few values to lend, and loses them all.
    """
    names = [name for name in features if name in telling]
    # Firms of equal size stand in random order.
    order = sizes.sample(frac=1, random_state=seed).sort_values(kind="stable").index
    values = features.loc[order, names]
    year = features.year[order]
    filled = values.groupby(year).ffill().groupby(year).bfill()
    is_sparse = values.notna().groupby(year).transform("mean") < MIN_FILLED_SHARE
    return features.assign(**filled.mask(is_sparse, np.nan))
