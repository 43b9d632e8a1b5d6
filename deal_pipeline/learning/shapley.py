"""SHAP values for any function of a frame."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.frames import Array

ROWS_PER_CALL = 50_000


def sampled_shap(
    predict: Callable[[pd.DataFrame], Array], rows: pd.DataFrame, background: pd.DataFrame
) -> pd.DataFrame:
    """Permutation SHAP values: one row for each of the `rows`, with the base value under BASE.

    It walks from each background row to each row, a column at a time, in one random order and in its reverse.
    The values add up exactly. Unlike with shap's explainer, all rows share the orders, so a row's values do
    not depend on the rows beside it and the model is called on large batches.
    """
    width = rows.shape[1]
    random = np.random.default_rng(0)
    values = np.zeros((len(rows), width))
    both = pd.concat([rows, background], ignore_index=True)
    batches = np.array_split(np.arange(len(rows)), len(rows) * width // ROWS_PER_CALL + 1)
    for start in range(len(rows), len(both)):
        # The step of the walk at which each column switches to the row's own value.
        turns = random.permutation(width)
        for turn in (turns, width - 1 - turns):
            switched = np.arange(width + 1)[:, None] > turn
            for batch in batches:
                sources = np.where(switched, batch[:, None, None], start).reshape(-1, width)
                path = pd.DataFrame({name: both[name].array.take(sources[:, place]) for place, name in enumerate(both)})
                along_path = predict(path).reshape(len(batch), -1)
                values[batch] += np.diff(along_path, axis=1)[:, turn]
    explained = pd.DataFrame(values / (2 * len(background)), columns=rows.columns)
    return explained.assign(**{BASE: predict(background).mean()})
