"""A table's typed rows as its files give them, kept in parts so that a new file costs only its own rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.coverage import month_end
from deal_pipeline.ingest.deals import one_sided_layout
from deal_pipeline.ingest.exports import exports_of
from deal_pipeline.ingest.reader import FileSummary, empty_rows, read_file
from deal_pipeline.schema import Kind, Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.settings import Settings
from deal_pipeline.warehouse.encoding import Part, read_parts
from deal_pipeline.warehouse.files import Listing, digest, file_digest, listing


@dataclass(frozen=True)
class Origin:
    """Which rows a part holds: a file's, or in a daily table its usable rows of one year, or its other rows."""

    file: str
    # For a daily table's usable rows of one year, their first and last day. None for any other part.
    span: tuple[date, date] | None = None


@dataclass(frozen=True)
class RawTable:
    # The rows, in parts. The first has the columns and no rows, so that a table with no file can be read.
    rows: list[Part]
    # One for each part.
    origins: list[Origin]
    # The rows' `file`, `reason` and dates. In a daily table, a part's rows of one day stand once.
    dates: pd.DataFrame
    files: list[FileSummary]
    # For each year that has rows, the earliest year that they speak of: a deal's rumour may come before it.
    years: dict[int, int]
    # The latest date in the files.
    last_date: date
    # From this day on, a later as-of date shows nothing more of the table.
    settled_on: date
    # The rows of each file when the table last had any, which the next export is held to.
    last_counts: dict[str, int] = field(default_factory=dict)
    # For each file, a hash of its content and of the settings that it was read with.
    keys: dict[str, str] = field(default_factory=dict)

    def frame(self) -> pd.DataFrame:
        """All the rows, in the order of the files."""
        return self.in_file_order(read_parts(self.rows))

    def in_file_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows with a `file` and a `row_number`, in the order in which the files have them."""
        file_place = pd.Index([each.file for each in self.files], dtype="str").get_indexer(rows.file)
        return rows.take(np.lexsort([rows.row_number, file_place])).reset_index(drop=True)

    def parts_within(self, first: date, last: date) -> list[Part]:
        """A daily table's parts whose usable rows reach into a period."""
        spans = (origin.span for origin in self.origins)
        return [
            part for part, span in zip(self.rows, spans, strict=True) if span and span[0] <= last and span[1] >= first
        ]

    def last_day_in(self, year: int) -> date:
        """The day of a daily table's last usable row in one of its `years`."""
        return max(each.span[1] for each in self.origins if each.span and each.span[1].year == year)

    def unusable_rows(self) -> pd.DataFrame:
        """A daily table's rows that have a `reason`."""
        return read_parts([part for part, origin in zip(self.rows, self.origins, strict=True) if not origin.span])


@dataclass(frozen=True)
class _File:
    """One file's share of a raw table."""

    summary: FileSummary
    parts: list[tuple[Part, Origin]]
    dates: pd.DataFrame


def raw_table(folder: Path, files: Listing, name: str, settings: Settings, earlier: RawTable | None = None) -> RawTable:
    """The typed rows of the listed files. A file that cannot be used has a `fault` in its summary.

    A file that has not changed since the `earlier` table is not read again.
    """
    table = settings.table(name)
    section = settings.of_table(name)
    # The settings go in as text, which keeps their order: of two patterns that match a file, the later wins.
    how = [section.model_dump_json(), settings.rates_file and file_digest(settings.rates_file)]
    keys = {file: digest(file_digest(folder / file), how) for file, *_ in files}
    unchanged = _unchanged(earlier, keys) if earlier else {}
    read = [unchanged.get(file) or _read(folder, file, table, settings) for file in keys]
    if listing(folder) != files:
        raise PipelineError(f"a file in {folder} changed while it was read. Run again when it is whole")
    no_rows = empty_rows(table)
    parts = [Part.of(no_rows), *(part for file in read for part, _ in file.parts)]
    origins = [Origin(""), *(origin for file in read for _, origin in file.parts)]
    summaries = [file.summary for file in read]
    dates = pd.concat([_dates_of(no_rows, table), *(file.dates for file in read)], ignore_index=True)
    dates = dates.astype(_dates_of(no_rows, table).dtypes)
    usable_dates = row_dates(dates, table)[dates.reason.isna()]
    latest = _latest_dates(dates, usable_dates, table)
    # An outcome's date may be our own assumption, and then it is no fact of the file.
    stated = [day.date() for column, day in latest.items() if column != "outcome_known_on"]
    settling = [month_end(day).date() for day in latest.values()]
    if name == "deals":
        _mark_one_sided(read_parts(parts), summaries)
        exports = exports_of(dates, summaries, section, pd.Timestamp.max.date())
        settling += [each.made_on.date() for each in exports.values() if each.made_on]
    return RawTable(
        parts,
        origins,
        dates,
        files=summaries,
        years=_years(dates, usable_dates, table),
        last_date=max(stated, default=date.min),
        settled_on=max([section.complete_through or date.min, *settling]),
        keys=keys,
    )


def _latest_dates(dates: pd.DataFrame, usable_dates: pd.Series, table: Table) -> dict[str, pd.Timestamp]:
    """The last day in each column of dates that has any, and the last by which a usable row is dated."""
    latest = {column.name: dates[column.name].max() for column in table.columns if column.kind is Kind.DATE}
    latest["the row's own date"] = usable_dates.max()
    return {name: day for name, day in latest.items() if pd.notna(day)}


def _mark_one_sided(deals: pd.DataFrame, files: list[FileSummary]) -> None:
    one_sided = one_sided_layout(deals, {each.file: each.layout for each in files})
    for each in files:
        if each.file == one_sided:
            each.fault = (
                f"{each.file}: its deals all have one outcome, so beside another vendor's file a model would learn "
                "the outcome from the vendor. Export both outcomes, or remove the file"
            )


def _unchanged(earlier: RawTable, keys: dict[str, str]) -> dict[str, _File]:
    """The earlier table's files that still have their keys."""
    parts = defaultdict(list)
    for part, origin in zip(earlier.rows, earlier.origins, strict=True):
        parts[origin.file].append((part, origin))
    dates = dict(iter(earlier.dates.groupby("file", sort=False)))
    return {
        summary.file: _File(summary, parts[summary.file], dates.get(summary.file, earlier.dates[:0]))
        for summary in earlier.files
        if earlier.keys[summary.file] == keys.get(summary.file)
    }


def _read(folder: Path, file: str, table: Table, settings: Settings) -> _File:
    rows, summary = read_file(folder / file, file, table.name, settings, full_suite=True)
    rows = rows.astype(empty_rows(table).dtypes)
    parts = []
    dates = [_dates_of(rows[:0], table)]
    for of_part, span in _by_year(rows, table) if table.is_daily else [(rows, None)]:
        parts.append((Part.of(of_part), Origin(file, span)))
        dates.append(_dates_of(of_part, table))
    return _File(summary, parts, pd.concat(dates))


def _by_year(rows: pd.DataFrame, table: Table) -> Iterator[tuple[pd.DataFrame, tuple[date, date] | None]]:
    """The usable rows of each year with their first and last day, and then any other rows."""
    days = row_dates(rows, table)
    is_usable = rows.reason.isna()
    for year in sorted(set(pd.DatetimeIndex(days[is_usable].unique()).year)):
        is_of_year = is_usable & (days >= pd.Timestamp(year, 1, 1)) & (days < pd.Timestamp(year + 1, 1, 1))
        of_year = days[is_of_year]
        yield rows[is_of_year], (of_year.min().date(), of_year.max().date())
    if not is_usable.all():
        yield rows[~is_usable], None


def _dates_of(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A part's share of a raw table's `dates`."""
    names = [column.name for column in table.columns if column.kind is Kind.DATE or column.name in table.dated_by]
    dates = rows[["file", "reason", *names]]
    return dates.drop_duplicates(names) if table.is_daily else dates


def _years(dates: pd.DataFrame, usable_dates: pd.Series, table: Table) -> dict[int, int]:
    """For each year that has usable rows, the earliest year that they speak of."""
    earliest = usable_dates
    if len(table.dated_by) > 1:
        earliest = dates.loc[usable_dates.index, list(table.dated_by)].min(axis=1)
    return {int(year): day.year for year, day in earliest.groupby(usable_dates.dt.year).min().items()}
