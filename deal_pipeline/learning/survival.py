"""Two competing ways to end, learned from rows of which some have not ended yet.

An outcome is 1 (the event), 0 (the other end) or NaN (still open after `days`).
"""

from typing import Self

import numpy as np
import pandas as pd

from deal_pipeline.learning.frames import Array, Encoder

EDGES = np.array([0, 15, 30, 45, 60, 75, 90, 120, 150, 180, 225, 270, 365, 540, 730])
HORIZON = int(EDGES[-1])


def eventual_rate(days: Array, outcome: Array, weight: Array) -> float:
    """The share that ends in the event, by Aalen and Johansen's estimator.

    Counting only rows that have ended would favour whichever end comes sooner.
    """
    time = np.unique(days, return_inverse=True)[1]
    at_risk = np.bincount(time, weight)[::-1].cumsum()[::-1]
    event, other = (np.bincount(time, weight * (outcome == end)) / at_risk for end in (1, 0))
    open_before = np.concatenate([[1], np.cumprod(1 - event - other)[:-1]])
    return float(open_before @ event / (open_before @ (event + other)))


class CompetingRisks:
    """Two logits, with effects that change over time: whether a row ends in an interval, and if so, how.

    Events are few, so how a row ends is learned from the `risk` column alone.
    """

    def fit(self, X: pd.DataFrame, days: Array, outcome: Array, switched_after: Array, weight: Array) -> Self:
        """`switched_after` is the day on which a row's one time-varying flag turned on, or NaN."""
        from sklearn.linear_model import LogisticRegression

        self.encoder_ = Encoder(X)
        ended = ~np.isnan(outcome)[:, None]
        # An open row counts only in the intervals that it has lived through.
        rows, intervals = np.nonzero(np.where(ended, days[:, None] > EDGES[:-1], days[:, None] >= EDGES[1:]))
        ends = ended[rows, 0] & (days[rows] <= EDGES[intervals + 1])
        switched, weight = switched_after[rows] <= EDGES[intervals], weight[rows] / weight.mean()
        self.ends_, self.by_event_ = (LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-4) for _ in range(2))
        self.ends_.fit(self._design(self.encoder_.encode(X)[rows], intervals, switched), ends, weight)
        self.by_event_.fit(
            self._design(self._risk(X)[rows], intervals, switched)[ends], outcome[rows[ends]], weight[ends]
        )
        return self

    @staticmethod
    def _risk(X: pd.DataFrame) -> Array:
        """Squashed: the riskiest rows end early, and those that last are less extreme than they first looked."""
        return np.asarray(np.tanh(X[["risk"]].fillna(0)), float)

    @staticmethod
    def _design(encoded: Array, intervals: Array, switched: Array) -> Array:
        time = np.log(EDGES[intervals + 1] / 100)[:, None]
        # Scaled up, so that the penalty leaves the baseline hazard nearly free.
        baseline = 5 * np.eye(len(EDGES) - 1)[intervals]
        return np.hstack([baseline, encoded, encoded * time, 2 * switched[:, None]])

    def outlook(self, X: pd.DataFrame, days: Array, switched: Array) -> pd.DataFrame:
        """For rows open after `days`: the event's `chance`, and the day of the other end at three quantiles."""
        count = len(EDGES) - 1
        rows, intervals = np.divmod(np.arange(len(X) * count), count)
        ending, event = (
            model.predict_proba(self._design(inputs[rows], intervals, switched[rows]))[:, 1].reshape(len(X), count)
            for model, inputs in ((self.ends_, self.encoder_.encode(X)), (self.by_event_, self._risk(X)))
        )
        days = np.minimum(days, HORIZON - 1)
        starts = np.maximum(EDGES[:-1], days[:, None])
        stays_rest = (1 - ending) ** ((EDGES[1:] - starts).clip(0) / np.diff(EDGES))
        ends = np.cumprod(stays_rest, axis=1) / stays_rest * (1 - stays_rest)
        by_event, by_other = ends * event, ends * (1 - event)
        outlook = {"chance": by_event.sum(axis=1) / ends.sum(axis=1)}
        shares = by_other / by_other.sum(axis=1, keepdims=True)
        for name, quantile in (("early", 0.1), ("median", 0.5), ("late", 0.9)):
            place = np.arange(len(X)), (shares.cumsum(axis=1) >= quantile).argmax(axis=1)
            unused = (shares.cumsum(axis=1)[place] - quantile) / shares[place]
            outlook[name] = EDGES[place[1] + 1] - unused * (EDGES[place[1] + 1] - starts[place])
        return pd.DataFrame(outlook)
