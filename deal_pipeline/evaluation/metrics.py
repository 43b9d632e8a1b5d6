"""Metrics with bootstrap intervals. All models share the draws, so their differences are paired."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from deal_pipeline.learning.frames import Array

DRAWS = 300
LIFT_ROWS = 100
LABELS = {
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "brier": "Brier",
    "lift": "Lift",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "g_mean": "G-mean",
    "mcc": "MCC",
    "accuracy": "Accuracy",
}


def resamples(rows: int, seed: int = 0) -> Array:
    """How often each row counts, in the sample itself (column 0) and in each Poisson draw."""
    counts = np.random.default_rng(seed).poisson(1, 2**12).astype(np.float32)
    weights: Array = counts[np.random.default_rng(seed).integers(2**12, size=(rows, DRAWS + 1), dtype=np.uint16)]
    weights[:, 0] = 1
    return weights


def _ranking(truth: Array, score: Array, weights: Array) -> dict[str, Array]:
    # Only the order among events' scores matters, so the rows between two of them are summed first.
    levels = np.unique(-score[truth])
    groups = levels.searchsorted(-score) + levels.searchsorted(-score, "right")
    shape = 2 * (2 * len(levels) + 1), len(truth)
    sums = (
        sparse.csr_array((np.ones(len(truth), np.float32), (2 * groups + truth, np.arange(len(truth)))), shape)
        @ weights
    )
    others = sums[::2].astype(float)
    events = sums[1::2].astype(float)
    hits = events.cumsum(axis=0)
    precision = hits / np.maximum(hits + others.cumsum(axis=0), 1)
    return {
        "roc_auc": (others * (hits - events / 2)).sum(axis=0) / (hits[-1] * others.sum(axis=0)),
        "pr_auc": (events * precision).sum(axis=0) / hits[-1],
    }


def measure(truth: Array, score: Array, threshold: Array | float, weights: Array) -> pd.DataFrame:
    """One row a column of `weights`. A row whose threshold is NaN is left out of the metrics that need one.

    Lift is the hit rate of the top 100, or of the top tenth if that is fewer, over the base rate.
    """
    truth = truth.astype(bool)
    top = np.zeros(len(score), bool)
    top[np.argsort(-score, kind="stable")[: max(1, min(LIFT_ROWS, len(score) // 10))]] = True
    flagged = score >= threshold
    passed = score < threshold
    cells = [flagged & truth, flagged & ~truth, passed & truth, passed & ~truth]
    columns = np.array([*cells, truth, ~truth, top, top & truth, (score - truth) ** 2, score], np.float32)
    tp, fp, fn, tn, events, others, in_top, top_hits, squares, total = (columns @ weights).astype(float)
    rows = events + others
    with np.errstate(all="ignore"):
        metrics = {
            **_ranking(truth, score, weights),
            "brier": squares / rows,
            "lift": top_hits / in_top / (events / rows),
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "g_mean": np.sqrt(tp / (tp + fn) * tn / (tn + fp)),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "accuracy": (tp + tn) / (tp + fp + fn + tn),
            "mean_forecast": total / rows,
            "realised_rate": events / rows,
        }
    return pd.DataFrame(metrics)


def with_intervals(draws: pd.DataFrame) -> dict[str, float]:
    """Each metric, and the ends of its 95% interval."""
    low, high = (
        draws.iloc[1:]
        .dropna(axis=1, how="all")
        .quantile([0.025, 0.975])
        .reindex(columns=draws.columns)
        .to_dict("records")
    )
    return {
        f"{name}{suffix}": float(values[name])
        for name in draws
        for suffix, values in (("", draws.iloc[0]), ("_low", low), ("_high", high))
    }


def mean_of(draws: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(draws).groupby(level=0).mean()


def best_threshold(truth: Array, score: Array) -> float:
    """The one with the highest F1, or NaN without an event to learn it from."""
    if not truth.any():
        return float("nan")
    order = np.argsort(-score, kind="stable")
    f1 = truth[order].cumsum() / (np.arange(1, len(order) + 1) + truth.sum())
    return float(score[order[f1.argmax()]])


def _mean_over_seeds(runs: list[pd.DataFrame]) -> pd.DataFrame:
    """The mean of one recipe's runs. Each bootstrap draw also draws the seeds again, so intervals hold their noise."""
    if len(runs) == 1:
        return runs[0]
    picks = np.random.default_rng(0).integers(len(runs), size=(len(runs), DRAWS + 1))
    picks[:, 0] = np.arange(len(runs))
    values = np.stack([run.to_numpy() for run in runs])
    return mean_of(pd.DataFrame(values[pick, np.arange(DRAWS + 1)], columns=runs[0].columns) for pick in picks)


def leaderboard(truth: Array, runs: list[pd.DataFrame], thresholds: dict[str, float], by: str) -> pd.DataFrame:
    """Each recipe's mean metrics, best first. `runs` has a frame of scores for each seed, with a column a recipe.

    `within_noise` says that the paired interval of the gap to the best holds zero. `worst_seed` and `best_seed` are
    the ends of the metric `by` over the runs.
    """
    weights = resamples(len(truth))
    draws = {}
    by_seed = {}
    for name in runs[0]:
        measured = [measure(truth, scores[name].to_numpy(), thresholds[name], weights) for scores in runs]
        draws[name] = _mean_over_seeds(measured)
        by_seed[name] = [each[by].iloc[0] for each in measured]
    best = max(draws, key=lambda name: np.nan_to_num(draws[name][by].iloc[0], nan=-1))
    rows = [
        {"recipe": name, **with_intervals(each.assign(gap=each[by] - draws[best][by]))} for name, each in draws.items()
    ]
    board = pd.DataFrame(rows).sort_values(by, ascending=False, kind="stable", ignore_index=True)
    return board.assign(
        within_noise=board.gap_high >= 0,
        seeds=len(runs),
        worst_seed=board.recipe.map(by_seed).map(min),
        best_seed=board.recipe.map(by_seed).map(max),
    )
