"""An experiment's leaderboard, and what its paper shows beside it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated

import pandas as pd

from deal_pipeline.errors import NoResult, PipelineError
from deal_pipeline.evaluation.metrics import leaderboard
from deal_pipeline.experiments.experiment import Design, Experiment, Sample
from deal_pipeline.features.market import YEAR
from deal_pipeline.ingest.coverage import month_end
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.linear import Logit
from deal_pipeline.settings import Settings
from deal_pipeline.settings.studies import Recipe
from deal_pipeline.training.examples import Cases, Examples
from deal_pipeline.training.fitting import fit_levels, note_of, predictors
from deal_pipeline.training.folds import Fold, split
from deal_pipeline.training.forecasting import background
from deal_pipeline.training.plan import Plan, study_plan
from deal_pipeline.training.recipes import Predictor
from deal_pipeline.training.scores import Scores, by_recipe, score

EXPLAINED_ROWS = 400
# A year is ripe for an experiment once this share of its outcomes is known.
RIPE_SHARE = 0.8


@dataclass(frozen=True)
class Comparison:
    """One year of an experiment."""

    board: pd.DataFrame
    training_rows: int
    test_rows: int
    events: int
    # Tables for its plots, by name: `shap`, `values`, `agreement`, `coefficients` and `shares`, where they apply.
    exhibits: dict[str, pd.DataFrame]
    # How many columns the recipes ask for, and each of those that a model did not get, with the reason.
    asked_columns: int
    dropped: pd.DataFrame
    # Why the rows are not the paper's sample, if they are not.
    warning: str | None


@dataclass(frozen=True)
class Results:
    # Every year's leaderboard.
    rows: pd.DataFrame
    comparisons: Annotated[dict[int, Comparison], "pickled"]
    design: Annotated[Design, "pickled"]
    years: list[int]
    # Why each year that has no comparison has none.
    without_result: dict[int, str]


def experiment_plan(settings: Settings, experiment: Experiment, design: Design) -> Plan:
    """The study's plan, with the design's recipes and settings."""
    options = settings.of_study(experiment.study).model_copy(update=design.settings)
    plan = study_plan(settings, experiment.study, options)
    return replace(plan, name=experiment.name, recipes=design.recipes, split=settings.experiments.split)


def newest_labelled_year(name: str, examples: Examples) -> int:
    """The newest year whose outcomes have had a year to come in or, failing that, any that has both outcomes."""
    counts = examples.rows.groupby("year").outcome.agg(["size", "count", "nunique"])
    counts = counts[counts["nunique"] == 2]
    if counts.empty:
        raise PipelineError(f"{name} cannot run: no year has rows of both outcomes")
    last_ripe = (month_end(pd.Timestamp(examples.data_end)) - YEAR + pd.Timedelta(days=1)).year - 1
    ripe = counts[(counts.index <= last_ripe) & (counts["count"] >= RIPE_SHARE * counts["size"])]
    return int((ripe if len(ripe) else counts).index.max())


def _explanations(fold: Fold, best: dict[str, Predictor]) -> dict[str, pd.DataFrame]:
    features = fold.features.sample(frac=1, random_state=0).head(EXPLAINED_ROWS).reset_index(drop=True)
    values = {name: each.contributions(features, background(fold)).drop(columns=BASE) for name, each in best.items()}
    first = next(iter(best))
    importance = pd.DataFrame({name: each.abs().mean() for name, each in values.items()}).fillna(0)
    return {
        "shap": values[first],
        "values": best[first].imputed(features),
        "agreement": importance.corr("spearman").reset_index(names="recipe"),
    }


def _inner_workings(fitted: dict[str, Predictor]) -> dict[str, pd.DataFrame]:
    """The best logit's coefficients on standardised columns, and the reducers' shares of variance."""
    exhibits = {}
    for name, predictor in reversed(fitted.items()):
        if isinstance(model := predictor.model, Logit) and not predictor.reducers:
            exhibits["coefficients"] = pd.DataFrame(
                {"recipe": name, "feature": model.encoder_.owners, "coefficient": model.coef_}
            )
        for shares in (step.shares_ for step in predictor.reducers if getattr(step, "shares_", None)):
            exhibits["shares"] = pd.DataFrame({method: pd.Series(each).cumsum() for method, each in shares.items()})
    return exhibits


def _testable(plan: Plan, cases: Cases, year: int) -> tuple[Fold, pd.Series]:
    """A year's fold, and the known outcomes of its test rows. NoResult if there are too few on either side."""
    fold = split(plan, cases, year)
    outcomes = cases.rows.set_index(["year", "id"]).outcome
    outcome = outcomes.reindex(pd.MultiIndex.from_frame(fold.rows)).dropna()
    if outcome.nunique() < 2:
        raise NoResult("its test rows do not have both outcomes yet")
    return fold, outcome


def _of_sample(sample: Sample | None, plan: Plan, cases: Cases, year: int) -> tuple[Fold, pd.Series, str | None]:
    """As `_testable`, on the paper's sample. Where that is too small, all rows stand in for it, with a warning."""
    if sample is None:
        return *_testable(plan, cases, year), None
    is_kept = cases.features[sample.feature].notna().to_numpy()
    try:
        return *_testable(plan, Cases(cases.rows[is_kept], cases.features[is_kept]), year), None
    except NoResult as reason:
        warning = (
            f"The data cannot test the paper in {year}: it has {is_kept.sum():,} rows {sample.description}, "
            f"which is too few ({reason}). The figures are from all rows, on the columns that those have."
        )
    return *_testable(plan, cases, year), warning


def _dropped(plan: Plan, fold: Fold, fitted: dict[str, Predictor]) -> pd.DataFrame:
    """Each column that the recipes ask for and that was taken from some of them, other than by a selector."""
    absent = [name for name in plan.all_columns if name not in fold.features]
    reasons = dict.fromkeys(absent, "empty or constant in the training rows, or named in the setting withhold")
    reasons |= {row.feature: f"withheld as a leak: {row.reason}" for row in fold.withheld.itertuples()}
    rows = [(name, why, len(fitted)) for name, why in reasons.items()]
    steps = [step for each in fitted.values() for step in (*each.imputers, *each.reducers)]
    sparse = Counter(name for step in steps for name in getattr(step, "dropped_", ()))
    filled = fold.labelled_features.notna().mean()
    rows += [(name, f"filled for only {filled[name]:.0%} of training rows", count) for name, count in sparse.items()]
    return pd.DataFrame(rows, columns=["feature", "reason", "recipes"])


def _as_tuned(predictor: Predictor, recipe: Recipe) -> Recipe:
    """The recipe with the parameters that its tuning chose, so that other seeds need no search."""
    if not recipe.tune:
        return recipe
    chosen = {name: getattr(predictor.model, name) for name in predictor.model.search_space}
    return recipe.model_copy(update={"model": recipe.model | chosen, "tune": None})


def _reruns(plan: Plan, fold: Fold, fitted: dict[str, Predictor], count: int) -> list[Scores]:
    """The recipes' scores when they are fitted again with each of the next seeds."""
    recipes = {name: _as_tuned(fitted[name], recipe) for name, recipe in plan.recipes.items()}
    plans = [replace(plan, recipes=recipes, seed=plan.seed + 1 + step) for step in range(count)]
    return [score(each, fold, fit_levels(each, fold)) for each in plans]


def compare(experiment: Experiment, design: Design, plan: Plan, examples: Examples, year: int) -> Comparison:
    """Every recipe of the plan, fitted on one fold with each seed, and ranked on its test rows."""
    fold, outcome, warning = _of_sample(design.sample, plan, examples, year)
    fits = fit_levels(plan, fold)
    fitted = predictors(plan, fold, fits, list(plan.recipes))
    runs = [score(plan, fold, fits), *_reruns(plan, fold, fitted, design.seeds - 1)]
    scores = [by_recipe(run.rows).loc[outcome.index] for run in runs]
    thresholds = dict.fromkeys(plan.recipes, 0.5) | design.thresholds
    board = leaderboard(outcome.to_numpy(), scores, thresholds, experiment.ranked_by)
    notes = [note_of(fits, name) for name in board.recipe]
    naming = pd.DataFrame({"experiment": plan.name, "year": year, "split": str(plan.split)}, board.index)
    ranked = {name: fitted[name] for name in board.recipe}
    exhibits = _inner_workings(ranked)
    if experiment.explained:
        exhibits |= _explanations(fold, dict(list(ranked.items())[: experiment.explained]))
    return Comparison(
        board=pd.concat([naming, board.assign(note=notes)], axis=1),
        training_rows=fold.training_rows,
        test_rows=len(outcome),
        events=int(outcome.sum()),
        exhibits=exhibits,
        asked_columns=len(plan.all_columns),
        dropped=_dropped(plan, fold, fitted),
        warning=warning,
    )


def results(
    experiment: Experiment, settings: Settings, examples: Examples, years: list[int], done: dict[int, Comparison]
) -> Results:
    """A comparison for each of the years, beside those that are already `done`."""
    if examples.skipped:
        raise NoResult(examples.skipped)
    design = experiment.design(settings.experiments.trials, examples.has_sentiment)
    plan = experiment_plan(settings, experiment, design)
    comparisons = dict(done)
    without_result = {}
    for year in sorted(set(years).intersection(examples.years) - done.keys()):
        try:
            comparisons[year] = compare(experiment, design, plan, examples, year)
        except NoResult as reason:
            without_result[year] = str(reason)
    if not comparisons and not without_result:
        raise NoResult(f"no year with rows was asked for. Run: deal-pipeline experiment HOME {experiment.name}")
    comparisons = dict(sorted(comparisons.items()))
    warnings = [each.warning for each in comparisons.values() if each.warning]
    design = replace(design, notes=(*design.notes, *warnings))
    no_board = pd.DataFrame({"experiment": "", "year": 0, "recipe": "", "roc_auc": 0.0}, index=[])
    boards = [each.board for each in comparisons.values()] or [no_board]
    return Results(pd.concat(boards), comparisons, design, sorted(comparisons | without_result), without_result)
