"""Nearest-neighbour imputation with the values of scikit-learn's KNNImputer, in a fraction of its time."""

import numpy as np

from deal_pipeline.learning.frames import Array

BLOCK_ROWS = 192
POOL = 16
# A row's gaps are first filled from this many times k of its nearest donors, which nearly always suffice.
SHORTLIST = 6


def fill_from_neighbours(rows: Array, donors: Array, k: int) -> Array:
    """Each gap takes the mean of the k nearest donors that have the column, by NaN-aware distance."""
    filled, means = rows.copy(), np.nanmean(donors, axis=0)
    width = max(SHORTLIST * k, -(-len(donors) // POOL))
    donors = np.vstack([donors, np.full((POOL * width - len(donors), donors.shape[1]), np.nan, np.float32)])
    columns = np.ascontiguousarray(donors.T)
    has, values = (~np.isnan(columns)).astype(np.float32), np.nan_to_num(columns)
    barred = np.where(has, np.float32(0), np.float32(np.inf))
    # (a - b)^2 summed over shared columns is one product: [a^2, a, has a] . [has b, -2b, b^2].
    # The last, tiny term makes a pair with no shared column infinitely far, not 0 / 0.
    terms = np.vstack([has, -2 * values, values**2, np.full_like(has[:1], 1e-20)])
    gaps = np.isnan(rows)
    # Rows with the same gaps go together, so that a block has few patterns.
    needy = np.flatnonzero(gaps.any(axis=1))
    needy = needy[np.lexsort(gaps[needy].T)]
    for start in range(0, len(needy), BLOCK_ROWS):
        block = needy[start : start + BLOCK_ROWS]
        distances = _distances(rows[block], terms, has)
        nearest, reach = _nearest(distances, SHORTLIST * k)
        row, column = np.nonzero(gaps[block])
        estimates, found = _mean_of_first(columns[column[:, None], nearest[row]], reach[row], k)
        for lacking in np.array_split(np.flatnonzero(found < k), np.count_nonzero(found < k) // BLOCK_ROWS + 1):
            nearest, reach = _nearest(distances[row[lacking]] + barred[column[lacking]], k)
            estimates[lacking], found[lacking] = _mean_of_first(columns[column[lacking, None], nearest], reach, k)
        filled[block[row], column] = np.where(found > 0, estimates, means[column])
    return filled


def _distances(rows: Array, terms: Array, donors_have: Array) -> Array:
    """The mean squared difference over the columns that a row and a donor share."""
    has, own = ~np.isnan(rows), np.nan_to_num(rows)
    distances: Array = np.hstack([own**2, own, has, np.ones_like(own[:, :1])]) @ terms
    changes = np.flatnonzero((has[1:] != has[:-1]).any(axis=1)) + 1
    shared = has[[0, *changes]].astype(np.float32) @ donors_have
    with np.errstate(divide="ignore"):
        for count, part in zip(shared, np.split(distances, changes), strict=True):
            part /= count
    return distances


def _nearest(distances: Array, count: int) -> tuple[Array, Array]:
    """Each row's nearest donors in order, and their distances.

    They lie in the pools with the least minima, which spares a partition of every distance.
    """
    size, width = len(distances), distances.shape[1] // POOL
    pools = np.argpartition(distances.reshape(size, POOL, width).min(axis=1), count - 1, axis=1)[:, :count]
    members = (pools[:, :, None] + width * np.arange(POOL)).reshape(size, count * POOL)
    rows = np.arange(size)[:, None]
    pooled = distances.ravel().take(members + rows * distances.shape[1])
    best = np.argpartition(pooled, count - 1, axis=1)[:, :count]
    best = best[rows, pooled[rows, best].argsort(axis=1)]
    return members[rows, best], pooled[rows, best]


def _mean_of_first(values: Array, distances: Array, k: int) -> tuple[Array, Array]:
    usable = ~np.isnan(values) & np.isfinite(distances)
    usable &= usable.cumsum(axis=1) <= k
    found = usable.sum(axis=1)
    return np.where(usable, values, 0).sum(axis=1) / np.maximum(found, 1), found
