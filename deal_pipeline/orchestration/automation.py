"""What starts a refresh by itself, and who hears of a failure."""

import json
import time
import urllib.request
from datetime import datetime
from pathlib import Path
from typing import Any

import dagster as dg

from deal_pipeline.settings import load_settings
from deal_pipeline.warehouse.files import digest, listing

# A copy can stall, so a file must have been left alone this long before a refresh starts for it.
SETTLED_SECONDS = 60


def year_tags(first: int, last: int) -> dict[str, str]:
    return {"dagster/asset_partition_range_start": str(first), "dagster/asset_partition_range_end": str(last)}


def _is_settled(files: list[tuple[str, int, int]]) -> bool:
    return not any(0 <= time.time() - changed / 1e9 < SETTLED_SECONDS for *_, changed in files)


def refreshers(home: Path, first_year: int, job: Any) -> tuple[dg.ScheduleDefinition, dg.SensorDefinition]:
    # The range is worked out at each tick, so the new year joins it on 1 January.
    @dg.schedule(
        cron_schedule="0 6 * * *", job=job, execution_timezone="UTC", default_status=dg.DefaultScheduleStatus.RUNNING
    )
    def daily_refresh(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Brings every year up to date. What is unchanged is reused."""
        if not _is_settled(listing(home / "raw")):
            return dg.SkipReason("A file in raw/ is still changing. The sensor will start the refresh")
        return dg.RunRequest(tags=year_tags(first_year, context.scheduled_execution_time.year))

    @dg.sensor(job=job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def raw_files_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes when files in raw/ have been added, changed or removed, and have stopped changing."""
        files = listing(home / "raw")
        now = digest(files)
        refreshed, seen = json.loads(context.cursor) if context.cursor else (now, now)
        is_due = now != refreshed and now == seen and _is_settled(files)
        context.update_cursor(json.dumps([now if is_due else refreshed, now]))
        if is_due:
            return dg.RunRequest(tags=year_tags(first_year, datetime.now().year))
        return dg.SkipReason("Nothing in raw/ has changed" if now == refreshed else "A file in raw/ is still changing")

    return daily_refresh, raw_files_changed


def causes(events: list[dg.DagsterEvent]) -> list[str]:
    """Why steps failed, each cause once and with no traceback."""
    found = []
    for event in events:
        if event.is_step_failure or event.is_resource_init_failure:
            error: Any = getattr(event.event_specific_data, "error", None)
            error = error.cause if error.cause and error.cls_name != "Failure" else error
            message = error.message.strip()
            found.append(message.split(": ", 1)[1] if error.cls_name == "Failure" else f"{event.step_key}: {message}")
    return list(dict.fromkeys(found))


def failure_notice(home: Path) -> dg.SensorDefinition:
    @dg.run_failure_sensor(monitor_all_code_locations=True, default_status=dg.DefaultSensorStatus.RUNNING)
    def notify_of_failure(context: dg.RunFailureSensorContext) -> None:
        """Posts each failed run to `failure_webhook`, if pipeline.toml sets one."""
        if url := load_settings(home).operations.failure_webhook:
            run = context.dagster_run
            cause = "\n".join(causes(list(context.get_step_failure_events()))) or context.failure_event.message
            notice = {"text": f"deal-pipeline: {run.job_name} failed on {home}: {cause}", "run_id": run.run_id}
            request = urllib.request.Request(url, json.dumps(notice).encode(), {"Content-Type": "application/json"})
            urllib.request.urlopen(request, timeout=20).close()

    return notify_of_failure
