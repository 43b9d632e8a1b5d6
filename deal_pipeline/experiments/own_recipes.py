"""A comparison of the user's recipes: each is walked forward through the years, and set against the first."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deal_pipeline.errors import NoResult
from deal_pipeline.evaluation.metrics import mean_of, measure, resamples, with_intervals
from deal_pipeline.evaluation.track_record import leaked_columns
from deal_pipeline.learning.workers import side_by_side
from deal_pipeline.settings import Settings
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.fitting import fit_levels, note_of
from deal_pipeline.training.folds import Fold, split
from deal_pipeline.training.plan import Plan, check_recipes, study_plan
from deal_pipeline.training.scores import by_recipe, score

# These need no threshold.
METRICS = ["roc_auc", "pr_auc", "brier"]


@dataclass(frozen=True)
class RecipeComparison:
    # One row for each recipe over all years, which has no `year`, and one for each recipe and year. Each has the
    # METRICS and their `_difference` from the first recipe's, all with the `_low` and `_high` ends of a 95% interval.
    rows: pd.DataFrame
    # Each recipe's score for each test row.
    scores: pd.DataFrame
    study: str
    tested_years: list[int]
    # Whether the figure over all years is that of their rows together, or else the mean of the years' figures.
    is_pooled: bool
    # What a reader of the figures must know: years that were left out, and features that a recipe did not get.
    notes: list[str]

    @property
    def overall(self) -> pd.DataFrame:
        """One row a recipe, over all years. The baseline is first."""
        return self.rows[self.rows.year.isna()].reset_index(drop=True)

    @property
    def yearly(self) -> pd.DataFrame:
        return self.rows.dropna(subset="year")


def comparison_plan(settings: Settings, name: str) -> Plan:
    """The study's plan, with the comparison's recipes in place of its own."""
    comparison = settings.experiments.comparisons[name]
    return replace(study_plan(settings, comparison.study), name=name, recipes=comparison.recipes)


def _folds(plan: Plan, examples: Examples) -> tuple[dict[int, Fold], dict[int, str]]:
    """The fold of each year that has enough history, and for each other year the reason."""
    folds = {}
    reasons = {}
    for year in examples.years:
        try:
            folds[year] = split(plan, examples, year)
        except NoResult:
            reasons[year] = "too few outcomes were known by then"
    return folds, reasons


def _unfit_years(folds: dict[int, Fold], outcome: pd.Series) -> dict[int, str]:
    """Each year whose fold gives no sound figure, with the reason."""
    used = {year: fold.columns for year, fold in folds.items()}
    withheld = pd.concat(fold.withheld for fold in folds.values())
    leaked = leaked_columns(used, withheld)
    reasons = {year: f"a later year's audit found a leak in {names}" for year, names in leaked.items()}
    outcomes_seen = outcome.groupby("year").nunique()
    return reasons | {year: "both outcomes have not been seen yet" for year in folds if outcomes_seen.get(year, 0) < 2}


def _year_notes(reasons: dict[int, str]) -> list[str]:
    """A note for each distinct reason why years were not tested."""
    years = defaultdict(list)
    for year, reason in sorted(reasons.items()):
        years[reason].append(str(year))
    return [f"Not tested, as {reason}: {', '.join(each)}." for reason, each in years.items()]


def _feature_notes(plan: Plan, folds: list[Fold]) -> list[str]:
    """A note on each feature or theme that a recipe lists, to use or to withhold, and that some fold lacks."""
    listed: dict[str, set[str]] = {}
    for recipe in plan.recipes.values():
        if isinstance(recipe.features, list):
            listed |= {name: set(plan.features_named([name])) for name in recipe.features}
        listed |= {name: plan.withheld_by([name]) for name in recipe.withhold}
    notes = []
    for name, features in listed.items():
        if years := [str(fold.year) for fold in folds if features.isdisjoint(fold.columns)]:
            notes.append(f"No recipe had {name} in {', '.join(years)}: it was empty, constant or withheld.")
    return notes


def _walk_forward(plan: Plan, folds: list[Fold]) -> tuple[pd.DataFrame, dict[tuple[int, str], str]]:
    """Each recipe's out-of-sample scores, and by year and recipe what its fit had to say."""
    remarks = {}

    def scores_of(fold: Fold) -> pd.DataFrame:
        fits = fit_levels(plan, fold)
        remarks.update({(fold.year, name): note_of(fits, name) for name in plan.recipes})
        return score(plan, fold, fits).rows

    return pd.concat(side_by_side(scores_of, folds)), remarks


def measured(outcome: pd.Series, scores: pd.DataFrame, is_pooled: bool) -> pd.DataFrame:
    """The table of figures. Both arguments are indexed by year and id, and `scores` has a column a recipe.

    All recipes share the bootstrap's draws, so the interval of a difference is paired.
    """
    truth = outcome.to_numpy()
    weights = resamples(len(truth))
    places_by_year = outcome.groupby("year").indices
    everywhere = np.arange(len(truth))

    def draws_of(values: np.ndarray) -> dict[int | None, pd.DataFrame]:
        def on(places: np.ndarray) -> pd.DataFrame:
            return measure(truth[places], values[places], np.nan, weights[places])[METRICS]

        yearly = {year: on(places) for year, places in places_by_year.items()}
        return {None: on(everywhere) if is_pooled else mean_of(yearly.values())} | yearly

    draws = {recipe: draws_of(values.to_numpy()) for recipe, values in scores.loc[outcome.index].items()}
    baseline = draws[scores.columns[0]]
    rows = []
    for year in baseline:
        places = places_by_year.get(year, everywhere)
        counts = {"rows": len(places), "events": int(truth[places].sum())}
        for recipe, own in draws.items():
            differences = (own[year] - baseline[year]).add_suffix("_difference")
            rows.append({"year": year, "recipe": recipe} | counts | with_intervals(own[year].join(differences)))
    return pd.DataFrame(rows).astype({"year": "Int64"})


def compare_recipes(plan: Plan, examples: Examples, span: tuple[int, int] | None) -> RecipeComparison:
    """The plan's recipes, tested in each year of the span that gives a sound figure. NoResult if none does."""
    check_recipes(plan)
    if examples.skipped:
        raise NoResult(examples.skipped)
    outcome = examples.rows.set_index(["year", "id"]).outcome.dropna()
    # Years after the span are split too, as their audits may show that an earlier fold used a leak.
    folds, reasons = _folds(plan, examples)
    if folds:
        reasons |= _unfit_years(folds, outcome)
    first, last = span or (min(examples.years), max(examples.years))
    asked = range(first, last + 1)
    reasons = {year: "there are no rows" for year in asked if year not in examples.years} | reasons
    notes = _year_notes({year: reason for year, reason in reasons.items() if year in asked})
    tested = {year: folds[year] for year in asked if year not in reasons}
    if not tested:
        raise NoResult(" ".join(["no year can be tested.", *notes]))
    scores, remarks = _walk_forward(plan, list(tested.values()))
    outcome = outcome[outcome.index.isin(list(tested), level="year")]
    is_pooled = plan.study.kind.pools_years
    rows = measured(outcome, by_recipe(scores), is_pooled)
    rows.insert(0, "experiment", plan.name)
    rows["note"] = [remarks.get(key, "") for key in zip(rows.year, rows.recipe, strict=True)]
    notes += _feature_notes(plan, list(tested.values()))
    return RecipeComparison(rows, scores.drop(columns="study"), plan.study.name, list(tested), is_pooled, notes)
