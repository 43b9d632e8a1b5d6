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
# Beyond this, a probability is as good as 0 or 1.
CERTAIN_LOG_ODDS = 30


@dataclass(frozen=True)
class Blend:
    """A weighted sum of recipes' log-odds, by the recipes' names."""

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
    periods, period_of_row = np.unique(period, return_inverse=True)
    base_log_odds = logit(truth.mean())

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        weights = parameters[:count]
        intercepts = parameters[count:]
        log_odds = centred @ weights + base_log_odds + intercepts[period_of_row]
        log_loss = weight @ (np.logaddexp(0, log_odds) - truth * log_odds)
        uneven = weights - weights.mean()
        excess = weights.sum() - 1
        penalty = PULL_TO_EVEN * uneven @ uneven + PULL_TO_UNIT_SUM * excess**2 + intercepts @ intercepts
        residual = weight * (expit(log_odds) - truth)
        by_weights = centred.T @ residual + PULL_TO_EVEN * uneven + PULL_TO_UNIT_SUM * excess
        by_intercepts = np.bincount(period_of_row, residual) + intercepts
        return log_loss + penalty / 2, np.concatenate([by_weights, by_intercepts])

    start = np.concatenate([np.full(count, 1 / count), np.zeros(len(periods))])
    bounds = [(0, None)] * count + [(None, None)] * len(periods)
    fitted = minimize(loss_and_gradient, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return dict(zip(scores, map(float, fitted[:count]), strict=True))


def at_base_rate(weights: dict[str, float], recent: pd.DataFrame, weight: Array, base_rate: float) -> Blend:
    """The blend whose mean forecast over recent rows is the base rate."""
    log_odds = Blend(weights, 0).log_odds(recent)

    def excess(intercept: float) -> float:
        return float(np.average(expit(log_odds + intercept), weights=weight) - base_rate)

    bound = float(np.abs(log_odds).max()) + CERTAIN_LOG_ODDS
    return Blend(weights, float(brentq(excess, -bound, bound)))
