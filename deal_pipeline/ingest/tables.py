"""A table from all its files: first as they gave it, then merged and as it stood on the as-of date."""

from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.correcting import corrected
from deal_pipeline.ingest.corrections import Corrections
from deal_pipeline.ingest.coverage import covered_span, missing_years, month_end, quiet_through
from deal_pipeline.ingest.deals import one_sided_layout
from deal_pipeline.ingest.exports import Export, day_in_name
from deal_pipeline.ingest.freshness import fresh_through, lost_columns
from deal_pipeline.ingest.future import without_future_ends
from deal_pipeline.ingest.merge import Merged, merge_rows
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.reader import FileSummary, empty_rows, read_file
from deal_pipeline.ingest.validation import on_date
from deal_pipeline.schema import Kind, Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.settings import Settings
from deal_pipeline.settings.tables import TableSettings
from deal_pipeline.warehouse.files import Listing, digest, file_digest, listing


@dataclass(frozen=True)
class RawTable:
    rows: pd.DataFrame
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

    def unchanged(self, keys: dict[str, str]) -> dict[str, tuple[pd.DataFrame, FileSummary]]:
        """The rows and the summary of each file that still has its key."""
        same = [each for each in self.files if self.keys.get(each.file) == keys.get(each.file, "")]
        rows = dict(iter(self.rows.groupby("file", sort=False))) if same else {}
        return {each.file: (rows.get(each.file, self.rows[:0]), each) for each in same}


@dataclass(frozen=True)
class ValidTable:
    rows: pd.DataFrame
    rejects: pd.DataFrame
    conflicts: pd.DataFrame
    # The later changes to deals' terms. `rows` have the terms as first known.
    revisions: pd.DataFrame
    files: list[FileSummary]
    # What became of the table's corrections, and of newer exports' terms.
    notes: list[str]
    years: list[int]
    read: int
    kept: int
    rejected: int
    merged: int
    bad_cells: int
    # The first and last day for which the table holds every event.
    coverage: tuple[date, date] | None
    missing_years: list[int]
    # The last day that the table speaks of, which its coverage may pass by some quiet days.
    data_end: date | None
    # The last day on which its counts are known: a table that is only quiet has not stopped.
    counted_through: date | None
    # The last as-of date on which it does not count as stale.
    fresh_through: date | None
    # The columns that the newest snapshot lacks, and the one before it had.
    lost_columns: list[str]
    # Whether the files hold facts from after the as-of date.
    hides_later_facts: bool

    def is_stale(self, as_of: date) -> bool:
        """Whether the table ends too long before a date."""
        return self.fresh_through is not None and as_of > self.fresh_through


def _years(rows: pd.DataFrame, dates: pd.Series, table: Table) -> dict[int, int]:
    """`dates` are those of the usable rows."""
    earliest = rows.loc[dates.index, list(table.dated_by)].min(axis=1) if len(table.dated_by) > 1 else dates
    return {int(year): day.year for year, day in earliest.groupby(dates.dt.year).min().items()}


def _exports(deals: pd.DataFrame, files: list[FileSummary], section: TableSettings, today: date) -> dict[str, Export]:
    """What is known of each file of deals. A date after `today` shows nothing of its age."""
    dates = deals.loc[deals.reason.isna(), ["rumoured_on", "announced_on", "resolved_on"]]
    last_dates = dates[dates <= pd.Timestamp(today)].groupby(deals.file).max().max(axis=1)
    exports = {}
    for each in files:
        if pd.notna(last_date := last_dates.get(each.file)):
            stated = section.for_file(each.file).exported_on
            made_on = pd.Timestamp(stated) if stated else day_in_name(each.file, last_date)
            exports[each.file] = Export(each.layout, each.gives, last_date, made_on)
    return exports


def raw_table(folder: Path, files: Listing, name: str, settings: Settings, earlier: RawTable | None = None) -> RawTable:
    """The typed rows of the listed files. A file that cannot be used has a `fault` in its summary.

    A file that has not changed since the `earlier` table is not read again.
    """
    table = settings.table(name)
    section = settings.of_table(name)
    # As text, since the order of the patterns counts.
    how = [section.model_dump_json(), settings.rates_file and file_digest(settings.rates_file)]
    keys = {file: digest(file_digest(folder / file), how) for file, *_ in files}
    unchanged = earlier.unchanged(keys) if earlier else {}
    read = [unchanged.get(file) or read_file(folder / file, file, name, settings, full_suite=True) for file in keys]
    if listing(folder) != files:
        raise PipelineError(f"a file in {folder} changed while it was read. Run again when it is whole")
    rows = pd.concat([empty_rows(table), *(rows for rows, _ in read)], ignore_index=True)
    summaries = {summary.file: summary for _, summary in read}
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
    exports = _exports(rows, list(summaries.values()), section, pd.Timestamp.max.date()) if name == "deals" else {}
    month_ends += [each.made_on.date() for each in exports.values() if each.made_on]
    return RawTable(
        rows,
        files=list(summaries.values()),
        years=_years(rows, dates, table),
        last_date=max(stated, default=date.min),
        settled_on=max([section.complete_through or date.min, *month_ends]),
        keys=keys,
    )


def _without_future_ends(raw: RawTable, known_after_days: int, today: date) -> RawTable:
    if raw.last_date <= today:
        return raw
    files = [
        without_future_ends(raw.rows[raw.rows.file == each.file], each, known_after_days, today) for each in raw.files
    ]
    return replace(raw, rows=pd.concat([rows for rows, _ in files]), files=[summary for _, summary in files])


def _data_end(rows: pd.DataFrame, table: Table, through: date | None, as_of: date, today: date) -> date | None:
    """The last date that the rows state or the user vouches for, and at most the as-of date."""
    dates = row_dates(rows, table)
    if table.name == "deals":
        dates = pd.concat([dates, rows.resolved_on])
    last = dates[dates <= pd.Timestamp(today)].max()
    return None if pd.isna(last) else min(as_of, max(last.date(), through or date.min))


def _merged(raw: RawTable, table: Table, settings: Settings, corrections: Corrections, today: date) -> Merged:
    """Each fact once, with the corrections made."""
    if corrections.faults:
        raise PipelineError("\n".join(corrections.faults))
    section = settings.of_table(table.name)
    exports = _exports(raw.rows, raw.files, section, today) if table.name == "deals" else {}
    merged = merge_rows(raw.rows, table, exports=exports)
    undated = sorted(file for file in merged.revisions.source.unique() if not exports[file].made_on)
    notes = [
        f"{file} changes some deals' terms on a day that is not known, so only today's figures use them. "
        "Put the day of the export in its name, as in deals-2024-03-15.csv, or set its `exported_on`"
        for file in undated
    ]
    rates = ExchangeRates.from_file(settings.rates_file)
    made = corrected(merged.kept, table, corrections.usable, merged.revisions, rates, section.outcome_known_after_days)
    # A correction settles what the files disagree on.
    settled = [(each.id, each.column) for each in corrections.usable]
    conflicts = merged.conflicts[~pd.MultiIndex.from_frame(merged.conflicts[["key", "column"]]).isin(settled)]
    return replace(merged, conflicts=conflicts, kept=made.rows, revisions=made.revisions, notes=made.notes + notes)


def valid_table(
    raw: RawTable,
    name: str,
    settings: Settings,
    as_of: date,
    today: date | None = None,
    corrections: Corrections | None = None,
) -> ValidTable:
    """The usable rows, each fact once and as it stood on the as-of date, with what became of the other rows.

    A date after `today` is a slip, and shows nothing of where the table ends.
    """
    table = settings.table(name)
    section = settings.of_table(name)
    today = today or date.today()
    corrections = (corrections or Corrections()).of(name, as_of)
    if name == "deals":
        raw = _without_future_ends(raw, section.outcome_known_after_days, today)
    # Past the files' end, no rival's bid can be seen, so no more deals count as broken.
    day = min(as_of, max(raw.settled_on, corrections.settled_on))
    merged = _merged(raw, table, settings, corrections, today)
    result = on_date(merged, table, settings.first_year, pd.Timestamp(day))
    for frame in (result.rejected, result.conflicts):
        frame.insert(0, "table_name", pd.Series(name, frame.index, dtype="str"))
    events = (raw.rows.announced_on if name == "deals" else row_dates(raw.rows, table))[raw.rows.reason.isna()]
    events = events[(events.dt.year >= settings.first_year) & (events <= pd.Timestamp(today))]
    dated = raw.rows.loc[
        raw.rows.reason.isna(), raw.rows.columns.intersection([*table.dated_by, "resolved_on", "published_on"])
    ]
    span = covered_span(events, section.complete_from, section.complete_through, pd.Timestamp(as_of))
    # A snapshot that a correction restates is one more row, which was read from there.
    restated = int(merged.kept.duplicated(["file", "row_number"]).sum()) if name == "companies" else 0
    may_lack_years = name in ("deals", "campaigns") and not section.complete_through
    return ValidTable(
        result.kept,
        result.rejected,
        result.conflicts,
        result.revisions,
        files=raw.files,
        notes=result.notes + section.unmatched([each.file for each in raw.files]),
        years=sorted(map(int, row_dates(result.kept, table).dt.year.unique())),
        read=sum(file.rows_read for file in raw.files) + restated,
        kept=len(result.kept),
        rejected=len(result.rejected),
        merged=len(result.merged) + sum(file.rows_continued for file in raw.files),
        bad_cells=sum(sum(file.bad_cells.values()) for file in raw.files),
        coverage=(span[0].date(), span[1].date()) if span else None,
        missing_years=missing_years(events, *span) if span and may_lack_years else [],
        data_end=_data_end(dated, table, section.complete_through, as_of, today) if len(result.kept) else None,
        counted_through=(section.complete_through or quiet_through(events).date()) if span else None,
        fresh_through=fresh_through(name, span[1].date()) if span else None,
        lost_columns=lost_columns(result.kept) if name == "companies" else [],
        hides_later_facts=as_of < raw.last_date,
    )
