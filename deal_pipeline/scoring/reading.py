"""Reads a file of rows to score."""

from pathlib import Path

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.merge import Merged, merge_rows
from deal_pipeline.ingest.reader import FileSummary, read_file
from deal_pipeline.loading import valid_rows
from deal_pipeline.settings import Settings
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.store import Store


def read_rows(store: Store, settings: Settings, path: Path, wanted: list[str]) -> tuple[str, Merged, FileSummary]:
    """The table that the file holds, and its rows."""
    faults = []
    for name in dict.fromkeys(STUDIES[study].table for study in wanted):
        rows, summary = read_file(path, path.name, name, settings, has_outcomes=False)
        if not summary.fault:
            known = valid_rows(settings.table(name), store.years(f"valid_{name}"))
            return name, merge_rows(rows, settings.table(name), known), summary
        faults.append(f"As {name}, {summary.fault}")
    raise PipelineError("\n".join(faults))


def reading_warning(summary: FileSummary) -> str:
    """What of the file was not read, in words. It is empty if all was."""
    unknown = ", ".join(header for header, use, _ in summary.columns if use != "used")
    cells = (f"{count:,} unreadable in {name}, taken as missing" for name, count in summary.bad_cells.items())
    return "; ".join([*([f"columns not used: {unknown}"] if unknown else []), *cells, *summary.notes])
