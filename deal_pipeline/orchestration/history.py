"""The Dagster instance of a home, which the command line and the UI share."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.instance import InstanceRef
from dagster._core.storage.event_log import SqliteEventLogStorage

from deal_pipeline.errors import PipelineError
from deal_pipeline.settings import load_settings
from deal_pipeline.warehouse.files import write_whole

POSTGRES_VARIABLE = "DEAL_PIPELINE_POSTGRES_URL"


@lru_cache(maxsize=16)
def _engine(address: str) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(address, connect_args={"timeout": 30, "check_same_thread": False})
    # With write-ahead logging, a power cut may then lose the last events but cannot damage the file.
    sqlalchemy.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL"))
    return engine


class EventLog(SqliteEventLogStorage):
    """Dagster's own, but keeping its connections. A new one for each event costs more than many a stage."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "EventLog":
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            engine = _engine(self.conn_string_for_shard(shard))
            if shard not in self._initialized_dbs:
                self._initdb(engine)
                self._initialized_dbs.add(shard)
            with engine.begin() as connection:
                yield connection


def _storage(folder: Path, postgres_url: str | None) -> dict[str, Any]:
    if not postgres_url:
        # Dagster puts the path into a URL as it is, and would then write its history somewhere else.
        if sqlalchemy.make_url(f"sqlite:///{folder}").database != str(folder):
            raise PipelineError(f"Dagster cannot use a path with ? or a code such as %20 in it. Rename {folder.parent}")
        return {
            "event_log_storage": {
                "module": __name__,
                "class": "EventLog",
                "config": {"base_dir": str(folder / "events")},
            }
        }
    if not find_spec("dagster_postgres"):
        raise PipelineError("postgres_url is set, but its driver is not installed: install the `postgres` extra")
    # SQLAlchemy would take a bare postgresql:// to mean a driver that Dagster does not use.
    os.environ[POSTGRES_VARIABLE] = "postgresql+psycopg2://" + postgres_url.split("://")[-1]
    return {"storage": {"postgres": {"postgres_url": {"env": POSTGRES_VARIABLE}}}}


def open_instance(home: Path) -> dg.DagsterInstance:
    folder = home / "dagster"
    config = {
        "telemetry": {"enabled": False},
        # The UI shows the events of each run, so the terminal is spared them.
        "python_logs": {"python_log_level": "CRITICAL"},
        "nux": {"enabled": False},
        "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
        "concurrency": {"runs": {"max_concurrent_runs": 4}},
        "run_queue": {"dequeue_interval_seconds": 1},
        "run_monitoring": {"enabled": True},
        **_storage(folder, load_settings(home).operations.postgres_url),
    }
    write_whole(folder / "dagster.yaml", json.dumps(config, indent=2, ensure_ascii=False).encode())
    # Dagster takes that file's path for a glob, and silently misses it where the home's name has brackets.
    return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(folder), overrides=config))
