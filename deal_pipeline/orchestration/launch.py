"""Runs that the command line starts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import dagster as dg
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.automation import causes, year_tags
from deal_pipeline.orchestration.history import open_instance
from deal_pipeline.orchestration.jobs import REFRESH, definitions, job_name
from deal_pipeline.orchestration.resource import ON_STEP, SHARED_BUILD
from deal_pipeline.schema import TABLES
from deal_pipeline.settings import load_settings
from deal_pipeline.stages import summary, tables
from deal_pipeline.stages.build import Build
from deal_pipeline.stages.comparing import newest_labelled_year, without_results
from deal_pipeline.stages.plan import check_recipes, plan_of
from deal_pipeline.studies import STUDIES

FROM_COMMAND_LINE = "deal-pipeline/command-line"
Launch = Callable[[str, range], None]


@contextmanager
def _progress(title: str, steps: int) -> Iterator[None]:
    columns = "{task.description:<28}", BarColumn(24), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(title, total=steps + 1)
        ON_STEP.set(lambda name: bar.update(task, advance=1, description=name))
        yield
        bar.update(task, advance=1, description=title)


@contextmanager
def _launcher(build: Build, name: str, experiments: list[str]) -> Iterator[Launch]:
    """The caller holds the home's lock. Gives a function that runs one group of a job's assets on some years."""
    job = definitions(build.home, experiments).resolve_job_def(name)
    config = {"resources": {"home": {"config": {"path": str(build.home), "as_of": str(build.as_of.date())}}}}
    with open_instance(build.home) as instance:
        unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
        for killed in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags={FROM_COMMAND_LINE: str(build.home)})):
            instance.report_run_failed(killed, "The process ended before the run did")

        def launch(group: str, years: range) -> None:
            graph = job.asset_layer.asset_graph
            keys = [key for key in job.asset_layer.executable_asset_keys if graph.get(key).group_name == group]
            tags = {FROM_COMMAND_LINE: str(build.home), **(year_tags(years[0], years[-1]) if years else {})}
            with _progress(group, len(keys)):
                result = job.execute_in_process(config, instance, raise_on_error=False, asset_selection=keys, tags=tags)
                if not result.success:
                    raise PipelineError("\n".join(causes(list(result.all_events))) or "the run failed")

        token = SHARED_BUILD.set(build)
        try:
            yield launch
        finally:
            SHARED_BUILD.reset(token)


def _span(years: list[int], asked: range | None, build: Build) -> range:
    """The asked years, or those that have rows."""
    known = [year for year in years if build.settings.first_year <= year <= build.as_of.year] or [build.as_of.year]
    return asked or range(min(known), max(known) + 1)


def _start(home: Path, years: range | None, as_of: date) -> Build:
    build = Build(home, load_settings(home), as_of)
    if years and not build.settings.first_year <= years[0] <= years[-1] <= as_of.year:
        raise PipelineError(f"--years must lie between first_year, {build.settings.first_year}, and {as_of.year}")
    return build


def _read_tables(build: Build, launch: Launch, years: range | None) -> None:
    launch("raw", range(0))
    launch("tables", _span([year for name in TABLES for year in tables.raw(build, name).facts["years"]], years, build))


def run(home: Path, studies: list[str], years: range | None, as_of: date) -> summary.Summary:
    build = _start(home, years, as_of)
    plans = [plan_of(build, name) for name in studies or STUDIES]
    for plan in plans:
        check_recipes(plan)
    with _launcher(build, REFRESH, []) as launch:
        _read_tables(build, launch, years)
        for plan in plans:
            if not plan.skipped():
                launch(plan.name, _span(plan.years, years, build))
        launch("reports", range(0))
    return summary.of_run(build, plans)


def experiment(home: Path, name: str, years: range | None) -> list[str]:
    build = _start(home, years, date.today())
    with _launcher(build, job_name(name), [name]) as launch:
        _read_tables(build, launch, years)
        plan = plan_of(build, name)
        newest = newest_labelled_year(plan)
        years = years or range(newest, newest + 1)
        launch(job_name(name), years)
    reasons = without_results(plan, years)
    for year, reason in reasons.items():
        print(f"{year} has no result: {reason}", file=sys.stderr)
    if not (done := [year for year in plan.years if year in years and year not in reasons]):
        raise PipelineError(f"{name} has no result for those years")
    return summary.of_experiment(plan, done)
