"""Sends the alerts on held and watched names to the webhook, each once."""

import json
from http.client import HTTPException
from pathlib import Path

import dagster as dg
from filelock import FileLock

from deal_pipeline.orchestration.automation import RUNNING, TICK_SECONDS
from deal_pipeline.orchestration.desk_assets import CHANGES
from deal_pipeline.orchestration.home import settings_or_defaults
from deal_pipeline.orchestration.notices import post
from deal_pipeline.warehouse.files import write_whole
from deal_pipeline.warehouse.store import Store

# It lies beside the alerts, so that neither outlives the other.
DELIVERED = Path("warehouse") / CHANGES / "delivered.json"


def deliver_alerts(home: Path) -> str | None:
    """Posts the alerts that are not delivered yet, oldest first. If one is refused, it stops and says why."""
    url = settings_or_defaults(home).alert_webhook
    stored = Store(home).stored(CHANGES)
    if not url or not stored:
        return None
    # The command line and the sensor may both come here at once.
    with FileLock(home / ".alerts.lock"):
        delivered = json.loads((home / DELIVERED).read_bytes()) if (home / DELIVERED).exists() else []
        alerts = stored.frame("alerts")
        waiting = alerts[~alerts.alert_id.isin(delivered)].to_dict("records")
        for sent, alert in enumerate(waiting):
            try:
                post(url, alert)
            except (OSError, ValueError, HTTPException) as error:
                return f"Alerts that were not delivered, and will be sent again: {len(waiting) - sent:,} ({error})"
            delivered.append(alert["alert_id"])
            write_whole(home / DELIVERED, json.dumps(delivered).encode(), durable=True)
    return None


def alert_sensor(home: Path) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=TICK_SECONDS, default_status=RUNNING)
    def send_alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Posts each alert on a held or watched name to the webhook, and tries until it is delivered."""
        if fault := deliver_alerts(home):
            context.log.error(fault)
        return dg.SkipReason(fault or "No alert is waiting")

    return send_alerts
