"""An experiment's leaderboard, and what its paper shows beside it."""

from typing import Any

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.evaluation.metrics import leaderboard
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.features.market import YEAR
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.linear import Logit
from deal_pipeline.stages.fitting import MODELS, PREDICTOR_STAGES, RESAMPLED, SCORES, predictors, stored_scores
from deal_pipeline.stages.folds import Fold, FoldStage, Parts, all_folds, split
from deal_pipeline.stages.forecasting import background
from deal_pipeline.stages.plan import Plan, example_rows, examples
from deal_pipeline.stages.recipes import Predictor
from deal_pipeline.warehouse.store import ROWS

EXPLAINED_ROWS = 400


def newest_labelled_year(plan: Plan) -> int:
    """The newest year whose outcomes have had a year to come in or, failing that, any that has both outcomes."""
    if reason := plan.skipped():
        raise PipelineError(f"{plan.name} cannot run: {reason}")
    counts = {int(year): facts for year, facts in examples(plan).facts["years"].items()}
    both = [year for year, facts in counts.items() if 0 < facts.get("base_rate", 0) < 1]
    ripe = [
        year
        for year in both
        if pd.Timestamp(year, 12, 31) + YEAR <= plan.data_end and counts[year]["labelled"] >= 0.8 * counts[year]["rows"]
    ]
    if not both:
        raise PipelineError(f"{plan.name} cannot run: no year has rows of both outcomes")
    return max(ripe or both)


def _explanations(fold: Fold, best: dict[str, Predictor]) -> Parts:
    features = fold.features(fold.test.sample(frac=1, random_state=0).head(EXPLAINED_ROWS)).reset_index(drop=True)
    values = {name: each.contributions(features, background(fold)).drop(columns=BASE) for name, each in best.items()}
    first = next(iter(best))
    importance = pd.DataFrame({name: each.abs().mean() for name, each in values.items()}).fillna(0)
    return {
        "shap": values[first],
        "values": best[first].imputed(features),
        "agreement": importance.corr("spearman").reset_index(names="recipe"),
    }


def _inner_workings(fitted: dict[str, Predictor]) -> Parts:
    """The best logit's coefficients on standardised columns, and the reducers' shares of variance."""
    parts = {}
    for name, predictor in reversed(fitted.items()):
        if isinstance(model := predictor.model, Logit) and not predictor.reducers:
            parts["coefficients"] = pd.DataFrame(
                {"recipe": name, "feature": model.encoder_.owners, "coefficient": model.coef_}
            )
        for shares in (step.shares_ for step in predictor.reducers if getattr(step, "shares_", None)):
            parts["shares"] = pd.DataFrame({method: pd.Series(each).cumsum() for method, each in shares.items()})
    return parts


def _compare(fold: Fold) -> tuple[Parts, dict[str, Any]]:
    plan, experiment, scores = fold.plan, EXPERIMENTS[fold.plan.name], stored_scores(fold, "score")
    outcome = example_rows(plan).set_index(["year", "id"]).outcome.reindex(scores.index).dropna()
    if outcome.nunique() < 2:
        return {}, {"reason": "its test rows do not have both outcomes yet"}
    thresholds = dict.fromkeys(scores, 0.5) | plan.design.thresholds
    board = leaderboard(outcome.to_numpy(), scores.loc[outcome.index], thresholds, experiment.ranked_by)
    stages = [stage.ensure(plan, [fold.year])[fold.year] for stage in (RESAMPLED, MODELS)]
    notes = ["; ".join(filter(None, (entry.facts["notes"].get(name) for entry in stages))) for name in board.recipe]
    naming = pd.DataFrame({"experiment": plan.name, "year": fold.year, "split": str(plan.split)}, board.index)
    parts = {ROWS: pd.concat([naming, board.assign(note=notes)], axis=1)}
    fitted = predictors(fold, list(board.recipe))
    parts |= _inner_workings(fitted)
    if experiment.explained:
        parts |= _explanations(fold, dict(list(fitted.items())[: experiment.explained]))
    facts = {"rows": len(outcome), "events": int(outcome.sum()), "training_rows": fold.facts["training_rows"]}
    return parts, facts | {"best": board.recipe[0], "roc_auc": board.roc_auc[0], "parts": list(parts)}


RESULTS = FoldStage(
    "results", lambda fold: [SCORES.inputs(fold), split(fold).key], _compare, (SCORES, RESAMPLED, *PREDICTOR_STAGES)
)


def without_results(plan: Plan, years: range) -> dict[int, str]:
    """Why each of these years has no leaderboard."""
    results = RESULTS.ensure(plan, years)
    reasons = {
        fold.year: fold.facts["reason"] or results[fold.year].facts.get("reason") for fold in all_folds(plan, years)
    }
    return {year: reason for year, reason in reasons.items() if reason}
