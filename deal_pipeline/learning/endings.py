"""Models of a row that is still open: which of three ways it will end, and when."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from deal_pipeline.learning.frames import Array, TreeEncoder

# No row stands for more than ten others.
LEAST_CHANCE_OF_BEING_SEEN = 0.1
RANGE = {"early": 0.1, "median": 0.5, "late": 0.9}
# Added before the log is taken, so that a miss of a few days at the very end is no large error.
DAYS_OFFSET = 10
FEWEST_ROWS_FOR_A_RANGE = 30
HOLD_ONE_IN = 4
MOST_TREES = 80
PATIENCE = 10
BOOSTING: dict[str, Any] = {
    "objective": "huber",
    "alpha": 0.3,
    "learning_rate": 0.25,
    "num_leaves": 12,
    "min_data_in_leaf": 60,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def censoring_weights(days_left: Array, days_watched: Array, weight: Array) -> Array:
    """Each row's weight over its chance of having been seen to end; 0 where `days_left` is NaN, as it has not.

    Counting only the rows that have ended would favour whichever ending comes soonest.
    """
    order = np.argsort(days_watched, kind="stable")
    watched_less = np.concatenate([[0], weight[order].cumsum()]) / weight.sum()
    seen = 1 - watched_less[days_watched[order].searchsorted(days_left)]
    raised: Array = weight / seen.clip(LEAST_CHANCE_OF_BEING_SEEN)
    return np.where(np.isnan(days_left), 0, raised)


def chances(log_odds: Array) -> Array:
    """The chance of each ending, from the log-odds of all but the first against the first."""
    return np.asarray(softmax(np.column_stack([np.zeros(len(log_odds)), log_odds]), axis=1))


def fit_with_priors(X: Array, offset: Array, ending: Array, weight: Array, prior: Array, doubt: Array) -> Array:
    """The likeliest weights of a multinomial logit: one row a column of `X`, and one column an ending but the first.

    Each has a normal prior, whose standard deviation is its row's `doubt`. None takes the other sign than its prior's.
    `offset` holds the log-odds that each row of `X` starts from.
    """
    # One row an ending, as NumPy sums across a few long rows much faster than along many short ones.
    happened = np.arange(prior.shape[1] + 1)[:, None] == ending

    def loss(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(prior.shape)
        log_chances = log_softmax(np.vstack([np.zeros(len(X)), offset.T + weights.T @ X.T]), axis=0)
        surprise = (weights - prior) / doubt[:, None]
        errors = weight * (np.exp(log_chances[1:]) - happened[1:])
        value = (surprise**2).sum() / 2 - weight @ (log_chances * happened).sum(axis=0)
        return value, ((errors @ X).T + surprise / doubt[:, None]).ravel()

    bounds = [(0 if mean > 0 else None, 0 if mean < 0 else None) for mean in prior.ravel()]
    return np.asarray(minimize(loss, prior.ravel(), jac=True, bounds=bounds, method="L-BFGS-B").x.reshape(prior.shape))


@dataclass(frozen=True)
class DaysLeft:
    """Boosted trees for the days until a row ends. Its range comes from their errors on rows of the same `age`."""

    encoder: TreeEncoder
    booster: Any
    # One row an age, and one column a quantile.
    errors: pd.DataFrame

    @classmethod
    def fit(cls, X: pd.DataFrame, days_left: Array, weight: Array, case: Array) -> Self:
        """Rows of one `case` share an end. Some cases are held out at first, to stop in time and measure errors."""
        import lightgbm

        encoder = TreeEncoder(X)
        inputs = encoder.encode(X)
        target = np.log(days_left + DAYS_OFFSET)

        def rows(chosen: Array | slice) -> lightgbm.Dataset:
            categories = encoder.category_places
            return lightgbm.Dataset(
                inputs[chosen], target[chosen], weight=weight[chosen], categorical_feature=categories
            )

        is_held = pd.factorize(case)[0] % HOLD_ONE_IN == 0
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        trial = lightgbm.train(BOOSTING, rows(~is_held), MOST_TREES, [rows(is_held)], callbacks=[stop])
        errors = target[is_held] - trial.predict(inputs[is_held], num_threads=1)
        held_weight = weight[is_held]
        by_age = {
            age: np.quantile(errors[places], list(RANGE.values()), weights=held_weight[places], method="inverted_cdf")
            for age, places in X[is_held].groupby("age").indices.items()
            if len(places) >= FEWEST_ROWS_FOR_A_RANGE or age == X.age.min()
        }
        booster = lightgbm.train(BOOSTING, rows(slice(None)), trial.best_iteration)
        return cls(encoder, booster, pd.DataFrame.from_dict(by_age, "index", columns=list(RANGE)))

    def predict(self, X: pd.DataFrame) -> pd.DataFrame:
        """The days left at each quantile of `RANGE`: at least one."""
        centre = self.booster.predict(self.encoder.encode(X), num_threads=1)
        logs = {name: centre + np.interp(X.age, self.errors.index, self.errors[name]) for name in RANGE}
        return (np.exp(pd.DataFrame(logs, X.index)) - DAYS_OFFSET).clip(lower=1)
