"""Simulated files in a home. They go by their name, and are never mixed with real ones."""

import json
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from deal_pipeline.errors import PipelineError
from deal_pipeline.schema import TABLES
from deal_pipeline.schema.positions import POSITIONS
from deal_pipeline.warehouse.files import bytes_digest, data_files, file_digest, write_whole

if TYPE_CHECKING:
    from deal_pipeline.simulation.market import Size

PREFIX = "simulated-"


def _raw_files(home: Path) -> list[Path]:
    """The tables' files, and the demo's positions. A user's own positions may be in simulated deals."""
    positions = [path for path in data_files(home / "raw" / POSITIONS.name) if path.name.startswith(PREFIX)]
    return [path for table in TABLES for path in data_files(home / "raw" / table)] + positions


def is_simulated(home: Path) -> bool:
    files = _raw_files(home)
    real = [path for path in files if not path.name.startswith(PREFIX)]
    if real and len(real) < len(files):
        raise PipelineError(
            f"{home} mixes simulated files with real ones, such as {real[0].relative_to(home)}. "
            f"Delete the files named {PREFIX}* under raw/, or move yours to a home of their own"
        )
    return bool(files) and not real


def write_market(home: Path, size: Size, as_of: date, seed: int = 0, sentiment_effect: float = 1) -> None:
    """Replaces only files that an earlier call wrote and that nobody has changed since."""
    import pandas as pd

    from deal_pipeline.simulation.market import simulate
    from deal_pipeline.simulation.positions import positions
    from deal_pipeline.warehouse.encoding import parquet_bytes

    ledger = home / "simulated" / "written.json"
    earlier = _raw_files(home)
    written: list[str] = json.loads(ledger.read_bytes()) if ledger.exists() else []
    for path in earlier:
        if not path.name.startswith(PREFIX) or file_digest(path) not in written:
            raise PipelineError(
                f"{path} is not the demo's own file, and simulated data is never mixed with real. "
                "Give the demo a home of its own: deal-pipeline demo FOLDER"
            )
    tables = simulate(size, pd.Timestamp(as_of), seed, sentiment_effect)
    write_whole(home / "simulated" / "truth.parquet", parquet_bytes(tables.pop("truth")))
    tables[POSITIONS.name] = positions(tables["deals"], tables["prices"], tables["companies"])
    contents: dict[Path, bytes | memoryview] = {}
    for name, rows in tables.items():
        folder = home / "raw" / ("events" if name == "filings" else name)
        if name in ("sentiment", "prices"):
            for year, of_year in rows.groupby(rows[TABLES[name].dated_by[0]].dt.year):
                contents[folder / f"{PREFIX}{name}-{year}.parquet"] = parquet_bytes(of_year)
        else:
            contents[folder / f"{PREFIX}{name}.csv"] = rows.to_csv(index=False).encode()
    hashes = {*filter(None, map(file_digest, earlier)), *map(bytes_digest, contents.values())}
    write_whole(ledger, json.dumps(sorted(hashes)).encode())
    for path in set(earlier) - set(contents):
        path.unlink()
    for path, content in contents.items():
        write_whole(path, content)
