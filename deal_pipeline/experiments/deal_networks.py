"""The deal-status paper's three frameworks, each tuned for three metrics, with and without SMOTE."""

from itertools import product
from typing import Any

from deal_pipeline.experiments.experiment import NETWORK_SEEDS, Design, Experiment
from deal_pipeline.settings.studies import recipe

LAG_DAYS = 31
SHARED: dict[str, Any] = {"features": "no-sentiment", "imputer": "knn", "reducer": "pca+mca", "model": "network"}
FRAMEWORKS = {
    "framework 1": SHARED,
    "framework 2": SHARED | {"reducer": "pca+mca+autoencoder"},
    "framework 3": SHARED | {"model": {"name": "network", "lstm_units": 8}},
}


def design(trials: int, has_sentiment: bool) -> Design:
    frameworks = list(FRAMEWORKS)[: 3 if has_sentiment else 1]
    recipes = {model: recipe(**SHARED | {"model": model}) for model in ("logit", "weighted-logit")} | {
        f"{framework} / {sampler} / {metric}": recipe(
            **FRAMEWORKS[framework], sampler=sampler, tune={"metric": metric, "trials": trials}
        )
        for framework, sampler, metric in product(frameworks, ("none", "smote"), ("recall", "accuracy", "f1"))
    }
    naming = "A network is named framework / sampler / the metric that it was tuned for."
    if not has_sentiment:
        only_one = "The home has no sentiment, so only framework 1 was run."
        return Design(recipes, notes=(naming, only_one), seeds=NETWORK_SEEDS)
    lag = f"The paper's sentiment runs to day {LAG_DAYS}, so each forecast is made then, for deals still open."
    return Design(recipes, {"decision_lag_days": LAG_DAYS}, notes=(naming, lag), seeds=NETWORK_SEEDS)


EXPERIMENT = Experiment(
    "deal-networks", "Do tuned networks, and sentiment, beat a logit on deal failure?", "completion", "roc_auc", design
)
