"""The resource `home`, which every asset and the IO manager take."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.workers import stop_torch_workers
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.instance import history_kept_open
from deal_pipeline.orchestration.liveness import alive, fail_killed_runs
from deal_pipeline.orchestration.refusals import as_failure
from deal_pipeline.orchestration.runs import Requester
from deal_pipeline.orchestration.sources import changed_sources
from deal_pipeline.orchestration.tags import IS_REFRESH, REQUESTED_BY, years_of
from deal_pipeline.warehouse.files import sole_writer
from deal_pipeline.warehouse.ledger import Node

AS_OF = dg.Field(str, is_required=False, description="Hide every fact after this date, as YYYY-MM-DD. Default: today")


def _as_of(text: str | None) -> date:
    try:
        return date.fromisoformat(text) if text else date.today()
    except ValueError:
        raise PipelineError(f"as_of must be a date such as 2024-06-30, not {text!r}") from None


def _request_prerequisites(requester: Requester, assets: list[str], years: range) -> bool:
    """Asks for all that a job's years rest on, and says whether they have it."""
    try:
        requester.read_files()
    except PipelineError:
        # A file is bad. The run itself will come to it, and show it in its own check.
        return False
    requester.build_other_years(assets, years)
    return True


def home_resource(
    path: Path, nodes: dict[str, Node], jobs: dict[str, list[str]], job_now: Callable[[str], dg.JobDefinition]
) -> dg.ResourceDefinition:
    """`jobs` gives the assets of each job that asks for what it needs when it is run whole."""

    def requester_for(run: dg.DagsterRun, instance: dg.DagsterInstance, as_of: date, log: Any) -> Requester | None:
        """None for a run of only some assets, and for one that was itself requested."""
        assets = set(jobs.get(run.job_name, ()))
        selected = {key.to_user_string() for key in run.asset_selection} if run.asset_selection else assets
        is_whole = selected >= assets or IS_REFRESH in run.tags
        if REQUESTED_BY in run.tags or not assets or not is_whole:
            return None

        def announce(title: str, count: int) -> None:
            log.info(f"A run of its own builds {count} assets for this one: {title}")

        return Requester(path, as_of, instance, nodes, job_now, run.job_name, run.run_id, announce)

    @dg.resource(config_schema={"as_of": AS_OF}, description=f"The home {path}. One run at a time works on it.")
    def home(context: dg.InitResourceContext) -> Iterator[Home]:
        run = context.run
        instance = context.instance
        with as_failure():
            as_of = _as_of(context.resource_config.get("as_of"))
            opened = Home(path, nodes, as_of)
        if not run or not instance:
            # A notebook is loading a value.
            yield opened
            return
        with alive(path, run.run_id), sole_writer(path), history_kept_open(path), ExitStack() as at_end, as_failure():
            at_end.callback(stop_torch_workers)
            fail_killed_runs(path, instance)
            for observation in changed_sources(path, instance):
                instance.report_runless_asset_event(observation)
            # The settings may have changed while the run waited its turn.
            opened = Home(path, nodes, as_of)
            at_end.callback(opened.free_market)
            opened.has_prerequisites = REQUESTED_BY in run.tags
            if requester := requester_for(run, instance, as_of, context.log):
                opened.has_prerequisites = _request_prerequisites(requester, jobs[run.job_name], years_of(run))
            yield opened
            if requester:
                requester.update_site()

    return home
