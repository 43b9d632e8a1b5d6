"""Tells, without loading the pipeline, that a run would find nothing new."""

import json
from datetime import date
from pathlib import Path
from typing import Any

from deal_pipeline.plugins import named_code_version
from deal_pipeline.warehouse.files import data_files, digest, file_digest, listing, write_whole
from deal_pipeline.warehouse.versions import package_version

# It lies with the run history, so that a run fills in a history that was deleted.
STAMP = Path("dagster") / "last-run.json"


def inputs_of(home: Path, request: Any) -> str:
    files = [*data_files(home / "raw"), home / "pipeline.toml", home / "rates.csv"]
    settings = home / "pipeline.toml"
    users_code = named_code_version(settings.read_text(errors="replace")) if settings.is_file() else ""
    return digest(
        package_version(), users_code, request, [(path.relative_to(home), file_digest(path)) for path in files]
    )


def _state(home: Path, inputs: str, as_of: date, stamp: dict[str, Any]) -> str:
    """A hash of the inputs, the outputs, and all that the as-of date and today's date can change."""
    outputs = [listing(home / folder) for folder in ("warehouse", "reports", "published")]
    days = [min(str(day), stamp["settled_on"]) for day in (as_of, date.today())]
    are_stale = [day < str(as_of) for day in stamp.get("fresh_through", [])]
    return digest(inputs, days, are_stale, outputs)


def remember(
    home: Path, inputs: str, as_of: date, settled_on: date, fresh_through: list[date], lines: list[str]
) -> None:
    """Stores what a run said, and the days after which it might say something else."""
    stamp = {"settled_on": str(settled_on), "fresh_through": list(map(str, fresh_through)), "lines": lines}
    write_whole(home / STAMP, json.dumps(stamp | {"state": _state(home, inputs, as_of, stamp)}).encode())


def recall(home: Path, inputs: str, as_of: date) -> list[str] | None:
    """What the last run said, if it had these inputs and nothing that it wrote has been touched."""
    try:
        stamp = json.loads((home / STAMP).read_bytes())
    except OSError, ValueError:
        return None
    return list(stamp["lines"]) if stamp["state"] == _state(home, inputs, as_of, stamp) else None
