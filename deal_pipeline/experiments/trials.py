"""A trial: recipes that are walked through a study's years beside its standing ones, and change nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd

from deal_pipeline.errors import NoResult, PipelineError
from deal_pipeline.evaluation.metrics import mean_of, measure, resamples, with_intervals
from deal_pipeline.evaluation.track_record import FORECAST
from deal_pipeline.learning.workers import side_by_side
from deal_pipeline.settings.studies import Recipe
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.fitting import fit_levels
from deal_pipeline.training.folds import split
from deal_pipeline.training.plan import Plan, check_recipes
from deal_pipeline.training.scores import by_recipe, score


def _walk_forward(plan: Plan, examples: Examples, years: list[int]) -> pd.DataFrame:
    """The plan's out-of-sample scores in these years, one column a recipe."""

    def of_year(year: int) -> pd.DataFrame:
        fold = split(plan, examples, year)
        return score(plan, fold, fit_levels(plan, fold)).rows

    return by_recipe(pd.concat(side_by_side(of_year, years)))


def _roc_auc_draws(known: pd.DataFrame, scores: pd.Series, is_pooled: bool) -> pd.Series:
    """The ROC AUC over all years, as `metrics` gives it, and then in each bootstrap draw. All recipes share draws."""
    truth = known.outcome.to_numpy()
    values = scores.loc[known.index].to_numpy()
    weights = resamples(len(known))
    samples = [np.arange(len(known))] if is_pooled else list(known.groupby("year").indices.values())
    samples = [rows for rows in samples if 0 < truth[rows].mean() < 1]
    if not samples:
        raise NoResult("no year with a forecast has both outcomes yet")
    return mean_of(measure(truth[rows], values[rows], np.nan, weights[rows]) for rows in samples).roc_auc


def trial(
    plan: Plan, recipes: dict[str, Recipe], examples: Examples, forecasts: pd.DataFrame, scores: pd.DataFrame
) -> pd.DataFrame:
    """One row for each tried recipe and each standing one: both ROC AUCs, and the `gain` with its paired interval."""
    tried = replace(plan, recipes=recipes)
    check_recipes(tried)
    known = forecasts.set_index(["year", "id"]).dropna(subset="outcome")
    if known.outcome.nunique() < 2:
        raise PipelineError(f"{plan.name} has no forecasts with both outcomes to judge a trial by")
    is_pooled = plan.study.kind.pools_years
    standing = {FORECAST: known.probability, **dict(by_recipe(scores).items())}
    standing_draws = {name: _roc_auc_draws(known, values, is_pooled) for name, values in standing.items()}
    rows = []
    for name, values in _walk_forward(tried, examples, sorted(forecasts.year.unique())).items():
        own = _roc_auc_draws(known, values, is_pooled)
        for rival, theirs in standing_draws.items():
            figures = with_intervals(pd.DataFrame({"roc_auc": own, "gain": own - theirs}))
            naming = {"study": plan.name, "trial": name, "against": rival, "against_roc_auc": theirs.iloc[0]}
            rows.append(naming | figures | {"steps": recipes[name].model_dump_json(exclude_defaults=True)})
    return pd.DataFrame(rows)
