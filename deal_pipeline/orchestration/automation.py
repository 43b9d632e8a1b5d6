"""What keeps a home up to date by itself."""

import json
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import key_of
from deal_pipeline.orchestration.liveness import fail_killed_runs
from deal_pipeline.orchestration.sources import changed_sources
from deal_pipeline.orchestration.tags import IS_REFRESH, year_tags
from deal_pipeline.settings import RATES_FILE
from deal_pipeline.warehouse.files import Listing, data_files, digest, listing
from deal_pipeline.warehouse.ledger import Node

# A copy can stall, so a file must have been left alone this long before a refresh starts for it.
SETTLED_SECONDS = 60
TICK_SECONDS = 30
RUNNING = dg.DefaultSensorStatus.RUNNING


def _users_files(home: Path) -> Listing:
    """The files under raw/, pipeline.toml and rates.csv."""
    stats = {name: (home / name).stat() for name in ("pipeline.toml", RATES_FILE) if (home / name).is_file()}
    return listing(home / "raw") + [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()]


def _is_settled(files: Listing) -> bool:
    return not any(0 <= time.time() - changed / 1e9 < SETTLED_SECONDS for *_, changed in files)


@dataclass(frozen=True)
class Refreshers:
    """The schedule and the sensor that start the job `refresh`."""

    home: Path
    nodes: dict[str, Node]
    assets: list[str]
    job: Any

    def _selection(self) -> tuple[list[str], list[str]]:
        """The assets that are out of date, and those that every refresh runs."""
        try:
            home = Home(self.home, self.nodes, date.today())
            return [asset for asset in self.assets if not home.ledger.is_up_to_date(asset)], home.always_refreshed()
        except PipelineError:
            # A run will fail on the same fault, and send its notice.
            return self.assets, []

    def _request(self, assets: list[str], year: int) -> dg.RunRequest:
        """A refresh of one year. The run itself asks for any earlier year that is not up to date."""
        selection = [key_of(asset) for asset in self.assets if asset in assets]
        return dg.RunRequest(asset_selection=selection, tags=year_tags(range(year, year + 1)) | {IS_REFRESH: "true"})

    def schedule(self) -> dg.ScheduleDefinition:
        @dg.schedule(
            cron_schedule="0 6 * * *",
            job=self.job,
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
        def daily_refresh(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
            """Brings every year up to date. What is unchanged is reused."""
            if not _is_settled(listing(self.home / "raw")):
                return dg.SkipReason("A file in raw/ is still changing. The sensor will start the refresh")
            outdated, always = self._selection()
            return self._request(outdated + always, context.scheduled_execution_time.year)

        return daily_refresh

    def sensor(self) -> dg.SensorDefinition:
        @dg.sensor(job=self.job, minimum_interval_seconds=TICK_SECONDS, default_status=RUNNING)
        def raw_files_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
            """Refreshes when files in raw/ or pipeline.toml have come, changed or gone, and have stopped changing."""
            files = _users_files(self.home)
            now = digest(files)
            handled, seen = json.loads(context.cursor) if context.cursor else (None, now)
            is_due = now != handled and now == seen and _is_settled(files)
            context.update_cursor(json.dumps([now if is_due else handled, now]))
            if not is_due:
                return dg.SkipReason("No file has changed" if now == handled else "A file is still changing")
            if handled is None and not data_files(self.home / "raw"):
                return dg.SkipReason("There is no file in raw/ yet")
            outdated, always = self._selection()
            if not outdated:
                return dg.SkipReason("The home is up to date with its files")
            return self._request(outdated + always, date.today().year)

        return raw_files_changed


def watch_sensor(home: Path) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=10, default_status=RUNNING)
    def watch_files_and_runs(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Observes changed files, so that what was read from them shows as stale, and marks killed runs as failed."""
        fail_killed_runs(home, context.instance)
        now = digest(_users_files(home))
        observations = changed_sources(home, context.instance) if now != context.cursor else []
        return dg.SensorResult(asset_events=[*observations], cursor=now)

    return watch_files_and_runs
