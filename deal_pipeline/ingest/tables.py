"""A table from all its files: first as they gave it, then merged and as it stood on the as-of date."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.coverage import covered_span, missing_years, month_end
from deal_pipeline.ingest.deals import one_sided_layout
from deal_pipeline.ingest.reader import FileSummary, empty_rows, read_file
from deal_pipeline.ingest.validation import validate
from deal_pipeline.schema import Kind
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.settings import Settings
from deal_pipeline.warehouse.files import Listing, listing


@dataclass(frozen=True)
class RawTable:
    rows: pd.DataFrame
    files: list[FileSummary]
    years: list[int]
    # The latest date in the files.
    last_date: date
    # From this day on, a later as-of date shows nothing more of the table.
    settled_on: date


@dataclass(frozen=True)
class ValidTable:
    rows: pd.DataFrame
    rejects: pd.DataFrame
    conflicts: pd.DataFrame
    files: list[FileSummary]
    years: list[int]
    read: int
    kept: int
    rejected: int
    merged: int
    bad_cells: int
    # The first and last day for which the table holds every event.
    coverage: tuple[date, date] | None
    missing_years: list[int]
    # Whether the files hold facts from after the as-of date.
    hides_later_facts: bool


def raw_table(folder: Path, files: Listing, name: str, settings: Settings) -> RawTable:
    """The typed rows of the listed files. A file that cannot be used has a `fault` in its summary."""
    table = settings.table(name)
    section = settings.of_table(name)
    read = [read_file(folder / file, file, name, settings, full_suite=True) for file, *_ in files]
    if listing(folder) != files:
        raise PipelineError(f"a file in {folder} changed while it was read. Run again when it is whole")
    rows = pd.concat([empty_rows(table), *(rows for rows, _ in read)], ignore_index=True)
    summaries = {summary.file: summary for _, summary in read}
    if read:
        read[0][1].notes += section.unmatched(list(summaries))
    if name == "deals" and (file := one_sided_layout(rows, {file: each.layout for file, each in summaries.items()})):
        summaries[file].fault = (
            f"{file}: its deals all have one outcome, so beside another vendor's file a model would learn "
            "the outcome from the vendor. Export both outcomes, or remove the file"
        )
    dates = row_dates(rows, table)[rows.reason.isna()]
    latest = {column.name: rows[column.name].max() for column in table.columns if column.kind is Kind.DATE}
    latest = {column: day for column, day in (latest | {"row": dates.max()}).items() if pd.notna(day)}
    # An outcome's date may be our own assumption, and then it is no fact of the file.
    stated = [day.date() for column, day in latest.items() if column != "outcome_known_on"]
    month_ends = [month_end(day).date() for day in latest.values()]
    return RawTable(
        rows,
        files=list(summaries.values()),
        years=sorted(map(int, dates.dt.year.unique())),
        last_date=max(stated, default=date.min),
        settled_on=max([section.complete_through or date.min, *month_ends]),
    )


def valid_table(raw: RawTable, name: str, settings: Settings, as_of: date) -> ValidTable:
    """The usable rows, each fact once and as it stood on the as-of date, with what became of the other rows."""
    table = settings.table(name)
    section = settings.of_table(name)
    # Past the files' end, no rival's bid can be seen, so no more deals count as broken.
    result = validate(raw.rows, table, settings.first_year, pd.Timestamp(min(as_of, raw.settled_on)))
    for frame in (result.rejected, result.conflicts):
        frame.insert(0, "table_name", pd.Series(name, frame.index, dtype="str"))
    events = (raw.rows.announced_on if name == "deals" else row_dates(raw.rows, table))[raw.rows.reason.isna()]
    events = events[events.dt.year >= settings.first_year]
    span = covered_span(events, section.complete_from, section.complete_through, pd.Timestamp(as_of))
    may_lack_years = name in ("deals", "campaigns") and not section.complete_through
    return ValidTable(
        result.kept,
        result.rejected,
        result.conflicts,
        files=raw.files,
        years=sorted(map(int, row_dates(result.kept, table).dt.year.unique())),
        read=sum(file.rows_read for file in raw.files),
        kept=len(result.kept),
        rejected=len(result.rejected),
        merged=len(result.merged) + sum(file.rows_continued for file in raw.files),
        bad_cells=sum(sum(file.bad_cells.values()) for file in raw.files),
        coverage=(span[0].date(), span[1].date()) if span else None,
        missing_years=missing_years(events, *span) if span and may_lack_years else [],
        hides_later_facts=as_of < raw.last_date,
    )
