"""Two competing ways to end, learned from rows of which some have not ended yet.

An outcome is 1 (the event), 0 (the other end) or NaN (still open after `days`).
"""

import numpy as np

from deal_pipeline.learning.frames import Array


def eventual_rate(days: Array, outcome: Array, weight: Array) -> float:
    """The share that ends in the event, by Aalen and Johansen's estimator.

    Counting only rows that have ended would favour whichever end comes sooner.
    """
    time = np.unique(days, return_inverse=True)[1]
    at_risk = np.bincount(time, weight)[::-1].cumsum()[::-1]
    event, other = (np.bincount(time, weight * (outcome == end)) / at_risk for end in (1, 0))
    open_before = np.concatenate([[1], np.cumprod(1 - event - other)[:-1]])
    return float(open_before @ event / (open_before @ (event + other)))
