"""Tells, without loading the pipeline, that a run would find nothing new."""

import json
from datetime import date
from pathlib import Path
from typing import Any

from deal_pipeline.warehouse.files import data_files, digest, file_digest, listing, write_whole
from deal_pipeline.warehouse.versions import package_version

# It lies with the run history, so that a run fills in a history that was deleted.
STAMP = Path("dagster") / "last-run.json"


def inputs_of(home: Path, request: Any) -> str:
    files = [*data_files(home / "raw"), home / "pipeline.toml", home / "rates.csv"]
    return digest(package_version(), request, [(path.relative_to(home), file_digest(path)) for path in files])


def _state(home: Path, inputs: str, as_of: date, settled_on: str) -> str:
    outputs = [listing(home / folder) for folder in ("warehouse", "reports", "published")]
    return digest(inputs, min(str(as_of), settled_on), outputs)


def remember(home: Path, inputs: str, as_of: date, settled_on: str, lines: list[str]) -> None:
    stamp = {"state": _state(home, inputs, as_of, settled_on), "settled_on": settled_on, "lines": lines}
    write_whole(home / STAMP, json.dumps(stamp).encode())


def recall(home: Path, inputs: str, as_of: date) -> list[str] | None:
    """What the last run said, if it had these inputs and nothing that it wrote has been touched."""
    try:
        stamp = json.loads((home / STAMP).read_bytes())
    except (OSError, ValueError):
        return None
    return list(stamp["lines"]) if stamp["state"] == _state(home, inputs, as_of, stamp["settled_on"]) else None
