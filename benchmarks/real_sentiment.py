"""The three frameworks of `deal-networks` on a home's headlines, pooled over folds, with paired intervals.

python benchmarks/real_sentiment.py HOME [--years 2011:2016], after a run of HOME
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table

from deal_pipeline.evaluation.metrics import mean_of, measure, resamples, with_intervals
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.experiments.comparing import experiment_plan
from deal_pipeline.experiments.deal_networks import FRAMEWORKS
from deal_pipeline.loading import market_of
from deal_pipeline.settings import load_settings
from deal_pipeline.settings.studies import recipe
from deal_pipeline.training.examples import examples_of
from deal_pipeline.training.fitting import fit_levels
from deal_pipeline.training.folds import split
from deal_pipeline.training.scores import by_recipe, score
from deal_pipeline.warehouse.store import Store


def seeded_scores(home: Path, years: range) -> tuple[pd.Series, list[pd.DataFrame]]:
    """The outcomes of the years' deals, and for each seed the frameworks' scores."""
    settings = load_settings(home)
    experiment = EXPERIMENTS["deal-networks"]
    design = experiment.design(settings.experiments.trials, True)
    plan = experiment_plan(settings, experiment, design)
    # Untuned and without SMOTE, so that the frameworks differ in nothing but their use of sentiment.
    recipes = {name: recipe(**steps) for name, steps in FRAMEWORKS.items()}
    tables = {asset: Store(home).years(asset) for asset in plan.study.table_assets}
    examples = examples_of(plan, market_of(tables, settings, ends_with="deals"), ["deals"])
    folds = [split(plan, examples, year) for year in years]
    runs = []
    for seed in range(design.seeds):
        seeded = replace(plan, recipes=recipes, seed=seed)
        runs.append(by_recipe(pd.concat(score(seeded, fold, fit_levels(seeded, fold)).rows for fold in folds)))
    outcome = examples.rows.set_index(["year", "id"]).outcome.reindex(runs[0].index).dropna()
    return outcome, [run.loc[outcome.index] for run in runs]


def main(home: Path, years: range) -> None:
    outcome, runs = seeded_scores(home, years)
    weights = resamples(len(outcome))
    draws = {
        name: mean_of(measure(outcome.to_numpy(), run[name].to_numpy(), np.nan, weights) for run in runs).roc_auc
        for name in runs[0]
    }
    print(f"{len(outcome):,} deals, {outcome.sum():.0f} failed; the mean of {len(runs)} seeds")
    rows = []
    for name, own in draws.items():
        figures = with_intervals(pd.DataFrame({"roc_auc": own, "gain": own - draws["framework 1"]}))
        rows.append({"recipe": name} | {key: f"{value:.3f}" for key, value in figures.items()})
    print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--years", default="2011:2016")
    arguments = parser.parse_args()
    first, last = map(int, arguments.years.split(":"))
    main(arguments.home, range(first, last + 1))
