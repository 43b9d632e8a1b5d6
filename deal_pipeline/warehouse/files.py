"""Whole files or none, content hashes, and one writer at a time."""

import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from deal_pipeline.errors import PipelineError

UNFINISHED = ".unfinished"
# A file that changed more recently than this may still be being copied.
QUIET_SECONDS = 2.0
Listing = list[tuple[str, int, int]]


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:24]


def bytes_digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def file_digest(path: Path) -> str | None:
    """The hash of a file's content, or None if there is no file. A file that has not been touched is read once."""
    if not path.is_file():
        return None
    stat = path.stat()
    # A file's clock is coarse, so one that has just changed may change again unseen.
    if time.time() - max(stat.st_mtime, stat.st_ctime) < QUIET_SECONDS:
        return _content_digest(path)
    return _remembered_digest(path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=50_000)
def _remembered_digest(path: Path, *marks_of_change: int) -> str:
    return _content_digest(path)


def _content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def unfinished(path: Path) -> Path:
    """The hidden file beside a path that holds its next content."""
    return path.with_name(f".{path.name}{UNFINISHED}")


def write_unfinished(path: Path, content: bytes | memoryview, durable: bool = False) -> None:
    """Writes a file's next content beside it, so that one rename can put it in place."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished(path).open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        unfinished(path).unlink(missing_ok=True)
        raise PipelineError(f"cannot write {path}: {error.strerror}. Mend that and run again") from error


def finish(path: Path, may_be_open: bool = False) -> None:
    """Puts a file's next content in its place. One that `may_be_open` is left as it is if Windows refuses that."""
    try:
        unfinished(path).replace(path)
    except OSError as error:
        if may_be_open and isinstance(error, PermissionError):
            return
        raise PipelineError(f"cannot write {path}: {error.strerror}. Mend that and run again") from error


def write_whole(path: Path, content: bytes | memoryview, durable: bool = False) -> None:
    """Replaces a file in one step, unless it already holds this content."""
    if file_digest(path) != bytes_digest(content):
        write_unfinished(path, content, durable)
        finish(path)


def data_files(folder: Path) -> list[Path]:
    """Every file under a folder but hidden ones, unfinished downloads, and what Office and Windows leave."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.name.lower() not in ("thumbs.db", "desktop.ini")
        and path.suffix.lower() not in (".part", ".partial", ".crdownload", ".filepart", ".tmp")
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def listing(folder: Path) -> Listing:
    """Each data file's name, size and time of last change."""
    stats = ((path, path.stat()) for path in data_files(folder))
    return [(path.relative_to(folder).as_posix(), stat.st_size, stat.st_mtime_ns) for path, stat in stats]


def quiet_listing(folder: Path) -> Listing:
    """The folder's listing, once no file in it has changed for a moment."""
    seen = listing(folder)
    while (age := time.time() - max((changed for *_, changed in seen), default=0) / 1e9) < QUIET_SECONDS:
        time.sleep(QUIET_SECONDS - max(age, 0))
        before = seen
        seen = listing(folder)
        if seen == before:
            break
    return seen


def existing_home(path: Path) -> Path:
    if not (path / "raw").is_dir():
        raise PipelineError(
            f"{path} is not a home: it has no raw/ folder. "
            "Put files under raw/deals/ or raw/companies/, or try `deal-pipeline demo`"
        )
    return path.resolve()


@contextmanager
def sole_writer(home: Path) -> Iterator[None]:
    """Waits for any other run on the home. The system frees the lock of a process that dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(home.resolve() / ".lock", is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another run on {home} to end", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
