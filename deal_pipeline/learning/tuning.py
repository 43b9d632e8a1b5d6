"""Bayesian search of a model's parameters."""

from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.metrics import accuracy_score, average_precision_score, f1_score, recall_score

from deal_pipeline.learning.classifier import Classifier
from deal_pipeline.learning.frames import Array

AT_EVEN_ODDS = {"recall": recall_score, "accuracy": accuracy_score, "f1": f1_score}


def merit(metric: str, truth: Array, log_odds: Array) -> float:
    """The metric on validation rows. Higher is better."""
    ranking = float(average_precision_score(truth, log_odds))
    # Counts tie often on a small validation period; the ranking then decides.
    return ranking if metric == "pr_auc" else float(AT_EVEN_ODDS[metric](truth, log_odds > 0)) + 1e-4 * ranking


def best_parameters(
    model: Classifier,
    training: tuple[pd.DataFrame, Array, Array],
    validation: tuple[pd.DataFrame, Array],
    metric: str,
    trials: int,
    fixed: set[str],
    seed: int,
) -> dict[str, Any]:
    """The best parameters that the trials find in the model's search space, apart from the `fixed` ones."""
    import optuna

    space = {name: values for name, values in model.search_space.items() if name not in fixed}
    tried: dict[str, tuple[float, dict[str, Any]]] = {}

    def objective(trial: optuna.Trial) -> float:
        parameters = {
            name: values[trial.suggest_categorical(name, range(len(values)))]
            if isinstance(values, list)
            else trial.suggest_float(name, *values, log=True)
            for name, values in space.items()
        }
        if repr(parameters) not in tried:
            fitted = clone(model).set_params(**parameters).fit(*training)
            X, y = validation
            tried[repr(parameters)] = merit(metric, y, fitted.decision_function(X)), parameters
        return tried[repr(parameters)][0]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=max(2, trials // 2), seed=seed)
    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, trials)
    return max(tried.values(), key=lambda result: result[0])[1]
