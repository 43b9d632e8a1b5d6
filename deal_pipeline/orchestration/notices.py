"""Tells a webhook of each failed run."""

import json
import re
import time
import tomllib
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

import dagster as dg

from deal_pipeline.orchestration.automation import RUNNING, TICK_SECONDS
from deal_pipeline.orchestration.causes import causes
from deal_pipeline.orchestration.lineage import SITE, key_of
from deal_pipeline.orchestration.tags import COMMAND_LINE, HOME, REQUESTED_BY
from deal_pipeline.warehouse.ledger import Node

# The sensor's first tick looks no further back than this.
LOOK_BACK_SECONDS = 3600
NOTICES_A_TICK = 20
WEBHOOK = re.compile(r"""^[^#\n]*\bfailure_webhook\s*=\s*("[^"\n]*"|'[^'\n]*')""", re.MULTILINE)
FAILURES = {
    dg.DagsterEventType.STEP_FAILURE,
    dg.DagsterEventType.RESOURCE_INIT_FAILURE,
    dg.DagsterEventType.RUN_FAILURE,
}


class _KeepPosting(urllib.request.HTTPRedirectHandler):
    """Follows a redirect with the same POST. urllib would send an empty GET, and call that delivered."""

    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        return urllib.request.Request(newurl, req.data, req.headers)


def post(url: str, notice: dict[str, str]) -> None:
    """Raises unless the webhook accepts the notice."""
    request = urllib.request.Request(url, json.dumps(notice).encode(), {"Content-Type": "application/json"})
    urllib.request.build_opener(_KeepPosting).open(request, timeout=20).close()


def webhook_of(home: Path) -> str | None:
    """`failure_webhook`, read from its own line, as the failure may be a typo elsewhere in pipeline.toml."""
    with suppress(FileNotFoundError):
        if found := WEBHOOK.search((home / "pipeline.toml").read_text(encoding="utf-8", errors="replace")):
            return str(tomllib.loads(f"url = {found[1]}")["url"])
    return None


def _needs_notice(run: dg.DagsterRun, home: Path, nodes: dict[str, Node]) -> bool:
    """Whether it is a run of this home's assets. A prerequisite fails its asker too, so it needs none."""
    is_prerequisite = run.tags.get(REQUESTED_BY, COMMAND_LINE) != COMMAND_LINE and run.asset_selection != {key_of(SITE)}
    if is_prerequisite:
        return False
    if HOME in run.tags:
        return run.tags[HOME] == str(home)
    return any(key.to_user_string() in nodes for key in run.asset_selection or ())


def _notice(run: dg.DagsterRun, home: Path, instance: dg.DagsterInstance) -> dict[str, str]:
    records = instance.get_records_for_run(run.run_id, of_type=FAILURES).records
    events = [event for record in records if (event := record.event_log_entry.dagster_event)]
    cause = "\n".join(causes(events))
    return {"text": f"deal-pipeline: {run.job_name} failed on {home}: {cause}", "run_id": run.run_id}


def failure_sensor(home: Path, nodes: dict[str, Node]) -> dg.SensorDefinition:
    # Dagster's own run-failure sensor moves past a run even when the notice could not be delivered.
    @dg.sensor(minimum_interval_seconds=TICK_SECONDS, default_status=RUNNING)
    def notify_of_failure(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Posts each failed run to `failure_webhook`, if pipeline.toml sets one, and tries until it is delivered."""
        position = json.loads(context.cursor or "{}")
        since = position.get("since", time.time() - LOOK_BACK_SECONDS)
        after = position.get("after")
        wanted = dg.RunStatusChangeRecordsFilter(
            dg.DagsterEventType.RUN_FAILURE, after_storage_id=after, after_timestamp=since
        )
        url = webhook_of(home)
        outcome = "No run has failed"
        for record in context.instance.fetch_run_status_changes(wanted, NOTICES_A_TICK, ascending=True).records:
            run = context.instance.get_run_by_id(record.run_id)
            if url and run and _needs_notice(run, home, nodes):
                try:
                    post(url, _notice(run, home, context.instance))
                except (OSError, ValueError, HTTPException) as error:
                    outcome = f"The notice of the run {run.run_id} was not delivered, and will be sent again: {error}"
                    context.log.error(outcome)
                    break
                outcome = f"Sent the notice of the run {run.run_id}"
            after = record.storage_id
        context.update_cursor(json.dumps({"since": since, "after": after}))
        return dg.SkipReason(outcome)

    return notify_of_failure
