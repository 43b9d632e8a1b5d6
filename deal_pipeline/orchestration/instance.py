"""The Dagster instance of a home, which the command line and the UI share."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from deal_pipeline.errors import PipelineError
from deal_pipeline.settings import load_settings
from deal_pipeline.warehouse.files import write_whole

EVENTS = Path("history") / "runs"
POSTGRES_VARIABLE = "DEAL_PIPELINE_POSTGRES_URL"
POSTGRES = {"storage": {"postgres": {"postgres_url": {"env": POSTGRES_VARIABLE}}}}
DEFAULTS = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "concurrency": {"runs": {"max_concurrent_runs": 4}},
    "run_queue": {"dequeue_interval_seconds": 1},
    # A run that is killed before it has started is noticed by its timeout.
    "run_monitoring": {"enabled": True},
}
# The dagster.yaml of format 1 was written anew by every command, and had this, which no later one has.
FORMAT_1_MARK = {"python_log_level": "CRITICAL"}


def _migrate_format_1(folder: Path) -> None:
    """Moves format 1's events to where Dagster's own storage keeps them."""
    (folder / EVENTS).mkdir(parents=True, exist_ok=True)
    for path in sorted((folder / "events").glob("*")):
        path.replace(folder / EVENTS / path.name)
    shutil.rmtree(folder / "events", ignore_errors=True)


def _is_format_1(path: Path, config: dict[str, Any]) -> bool:
    return path.read_bytes().startswith(b"{") and config.get("python_logs") == FORMAT_1_MARK


def instance_config(home: Path) -> dict[str, Any]:
    """The home's dagster.yaml. We write it where there is none or it is ours, and keep the user's own."""
    path = home / "dagster" / "dagster.yaml"
    postgres_url = load_settings(home).operations.postgres_url
    if postgres_url:
        if not find_spec("dagster_postgres"):
            raise PipelineError("postgres_url is set, but its driver is not installed: install the `postgres` extra")
        # SQLAlchemy would take a bare postgresql:// to mean a driver that Dagster does not use.
        os.environ[POSTGRES_VARIABLE] = "postgresql+psycopg2://" + postgres_url.split("://")[-1]
    ours = [yaml.safe_dump(config).encode() for config in (DEFAULTS, DEFAULTS | POSTGRES)]
    if path.exists() and path.read_bytes() not in ours:
        config: dict[str, Any] = yaml.safe_load(path.read_bytes()) or {}
        if not _is_format_1(path, config):
            if postgres_url and "storage" not in config:
                raise PipelineError(f"postgres_url is set, so add this to your {path}:\n{yaml.safe_dump(POSTGRES)}")
            return config
        _migrate_format_1(path.parent)
    config = DEFAULTS | POSTGRES if postgres_url else DEFAULTS
    write_whole(path, yaml.safe_dump(config).encode())
    return config


def open_instance(home: Path) -> dg.DagsterInstance:
    # Dagster puts the path into a URL as it is, and would then write its history somewhere else.
    if re.search(r"\?|%[0-9a-fA-F]{2}", str(home)):
        raise PipelineError(f"Dagster cannot use a path with ? or a code such as %20 in it. Rename {home}")
    config = instance_config(home)
    if "telemetry" not in config:
        os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    # Given as overrides, since Dagster takes the file's path for a glob, and misses it if the path has brackets.
    return dg.DagsterInstance.local_temp(str(home / "dagster"), {"telemetry": {"enabled": False}} | config)


@contextmanager
def history_kept_open(home: Path) -> Iterator[None]:
    """Holds an idle connection to the SQLite file that every asset's events go to, if the home has that file.

    Dagster connects anew for each event, and SQLite tidies up and syncs whenever the last connection closes. This
    spares a third of the CPU time of an event. A run's own file is not held, as the UI watches for those syncs.
    """
    index = home / "dagster" / EVENTS / "index.db"
    with closing(sqlite3.connect(index if index.exists() else ":memory:")) as connection:
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        yield
