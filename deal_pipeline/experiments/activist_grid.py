"""The activist paper's grid: 4 imputers x 5 samplers x 6 models, and 3 boosters on unimputed data."""

from itertools import product

from deal_pipeline.experiments.experiment import Design, Experiment
from deal_pipeline.settings.studies import recipe

IMPUTERS = {"mean": {"name": "mean"}} | {name: {"name": name, "by_category": True} for name in ("knn", "mice", "gain")}
SAMPLERS = ("none", "rose", "smote", "borderline-smote", "adasyn")
BOOSTERS = ("xgboost", "lightgbm", "catboost")
MODELS = {name: {"name": name} for name in ("logit", "random-forest", *BOOSTERS)}
NETWORK = {"name": "network", "layers": [100, 50], "epochs": 10, "patience": 2}


def design(trials: int, has_sentiment: bool) -> Design:
    models = MODELS | {"network": NETWORK}
    grid = [*product(IMPUTERS, SAMPLERS, models), *product(["none"], ["none"], BOOSTERS)]
    return Design(
        {
            f"{imputer} / {sampler} / {model}": recipe(
                features="paper", imputer=IMPUTERS.get(imputer, imputer), sampler=sampler, model=models[model]
            )
            for imputer, sampler, model in grid
        },
        notes=(
            "A recipe is named imputer / sampler / model. All use the paper's variables.",
            "Unlike in the paper, new rows take only values that real rows have.",
        ),
    )


EXPERIMENT = Experiment(
    "activist-grid",
    "Which imputer, sampler and model best find activists' targets?",
    "activism",
    "roc_auc",
    design,
    explained=4,
)
