"""Each recipe's out-of-sample scores."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd
from scipy.special import expit

from deal_pipeline.learning.workers import fan_out
from deal_pipeline.training.fitting import Fits, predictors
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.recipes import Predictor


@dataclass(frozen=True)
class Scores:
    """A fold's test rows, once for each recipe."""

    rows: pd.DataFrame
    base_rate: float

    @cached_property
    def log_odds(self) -> pd.DataFrame:
        return by_recipe(self.rows, "log_odds")


def by_recipe(scores: pd.DataFrame, column: str = "score") -> pd.DataFrame:
    """One row a test row, by year and id, and one column a recipe."""
    if scores.empty:
        return pd.DataFrame()
    groups = scores.set_index(["year", "id"]).groupby("recipe", sort=False)[column]
    return pd.DataFrame(dict(iter(groups)))


def log_odds(fitted: dict[str, Predictor], features: pd.DataFrame) -> pd.DataFrame:
    """One column a recipe. Rows are imputed once for all recipes that share an imputer."""
    sharing = defaultdict(list)
    for name, predictor in fitted.items():
        sharing[id(predictor.imputers)].append(name)

    def of_group(names: list[str]) -> pd.DataFrame:
        imputed = fitted[names[0]].imputed(features)
        return pd.DataFrame({name: fitted[name].log_odds(imputed) for name in names})

    return pd.concat(fan_out([partial(of_group, names) for names in sharing.values()]), axis=1)[list(fitted)]


def score(plan: Plan, fold: Fold, fits: dict[str, Fits]) -> Scores:
    """The fold's test rows, as each recipe scores them."""
    fitted = predictors(plan, fold, fits, list(plan.recipes))
    rows = pd.concat(
        fold.rows.assign(study=plan.name, recipe=name, score=expit(values), log_odds=values)
        for name, values in log_odds(fitted, fold.features).items()
    )
    return Scores(rows[["study", "recipe", "year", "id", "score", "log_odds"]], fold.base_rate)
