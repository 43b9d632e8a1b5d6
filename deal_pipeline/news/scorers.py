"""The sentiment of headlines, from -1 to 1: by the word weights that ship, or by a Hugging Face classifier."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from deal_pipeline.errors import PipelineError
from deal_pipeline.news.terms import terms_of

BATCH_HEADLINES = 50_000
LABEL_SIGNS = {"positive": 1, "pos": 1, "bullish": 1, "negative": -1, "neg": -1, "bearish": -1}
Scores = NDArray[np.float64]


def sentiment_of(headlines: pd.Series, scorer: str | None) -> pd.Series:
    """Each headline's score. `scorer` is a classifier's name or folder, or None for the weights that ship."""
    if headlines.empty:
        return pd.Series(index=headlines.index, dtype=float)
    batches = (headlines.iloc[start : start + BATCH_HEADLINES] for start in range(0, len(headlines), BATCH_HEADLINES))
    scores = [_by_classifier(batch, scorer) if scorer else _by_weights(batch) for batch in batches]
    return pd.Series(np.concatenate(scores).round(4), headlines.index)


@cache
def _weights() -> pa.Table:
    with files(__package__).joinpath("data/weights.csv").open("rb") as file:
        return pyarrow.csv.read_csv(file)


def _by_weights(headlines: pd.Series) -> Scores:
    """The sum of the terms' weights, over the root of their number. Missing for a headline with no Latin word."""
    terms, place = terms_of(headlines)
    weights = _weights()["weight"].take(pc.index_in(terms, _weights()["term"])).fill_null(0).to_numpy()
    totals = np.bincount(place, weights, len(headlines))
    counts = np.bincount(place, minlength=len(headlines))
    return np.asarray(np.tanh(totals / np.sqrt(np.where(counts > 0, counts, np.nan))))


def _by_classifier(headlines: pd.Series, scorer: str) -> Scores:
    """The chance of the positive label, less that of the negative one."""
    from deal_pipeline.learning.workers import in_torch_worker

    chances = in_torch_worker("text.label_chances", headlines.tolist(), scorer)
    signs = [LABEL_SIGNS.get(label.lower(), 0) for label in chances]
    if not {1, -1} <= set(signs):
        raise PipelineError(f"news.scorer needs a positive and a negative label, and {scorer!r} has {sorted(chances)}")
    return np.asarray(chances @ signs)
