"""Nearest-neighbour imputation with the values of scikit-learn's KNNImputer, in a fraction of its time."""

import math

import numpy as np

from deal_pipeline.learning.frames import Array

BLOCK_ROWS = 192
# Donors are searched in pools of this many.
POOL = 16
# A row's missing values are first filled from this many times k of its nearest donors, which nearly always suffice.
SHORTLIST = 6


def fill_from_neighbours(rows: Array, donors: Array, k: int) -> Array:
    """The rows, with each missing value as the mean of the k nearest donors that have it, by NaN-aware distance."""
    filled = rows.copy()
    means = np.nanmean(donors, axis=0)
    # Empty donors pad the count to a whole number of pools.
    pools = max(SHORTLIST * k, math.ceil(len(donors) / POOL))
    padding = np.full((POOL * pools - len(donors), donors.shape[1]), np.nan, np.float32)
    columns = np.ascontiguousarray(np.vstack([donors, padding]).T)
    has = (~np.isnan(columns)).astype(np.float32)
    values = np.nan_to_num(columns)
    barred = np.where(has, np.float32(0), np.float32(np.inf))
    # (a - b)^2 summed over shared columns is one product: [a^2, a, has a] . [has b, -2b, b^2].
    # The last, tiny term makes a pair with no shared column infinitely far, not 0 / 0.
    terms = np.vstack([has, -2 * values, values**2, np.full_like(has[:1], 1e-20)])
    is_missing = np.isnan(rows)
    # Rows that lack the same columns go together, so that a block has few patterns.
    incomplete = np.flatnonzero(is_missing.any(axis=1))
    incomplete = incomplete[np.lexsort(is_missing[incomplete].T)]
    for start in range(0, len(incomplete), BLOCK_ROWS):
        block = incomplete[start : start + BLOCK_ROWS]
        distances = _distances(rows[block], terms, has)
        nearest, reach = _nearest(distances, SHORTLIST * k)
        row, column = np.nonzero(is_missing[block])
        estimates, found = _mean_of_first(columns[column[:, None], nearest[row]], reach[row], k)
        # Where the shortlist has too few donors with the column, all donors that have it are searched.
        short = np.flatnonzero(found < k)
        for cells in np.array_split(short, len(short) // BLOCK_ROWS + 1):
            nearest, reach = _nearest(distances[row[cells]] + barred[column[cells]], k)
            estimates[cells], found[cells] = _mean_of_first(columns[column[cells, None], nearest], reach, k)
        filled[block[row], column] = np.where(found > 0, estimates, means[column])
    return filled


def _distances(rows: Array, terms: Array, donors_have: Array) -> Array:
    """The mean squared difference over the columns that a row and a donor share."""
    has = ~np.isnan(rows)
    own = np.nan_to_num(rows)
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
    size = len(distances)
    width = distances.shape[1] // POOL
    pools = np.argpartition(distances.reshape(size, POOL, width).min(axis=1), count - 1, axis=1)[:, :count]
    members = (pools[:, :, None] + width * np.arange(POOL)).reshape(size, count * POOL)
    rows = np.arange(size)[:, None]
    pooled = distances.ravel().take(members + rows * distances.shape[1])
    best = np.argpartition(pooled, count - 1, axis=1)[:, :count]
    best = best[rows, pooled[rows, best].argsort(axis=1)]
    return members[rows, best], pooled[rows, best]


def _mean_of_first(values: Array, distances: Array, k: int) -> tuple[Array, Array]:
    """For each row, the mean of its first k values that are filled, and how many there were."""
    usable = ~np.isnan(values) & np.isfinite(distances)
    usable &= usable.cumsum(axis=1) <= k
    found = usable.sum(axis=1)
    return np.where(usable, values, 0).sum(axis=1) / np.maximum(found, 1), found
