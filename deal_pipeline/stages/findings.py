"""What is worked out from all of a study's up-to-date forecasts: metrics, drift and screens."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from deal_pipeline.evaluation import drift as drifts
from deal_pipeline.evaluation.reasons import missing_pct, top_reasons
from deal_pipeline.evaluation.screens import endings, ranked
from deal_pipeline.evaluation.track_record import FORECAST, track_record
from deal_pipeline.features.catalogue import ERA
from deal_pipeline.features.companies import CompanyEvents
from deal_pipeline.stages.build import once
from deal_pipeline.stages.fitting import SCORES, stored_scores
from deal_pipeline.stages.folds import Fold, Parts, trainable
from deal_pipeline.stages.forecasting import EXPLANATIONS, FORECASTS
from deal_pipeline.stages.plan import Plan, example_rows, examples, features_for
from deal_pipeline.stages.recipes import LEVELS
from deal_pipeline.warehouse.store import ROWS, WHOLE, Entry


def drop_departed_years(plan: Plan) -> None:
    store = plan.build.store
    for stage in ("split", *LEVELS):
        stored = store.years(plan.asset(stage))
        kept = plan.years if stage == "split" else [fold.year for fold in trainable(plan, stored)]
        for year in set(stored) - set(kept):
            store.remove(plan.asset(stage), year)


@once
def forecast_folds(plan: Plan) -> list[Fold]:
    """The years that have an up-to-date forecast. A run on some years removes outdated results of the others."""
    drop_departed_years(plan)
    years = [fold.year for fold in FORECASTS.current_folds(plan)]
    for stage in (SCORES, EXPLANATIONS):
        stage.ensure(plan, years)
        stage.current_folds(plan)
    return trainable(plan, years)


@once
def forecast_rows(plan: Plan) -> pd.DataFrame:
    if folds := forecast_folds(plan):
        return plan.build.store.read_years(plan.asset("forecasts"), [fold.year for fold in folds])
    return (
        example_rows(plan)[:0]
        .drop(columns=["rival_on", "row_hash"])
        .assign(probability=0.0, base_rate=0.0, model_version="")
    )


def study_stage(plan: Plan, stage: str, make: Callable[[], tuple[Parts, dict[str, Any]]], *inputs: Any) -> Entry:
    """A result that rests on the study's examples, its forecasts, and these other inputs."""

    def write(key: str) -> Entry:
        parts, facts = make()
        return plan.build.store.write(plan.asset(stage), WHOLE, key, parts, **facts)

    forecasts = [FORECASTS.inputs(fold) for fold in forecast_folds(plan)]
    return plan.build.stored(plan.asset(stage), [examples(plan).key, forecasts, inputs], write)


@once
def metrics(plan: Plan) -> Entry:
    def make() -> tuple[Parts, dict[str, Any]]:
        rows = forecast_rows(plan)
        scores = pd.concat(
            [pd.DataFrame(), *(stored_scores(fold, "score") for fold in forecast_folds(plan))], ignore_index=True
        )
        scores.insert(0, FORECAST, rows.probability, allow_duplicates=True)
        table = track_record(rows, scores, plan.study.cutoff, pooled=not plan.study.is_about_companies)
        table.insert(0, "study", plan.name)
        return {ROWS: table}, table.head(1).filter(["roc_auc", "brier", "lift"]).mean().to_dict()

    return study_stage(plan, "metrics", make)


@once
def drift(plan: Plan) -> Entry:
    def make() -> tuple[Parts, dict[str, Any]]:
        rows = example_rows(plan)
        # A rank cannot drift, so the ratio behind it is watched.
        watched = dict.fromkeys(
            plan.catalogue[name].ratio or name for name in plan.all_columns if plan.catalogue[name].theme != ERA
        )
        found = [
            *drifts.shifts(features_for(plan, rows, list(watched)), rows.year),
            *drifts.miscalibrated(forecast_rows(plan)),
        ]
        if plan.study.is_about_companies:
            found += drifts.swapped_columns(plan.market.companies)
        table = drifts.drift_table(found)
        table.insert(0, "study", plan.name)
        return {ROWS: table}, {"rows": len(table)}

    return study_stage(plan, "drift", make, plan.all_columns)


def _explained(fold: Fold) -> pd.DataFrame:
    contributions, features = fold.read("explanations"), features_for(fold.plan, fold.test)
    reasons = top_reasons(contributions, features, fold.plan.catalogue)
    return pd.DataFrame(
        {"industry": features.industry, "missing_pct": missing_pct(contributions, features), "reasons": reasons}
    )


def _events_since(plan: Plan) -> pd.DataFrame:
    """Months after a snapshot, some of the companies on its list have had their bid or campaign."""
    snapshots = plan.market.snapshots
    newest = snapshots[snapshots.year == snapshots.year.max()]
    events = CompanyEvents(newest, plan.market)
    dates = {"campaign_on": events.next_on("campaigns"), "bid_on": events.next_on("deals")}
    return pd.DataFrame({"year": newest.year, "id": newest.ticker, **dates})


@once
def screen(plan: Plan) -> Entry:
    def make() -> tuple[Parts, dict[str, Any]]:
        nothing = pd.DataFrame({"industry": [], "missing_pct": [], "reasons": []}).astype(
            {"industry": "str", "reasons": "str"}
        )
        explained = pd.concat([nothing, *map(_explained, forecast_folds(plan))], ignore_index=True)
        rows = ranked(forecast_rows(plan).join(explained))
        if plan.study.is_about_companies:
            rows = rows.merge(_events_since(plan), how="left", on=["year", "id"])
        else:
            deals = plan.market.deals
            about = (
                deals[["bidder_name", "value_musd", "announced_on"]]
                .assign(ending=endings(deals))
                .set_axis(deals.deal_id)
            )
            rows = rows.join(about, on="id").drop(columns="change")
        return {ROWS: rows}, {"rows": len(rows)}

    return study_stage(plan, "screen", make)
