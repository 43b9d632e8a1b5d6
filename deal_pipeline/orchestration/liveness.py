"""Tells a killed run from a slow one, which Dagster's default run launcher cannot.

A run holds a lock file while it works, and deletes it at its end. The system frees the lock of a process that dies.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

FOLDER = Path("dagster") / "running"


@contextmanager
def alive(home: Path, run_id: str) -> Iterator[None]:
    """Marks a run as alive. The marker is made under the lock, so that nobody finds it unguarded."""
    marker = home / FOLDER / run_id
    lock = FileLock(marker.with_suffix(".lock"), is_singleton=True)
    with lock:
        marker.touch()
        try:
            yield
        finally:
            if lock.lock_counter == 1:
                marker.unlink(missing_ok=True)
    if not lock.is_locked:
        Path(lock.lock_file).unlink(missing_ok=True)


def fail_killed_runs(home: Path, instance: dg.DagsterInstance) -> int:
    """Marks each run whose process has died as failed, and counts them."""
    failed = 0
    for marker in (home / FOLDER).glob("*"):
        if marker.suffix:
            continue
        with suppress(Timeout), FileLock(marker.with_suffix(".lock"), timeout=0):
            run = instance.get_run_by_id(marker.name)
            # A run of another Dagster instance keeps its marker for that one.
            if not marker.exists() or run is None:
                continue
            if not run.is_finished:
                instance.report_run_failed(run, "Its process was killed. Run it again")
                failed += 1
            marker.unlink()
    return failed
