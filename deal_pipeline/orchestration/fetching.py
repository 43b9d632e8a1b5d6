"""The job that fetches the SEC's index, and its schedule, which does nothing until a contact is set."""

from datetime import date
from pathlib import Path

import dagster as dg

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.home import settings_or_defaults
from deal_pipeline.orchestration.refusals import as_failure
from deal_pipeline.orchestration.tags import HOME
from deal_pipeline.settings import load_settings
from deal_pipeline.warehouse.files import sole_writer


def fetch_schedule(home: Path) -> dg.ScheduleDefinition:
    @dg.op
    def fetch_sec_index(context: dg.OpExecutionContext) -> None:
        from deal_pipeline.sec import fetch_index

        with as_failure(), sole_writer(home):
            events = load_settings(home).events
            if not events.sec_contact:
                raise PipelineError("set events.sec_contact in pipeline.toml to your name and email address")
            for line in fetch_index(home, events.sec_contact, None, events.sec_url, date.today()):
                context.log.info(line)

    @dg.job(run_tags={HOME: str(home)})
    def fetch_sec() -> None:
        """Downloads the quarters of the SEC's filing index that are absent or still open."""
        fetch_sec_index()

    # A job of its own, half an hour before the refresh, so that a failed download does not stop that.
    @dg.schedule(
        cron_schedule="30 5 * * *",
        job=fetch_sec,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def daily_fetch() -> dg.RunRequest | dg.SkipReason:
        """Fetches the SEC's index, if pipeline.toml sets events.sec_contact."""
        if settings_or_defaults(home).events.sec_contact:
            return dg.RunRequest()
        return dg.SkipReason("Nothing is fetched, as pipeline.toml sets no events.sec_contact")

    return daily_fetch
