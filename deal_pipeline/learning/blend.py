"""One calibrated probability from several models' log-odds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from deal_pipeline.learning.frames import Array

# How hard weights are pulled to an even split, in units of log-likelihood. A few hundred events cannot
# tell correlated models apart, but they do show whether the blend as a whole is too sure.
PULL_TO_EVEN = 40.0
PULL_TO_UNIT_SUM = 5.0


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]
    intercept: float

    def log_odds(self, scores: pd.DataFrame) -> Array:
        return np.asarray(scores[list(self.weights)].to_numpy() @ list(self.weights.values()) + self.intercept)


def fit_weights(scores: pd.DataFrame, truth: Array, weight: Array, period: Array) -> dict[str, float]:
    """Non-negative weights from out-of-sample scores. Each period has its own intercept, as base rates move."""
    count = scores.shape[1]
    if not 0 < truth.sum() < len(truth):
        return dict.fromkeys(scores, 1 / count)
    centred = (scores - scores.groupby(period).transform("mean")).to_numpy()
    periods, base = np.unique(period, return_inverse=True)[1], logit(truth.mean())

    def cost(parameters: Array) -> tuple[float, Array]:
        weights, offsets = parameters[:count], parameters[count:]
        z = centred @ weights + base + offsets[periods]
        error, uneven, excess = weight * (expit(z) - truth), weights - weights.mean(), weights.sum() - 1
        penalty = PULL_TO_EVEN * uneven @ uneven + PULL_TO_UNIT_SUM * excess**2 + offsets @ offsets
        slopes = centred.T @ error + PULL_TO_EVEN * uneven + PULL_TO_UNIT_SUM * excess
        gradient = np.concatenate([slopes, np.bincount(periods, error) + offsets])
        return weight @ (np.logaddexp(0, z) - truth * z) + penalty / 2, gradient

    start = np.concatenate([np.full(count, 1 / count), np.zeros(periods.max() + 1)])
    bounds = [(0, None)] * count + [(None, None)] * (periods.max() + 1)
    fitted = minimize(cost, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return dict(zip(scores, map(float, fitted[:count]), strict=True))


def at_base_rate(weights: dict[str, float], recent: pd.DataFrame, weight: Array, base_rate: float) -> Blend:
    """The blend whose mean forecast over recent rows is the base rate."""
    log_odds = Blend(weights, 0).log_odds(recent)
    reach = float(np.abs(log_odds).max()) + 30
    shift = brentq(lambda shift: np.average(expit(log_odds + shift), weights=weight) - base_rate, -reach, reach)
    return Blend(weights, float(shift))
