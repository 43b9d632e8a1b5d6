"""Nearest-neighbour imputation with the values of scikit-learn's KNNImputer, in a fraction of its time."""

import numpy as np

from deal_pipeline.learning.frames import Array

BLOCK_ROWS = 128
POOL = 32
FAR = np.float32(np.inf)


def fill_from_neighbours(rows: Array, donors: Array, k: int) -> Array:
    """Each gap takes the mean of the k nearest donors that have the column, by NaN-aware Euclidean distance."""
    filled, means = rows.copy(), np.nanmean(donors, axis=0)
    width = max(k, -(-len(donors) // POOL))
    donors = np.vstack([donors, np.full((POOL * width - len(donors), donors.shape[1]), np.nan, np.float32)])
    has, values = (~np.isnan(donors)).T.astype(np.float32), np.nan_to_num(donors).T.copy()
    barred = np.where(has, np.float32(0), FAR)
    # (a - b)^2 summed over shared columns is one product: [a^2, a, has a] . [has b, -2b, b^2]
    terms = np.vstack([has, -2 * values, values**2])
    gaps = np.isnan(rows)
    # Rows with the same gaps go together, so a block has few patterns and few columns to fill.
    needy = np.flatnonzero(gaps.any(axis=1))
    patterns, pattern_of = np.unique(gaps[needy], axis=0, return_inverse=True)
    order = np.argsort(pattern_of, kind="stable")
    for start in range(0, len(needy), BLOCK_ROWS):
        places = order[start : start + BLOCK_ROWS]
        block, own = needy[places], np.nan_to_num(rows[needy[places]])
        distances = np.hstack([own**2, own, ~gaps[block]]) @ terms
        kinds, firsts = np.unique(pattern_of[places], return_index=True)
        shared = (~patterns[kinds]).astype(np.float32) @ has
        for count, part in zip(shared, np.split(distances, firsts[1:]), strict=True):
            part /= np.maximum(count, 1)
            part[:, count == 0] = FAR
        for column in np.flatnonzero(gaps[block].any(axis=0)):
            lacking = np.flatnonzero(gaps[block, column])
            candidates = distances[lacking]
            candidates += barred[column]
            filled[block[lacking], column] = _mean_of_nearest(candidates, values[column], k, means[column])
    return filled


def _mean_of_nearest(distances: Array, values: Array, k: int, fallback: float) -> Array:
    """The k nearest lie in the k pools with the least minima, which spares a partition of every distance."""
    count, width = len(distances), distances.shape[1] // POOL
    pools = np.argpartition(distances.reshape(count, POOL, width).min(axis=1), k - 1, axis=1)[:, :k]
    members = (pools[:, :, None] + width * np.arange(POOL)).reshape(count, -1)
    rows = np.arange(count)[:, None]
    nearest = members[rows, np.argpartition(distances[rows, members], k - 1, axis=1)[:, :k]]
    usable = np.isfinite(distances[rows, nearest])
    found = usable.sum(axis=1)
    return np.where(found > 0, (values[nearest] * usable).sum(axis=1) / np.maximum(found, 1), fallback)
