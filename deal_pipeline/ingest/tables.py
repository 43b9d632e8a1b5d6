"""A table with each fact once and as it stood on the as-of date, and an account of what became of its rows."""

from dataclasses import dataclass, field, replace
from datetime import date

import pandas as pd

from deal_pipeline.ingest.correcting import corrected
from deal_pipeline.ingest.corrections import Corrections
from deal_pipeline.ingest.coverage import covered_span, missing_years, quiet_through
from deal_pipeline.ingest.exports import exports_of
from deal_pipeline.ingest.freshness import fresh_through, lost_columns
from deal_pipeline.ingest.future import without_future_ends
from deal_pipeline.ingest.merge import Merged, merge_rows
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.raw import RawTable
from deal_pipeline.ingest.reader import FileSummary
from deal_pipeline.ingest.validation import on_date
from deal_pipeline.schema import Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.settings import Settings
from deal_pipeline.settings.tables import TableSettings


@dataclass(frozen=True)
class Request:
    """Which table is wanted, and as of when."""

    name: str
    settings: Settings
    as_of: date
    # A later date in a file is a slip, and shows nothing of where the table ends.
    today: date = field(default_factory=date.today)
    corrections: Corrections = field(default_factory=Corrections)

    @property
    def table(self) -> Table:
        return self.settings.table(self.name)

    @property
    def section(self) -> TableSettings:
        return self.settings.of_table(self.name)

    @property
    def known_corrections(self) -> Corrections:
        """The table's own corrections that were known on the as-of date."""
        return self.corrections.of(self.name, self.as_of)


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


def valid_table(raw: RawTable, request: Request) -> ValidTable:
    """The usable rows of all years, each fact once and as it stood on the as-of date, with their account."""
    request.corrections.require_sound()
    table = request.table
    rows = raw.frame()
    if request.name == "deals" and raw.last_date > request.today:
        rows, files = _without_future_ends(rows, raw.files, request)
        raw = replace(raw, files=files)
    merged = _merged(rows, raw.files, request)
    # Past the files' end, no rival's bid can be seen, so no more deals count as broken.
    day = min(request.as_of, max(raw.settled_on, request.known_corrections.settled_on))
    result = on_date(merged, table, request.settings.first_year, pd.Timestamp(day))
    kept = row_dates(result.kept, table).dt.year.value_counts().to_dict()
    account = account_of(raw, rows, result, kept, len(result.merged), request)
    if request.name != "companies":
        return account
    # A snapshot that a correction restates is one more row, which was read from there.
    restated = int(merged.kept.duplicated(["file", "row_number"]).sum())
    return replace(account, read=account.read + restated, lost_columns=lost_columns(result.kept))


def _without_future_ends(
    deals: pd.DataFrame, files: list[FileSummary], request: Request
) -> tuple[pd.DataFrame, list[FileSummary]]:
    known_after_days = request.section.outcome_known_after_days
    mended = [
        without_future_ends(deals[deals.file == each.file], each, known_after_days, request.today) for each in files
    ]
    return pd.concat([rows for rows, _ in mended]), [summary for _, summary in mended]


def _merged(rows: pd.DataFrame, files: list[FileSummary], request: Request) -> Merged:
    """Each fact once, with the corrections made."""
    table = request.table
    section = request.section
    corrections = request.known_corrections.usable
    exports = exports_of(rows, files, section, request.today) if table.name == "deals" else {}
    merged = merge_rows(rows, table, exports=exports)
    undated = sorted(file for file in merged.revisions.source.unique() if not exports[file].made_on)
    notes = [
        f"{file} changes some deals' terms on a day that is not known, so only today's figures use them. "
        "Put the day of the export in its name, as in deals-2024-03-15.csv, or set its `exported_on`"
        for file in undated
    ]
    rates = ExchangeRates.from_file(request.settings.rates_file)
    made = corrected(merged.kept, table, corrections, merged.revisions, rates, section.outcome_known_after_days)
    # A correction settles what the files disagree on.
    settled = [(each.id, each.column) for each in corrections]
    conflicts = merged.conflicts[~pd.MultiIndex.from_frame(merged.conflicts[["key", "column"]]).isin(settled)]
    return replace(merged, conflicts=conflicts, kept=made.rows, revisions=made.revisions, notes=made.notes + notes)


def account_of(
    raw: RawTable, dates: pd.DataFrame, result: Merged, kept: dict[int, int], merged: int, request: Request
) -> ValidTable:
    """The result, with its counts and the period that it covers.

    `dates` are the raw rows' dates, `kept` counts each year's rows, and `merged` the rows that repeat a kept one.
    """
    name = request.name
    section = request.section
    usable = dates[dates.reason.isna()]
    events = usable.announced_on if name == "deals" else row_dates(usable, request.table)
    events = events[(events.dt.year >= request.settings.first_year) & (events <= pd.Timestamp(request.today))]
    span = covered_span(events, section.complete_from, section.complete_through, pd.Timestamp(request.as_of))
    may_lack_years = name in ("deals", "campaigns") and not section.complete_through
    return ValidTable(
        result.kept,
        _with_table_name(result.rejected, name),
        _with_table_name(result.conflicts, name),
        result.revisions,
        files=raw.files,
        notes=result.notes + section.unmatched([each.file for each in raw.files]),
        years=sorted(kept),
        read=sum(file.rows_read for file in raw.files),
        kept=sum(kept.values()),
        rejected=len(result.rejected),
        merged=merged + sum(file.rows_continued for file in raw.files),
        bad_cells=sum(sum(file.bad_cells.values()) for file in raw.files),
        coverage=(span[0].date(), span[1].date()) if span else None,
        missing_years=missing_years(events, *span) if span and may_lack_years else [],
        data_end=_data_end(usable, request) if kept else None,
        counted_through=(section.complete_through or quiet_through(events).date()) if span else None,
        fresh_through=fresh_through(name, span[1].date()) if span else None,
        lost_columns=[],
        hides_later_facts=request.as_of < raw.last_date,
    )


def _with_table_name(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows.assign(table_name=pd.Series(name, rows.index, dtype="str"))[["table_name", *rows]]


def _data_end(rows: pd.DataFrame, request: Request) -> date | None:
    """The last date that the rows state or the user vouches for, and at most the as-of date."""
    dates = row_dates(rows, request.table)
    if request.name == "deals":
        dates = pd.concat([dates, rows.resolved_on])
    last = dates[dates <= pd.Timestamp(request.today)].max()
    return None if pd.isna(last) else min(request.as_of, max(last.date(), request.section.complete_through or date.min))
