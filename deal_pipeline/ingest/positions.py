"""The files in raw/positions/, as checked rows."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.reader import FileSummary, empty_rows, read_table
from deal_pipeline.schema.positions import POSITIONS
from deal_pipeline.settings import Settings
from deal_pipeline.warehouse.files import Listing


@dataclass(frozen=True)
class Positions:
    # A short position's shares are negative.
    rows: pd.DataFrame
    notes: list[str]


def _row_faults(rows: pd.DataFrame, summary: FileSummary) -> list[str]:
    """Any bad row is a fault, as the totals would be wrong without it."""
    reasons = rows.reason.mask(rows.deal_id.isna() & rows.ticker.isna(), "it has no deal_id or ticker")
    reasons = reasons.mask((rows.side == "long") & (rows.shares < 0), "it is long, and its shares are negative")
    faults = [f"row {rows.row_number[place]}: {reason}" for place, reason in reasons.dropna().items()]
    faults += [f"{example} cannot be read as {column}" for column, example in summary.bad_examples.items()]
    return [f"{summary.file}, {fault}" for fault in faults]


def read_positions_file(path: Path, name: str, settings: Settings) -> tuple[pd.DataFrame, FileSummary]:
    """One file's rows and its summary, which has a `fault` if any row is bad."""
    rows, summary = read_table(path, name, POSITIONS, settings.positions, ExchangeRates())
    if summary.layout and not set(POSITIONS.key).intersection(summary.gives):
        summary.fault = (
            f"{name}: no column gives deal_id or ticker. "
            "Add one, or name its header under [positions.columns] in pipeline.toml"
        )
    summary.fault = summary.fault or "\n".join(_row_faults(rows, summary)) or None
    if unknown := [header for header, use, _ in summary.columns if use == "unknown"]:
        effect = "" if "shares" in summary.gives else ". No column gives shares, so its names are only watched"
        summary.notes.append(f"these columns are not read: {', '.join(unknown)}{effect}")
    return rows.assign(shares=rows.shares.mask(rows.side == "short", -rows.shares.abs())), summary


def read_positions(folder: Path, files: Listing, settings: Settings) -> Positions:
    """The rows of all the listed files. It raises if one of them cannot be used."""
    read = [read_positions_file(folder / file, file, settings) for file, *_ in files]
    if faults := [line for _, summary in read for line in (summary.fault or "").splitlines()]:
        raise PipelineError("\n".join(line if line.startswith(" ") else f"raw/positions/{line}" for line in faults))
    rows = pd.concat([empty_rows(POSITIONS), *(rows for rows, _ in read)], ignore_index=True)
    notes = [f"{summary.file}: {note}" for _, summary in read for note in summary.notes]
    return Positions(rows.drop(columns=["side", "reason"]), notes)
