"""One tick of a home's daily schedule, and the run that it asks for, with the home's own run history."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.orchestration.jobs import definitions

if __name__ == "__main__":
    home = Path(sys.argv[1]).resolve()
    defs = definitions(home)
    with open_instance(home) as instance:
        context = dg.build_schedule_context(instance, datetime.now(UTC), repository_def=defs.get_repository_def())
        (request,) = defs.resolve_schedule_def("daily_refresh").evaluate_tick(context).run_requests
        job = defs.resolve_job_def("refresh")
        job.execute_in_process(instance=instance, asset_selection=request.asset_selection, tags=request.tags)
