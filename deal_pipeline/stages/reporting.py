"""Writes the report's files, and removes what a study that can no longer run has left behind."""

from collections.abc import Callable
from typing import Any

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.reports.experiment import experiment_page
from deal_pipeline.reports.site import PAGES, Site
from deal_pipeline.reports.study import StudyReport
from deal_pipeline.reports.trading import backtest_page, deal_sheet_page
from deal_pipeline.schema import TABLES
from deal_pipeline.stages import findings, tables, trading
from deal_pipeline.stages.build import Build, once
from deal_pipeline.stages.comparing import RESULTS
from deal_pipeline.stages.folds import all_folds
from deal_pipeline.stages.plan import Plan, plan_of
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.record import record_files
from deal_pipeline.warehouse.store import WHOLE, Entry


def _written(
    build: Build, asset: str, inputs: Any, render: Callable[[], dict[str, bytes]], owned: list[str], **facts: Any
) -> Entry:
    """`owned` are the patterns of this asset's files under reports/: any that it no longer writes is removed."""

    def make(key: str) -> Entry:
        folder, contents = build.home / "reports", render()
        files: dict[str, str] = {}
        for name, content in contents.items():
            files |= build.store.save_file(folder / name, content)
        for path in {path for pattern in owned for path in folder.glob(pattern)} - {folder / name for name in contents}:
            path.unlink()
        return build.store.commit(asset, WHOLE, key, files, facts)

    return build.stored(asset, [inputs, facts, build.is_simulated], make)


def _data_facts(plan: Plan) -> dict[str, str]:
    return {"data_end": str(plan.data_end.date()), "inputs_hash": plan.inputs_hash}


@once
def study_report(plan: Plan) -> Entry:
    build, forecast_years = plan.build, [fold.year for fold in findings.forecast_folds(plan)]
    sources = [findings.screen(plan), findings.metrics(plan), findings.drift(plan)]
    if plan.study.has_deal_sheet:
        sources += [trading.deal_sheet(plan), trading.backtest(plan)]
    gaps = {
        fold.year: fold.facts["reason"] or "not built from the files as they now are; run this year to build it"
        for fold in all_folds(plan)
        if fold.year not in forecast_years
    }

    def render() -> dict[str, bytes]:
        report = StudyReport(build.store, plan.study, plan.catalogue, build.is_simulated, plan.data_end, gaps)
        files = report.files()
        if plan.study.has_deal_sheet:
            files["deal_sheet.html"] = deal_sheet_page(report)
            files["backtest.html"] = backtest_page(
                report, bool(sources[-1].facts["trades"]), build.settings.arbitrage.cost_bps
            )
        return files

    facts = sources[0].facts | sources[1].facts | _data_facts(plan) | {"years": forecast_years, "gaps": gaps}
    inputs = [
        [entry.files for entry in sources],
        sources[0].key,
        {name: each.label for name, each in plan.users_features.items()},
    ]
    return _written(build, plan.asset("report"), inputs, render, [f"details/{plan.name}-*"], **facts)


@once
def experiment_report(plan: Plan) -> Entry:
    build = plan.build
    findings.drop_departed_years(plan)
    entries = RESULTS.ensure(plan, [fold.year for fold in RESULTS.current_folds(plan)])
    years = {year: entry.facts for year, entry in entries.items() if "parts" in entry.facts}

    def render() -> dict[str, bytes]:
        return {
            f"{plan.name}.html": experiment_page(
                build.store, EXPERIMENTS[plan.name], plan.design, years, build.is_simulated
            )
        }

    return _written(
        build, plan.asset("report"), [entry.files for entry in entries.values()], render, [], **_data_facts(plan)
    )


def clear(plan: Plan) -> None:
    store = plan.build.store
    for stage in (store.root / plan.asset()).glob("*"):
        # The examples are what shows that the tables hold no row for it.
        if stage.name != "examples" or plan.absent_tables():
            store.remove(plan.asset(stage.name))
    reports = plan.build.home / "reports"
    for path in (
        *reports.glob(f"details/{plan.name}-*"),
        *(reports.glob(f"{plan.name}.html") if plan.name in EXPERIMENTS else ()),
    ):
        path.unlink()


@once
def site(build: Build) -> Entry:
    raw, valid = ({name: stage(build, name).facts for name in TABLES} for stage in (tables.raw, tables.valid))
    reports, skipped, outdated = {}, {}, []
    for plan in (plan_of(build, name) for name in (*STUDIES, *EXPERIMENTS)):
        entry = build.store.entry(plan.asset("report"))
        is_outdated = entry and entry.facts["inputs_hash"] != plan.inputs_hash
        if why := (plan.absent_tables() or is_outdated or (plan.name in STUDIES and not entry)) and plan.skipped():
            clear(plan)
        elif entry and _is_whole(plan):
            reports[plan.name] = entry
            outdated += [plan.name] if is_outdated else []
            continue
        if plan.name in STUDIES:
            skipped[plan.name] = (
                f"Skipped: {why}." if why else f"Not built yet. Run: deal-pipeline run HOME --study {plan.name}"
            )
    facts = {name: entry.facts for name, entry in reports.items()}
    published = [path.name for path in record_files(build.home)]
    inputs = [raw, valid, [entry.key for entry in reports.values()], skipped, outdated, published]
    owned = [*(f"{page}.csv" for pages in PAGES.values() for page in pages), "forecasts.xlsx"]
    render = Site(build.store, build.is_simulated, raw, valid, facts, skipped, outdated).files
    return _written(build, "site", inputs, render, owned)


def _is_whole(plan: Plan) -> bool:
    """Whether the stored tables of a study that this run may not have touched can still be read."""
    stages = ["examples", "screen", "drift", *(["deal_sheet"] if plan.study.has_deal_sheet else [])]
    return plan.name in EXPERIMENTS or all(plan.build.store.entry(plan.asset(stage)) for stage in stages)
