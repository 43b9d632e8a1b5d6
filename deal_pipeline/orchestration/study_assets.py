"""The assets of each study and experiment: what each is, what it rests on, and the stage that builds it."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

import dagster as dg

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.orchestration import columns
from deal_pipeline.orchestration.checks import study_checks
from deal_pipeline.orchestration.declare import Asset, Facts
from deal_pipeline.orchestration.table_assets import facts_by_year
from deal_pipeline.reports.site import PAGES
from deal_pipeline.stages import findings, fitting, forecasting, publishing, reporting, trading
from deal_pipeline.stages.build import Build
from deal_pipeline.stages.comparing import RESULTS
from deal_pipeline.stages.folds import FoldStage, all_folds
from deal_pipeline.stages.plan import Plan, examples, plan_of
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.store import Entry

DAILY = dg.FreshnessPolicy.time_window(fail_window=timedelta(days=3), warn_window=timedelta(hours=26))
Run = Callable[[Plan, range], Any]


def _links(build: Build, *pages: str) -> Facts:
    """`deal-pipeline ui` serves the pages, as a browser follows no link from a web page to a file."""
    links = {page: dg.MetadataValue.url(f"/reports/{page}.html") for page in pages}
    return links | {"file": dg.MetadataValue.path(build.home / "reports" / f"{pages[0]}.html")}


def _splits(plan: Plan, years: range) -> dict[int, Facts]:
    return {fold.year: fold.facts | {"columns": len(fold.facts["columns"])} for fold in all_folds(plan, years)}


def _folds(stage: FoldStage) -> Run:
    def run(plan: Plan, years: range) -> dict[int, Facts]:
        without = {fold.year: {"rows": 0, "reason": fold.facts["reason"]} for fold in all_folds(plan, years)}
        built = stage.ensure(plan, years).items()
        return without | {
            year: entry.facts | {"reused": (plan.asset(stage.name), year) not in plan.build.built}
            for year, entry in built
        }

    return run


def _whole(stage: Callable[[Plan], Entry], *pages: str) -> Run:
    return lambda plan, years: stage(plan).facts | (_links(plan.build, *pages) if pages else {})


def _stage(
    name: str,
    stage: str,
    description: str,
    run: Run,
    deps: Sequence[str],
    history: Sequence[str] = (),
    yearly: bool = True,
) -> Asset:
    """A dependency that is no table is another stage of the same study or experiment."""

    def unless_skipped(build: Build, years: range) -> Any:
        if not (why := (plan := plan_of(build, name)).skipped()):
            return run(plan, years)
        return {year: {"skipped": why} for year in years} if yearly else {"skipped": why}

    deps, history = (
        [each if each.startswith(("valid_", "peer_")) else f"{name}/{each}" for each in names]
        for names in (deps, history)
    )
    study, checks = (
        (STUDIES[name], study_checks(name, stage)) if name in STUDIES else (STUDIES[EXPERIMENTS[name].study], [])
    )
    return Asset(
        f"{name}/{stage}",
        name,
        description,
        unless_skipped,
        deps,
        history,
        yearly,
        checks,
        columns.of_stage(study, stage),
    )


def _through_scores(name: str, study: str) -> list[Asset]:
    stage, sources = (
        partial(_stage, name),
        [*(f"valid_{table}" for table in STUDIES[study].reads), "peer_percentiles"],
    )
    return [
        stage(
            "examples",
            f"One row per case asked about, with its features and outcome. {STUDIES[study].question}",
            lambda plan, years: facts_by_year(examples(plan)),
            [],
            sources,
        ),
        stage(
            "split",
            "The year's rows, and the training rows whose outcome was known by its cut-off, audited for leaks.",
            _splits,
            [],
            ["examples"],
        ),
        stage("imputed", "Each distinct imputer, fitted on the training rows.", _folds(fitting.IMPUTED), ["split"]),
        stage(
            "reduced",
            "Each distinct reducer and selector, fitted on the training rows.",
            _folds(fitting.REDUCED),
            ["imputed"],
        ),
        stage(
            "resampled",
            "The training rows as each distinct sampler leaves them.",
            _folds(fitting.RESAMPLED),
            ["reduced"],
        ),
        stage("models", "One fitted model per recipe.", _folds(fitting.MODELS), ["resampled"]),
        stage("scores", "One out-of-sample score per row and recipe.", _folds(fitting.SCORES), ["models"]),
    ]


def study_assets(name: str) -> list[Asset]:
    stage, whole = partial(_stage, name), partial(_stage, name, yearly=False)
    trades = (
        [
            stage(
                "hazards",
                "A competing-risks model of when deals complete or fail.",
                _folds(trading.HAZARDS),
                [],
                ["scores"],
            ),
            whole(
                "deal_sheet",
                "One row per pending deal: its chance today, close date and spread.",
                _whole(trading.deal_sheet),
                ["screen", "hazards", "valid_prices"],
            ),
            whole(
                "backtest",
                "One row per strategy that buys targets and holds them to the end.",
                _whole(trading.backtest),
                ["screen", "valid_prices"],
            ),
        ]
        if STUDIES[name].has_deal_sheet
        else []
    )
    shown = ["metrics", "drift", "screen", *(["deal_sheet", "backtest"] if trades else [])]
    return [
        *_through_scores(name, name),
        stage(
            "forecasts",
            "One calibrated probability per row: a blend of the recipes.",
            _folds(forecasting.FORECASTS),
            [],
            ["scores"],
        ),
        stage(
            "explanations",
            "SHAP contributions that add up to each forecast's log-odds.",
            _folds(forecasting.EXPLANATIONS),
            ["forecasts"],
        ),
        whole(
            "metrics", "One row per year and recipe, with bootstrap intervals.", _whole(findings.metrics), ["forecasts"]
        ),
        whole(
            "drift",
            "One row per column and year that differs from the years around it.",
            _whole(findings.drift),
            ["forecasts"],
        ),
        whole(
            "screen",
            "One row per forecast, with its rank, band and top reasons.",
            _whole(findings.screen),
            ["explanations"],
        ),
        whole(
            "published",
            "Appends new and changed forecasts to the record.",
            lambda plan, years: {"rows": publishing.published(plan)},
            ["forecasts"],
        ),
        *trades,
        whole("report", "The study's pages.", _whole(reporting.study_report, *PAGES[name]), shown),
    ]


def experiment_assets(name: str) -> list[Asset]:
    def report(plan: Plan, years: range) -> Facts:
        reporting.experiment_report(plan)
        reporting.site(plan.build)
        return _links(plan.build, name)

    return [
        *_through_scores(name, EXPERIMENTS[name].study),
        _stage(
            name,
            "results",
            "One row per recipe: its metrics, and whether it is within noise of the best.",
            _folds(RESULTS),
            ["scores"],
        ),
        _stage(
            name, "report", f"The experiment's page. {EXPERIMENTS[name].question}", report, ["results"], yearly=False
        ),
    ]


def site_asset() -> Asset:
    def run(build: Build, years: range) -> Facts:
        reporting.site(build)
        return _links(build, "index", "audit", "record")

    deps = [f"{name}/{stage}" for name in STUDIES for stage in ("report", "published")]
    return Asset(
        "site",
        "reports",
        "The front page, the audit, the track record and the workbook.",
        run,
        deps,
        yearly=False,
        freshness=DAILY,
    )
