"""Whole files or none, content hashes, and one writer at a time."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from deal_pipeline.errors import PipelineError

UNFINISHED = ".unfinished"


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:24]


def bytes_digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def file_digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def write_whole(path: Path, content: bytes | memoryview, durable: bool = False) -> str:
    """Replaces a file in one step, unless it already holds this content. Returns the content's hash."""
    hashed = bytes_digest(content)
    if file_digest(path) == hashed:
        return hashed
    unfinished = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise PipelineError(f"cannot write {path}: {error.strerror}. Mend that and run again") from error
    return hashed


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


def listing(folder: Path) -> list[tuple[str, int, int]]:
    """Each data file's name, size and time of last change."""
    stats = ((path, path.stat()) for path in data_files(folder))
    return [(path.relative_to(folder).as_posix(), stat.st_size, stat.st_mtime_ns) for path, stat in stats]


@cache
def code_version() -> str:
    """Changes with any file of this package, and with the version of Python or of a library that it needs."""
    package = Path(__file__).parents[1]
    sources = [path for path in data_files(package) if "__pycache__" not in path.parts]
    needs = [need for need in requires("deal-pipeline") or [] if ";" not in need]
    names = [need.replace("<", "=").replace(">", "=").split("=")[0] for need in needs]
    xgboost = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
    return digest(sys.version_info[:2], list(map(file_digest, sources)), list(map(version, [*names, xgboost])))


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
