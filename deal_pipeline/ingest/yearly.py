"""A valid table as it is stored: its rows by year, and one account of all the years."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from deal_pipeline.ingest.merge import merge_rows
from deal_pipeline.ingest.raw import RawTable
from deal_pipeline.ingest.tables import Request, account_of, valid_table
from deal_pipeline.ingest.validation import on_date, validate
from deal_pipeline.news.scores import HeadlineScores, with_scores
from deal_pipeline.schema import Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.warehouse.encoding import Encoded, encode, read_parts
from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.store import MADE_FROM, WHOLE, Slot, Stored


@dataclass(frozen=True)
class ValidYear:
    """One year of a daily table."""

    rows: pd.DataFrame
    conflicts: pd.DataFrame
    # The hash of all that it was made from. None if some of its rows were rejected.
    made_from: str | None


@dataclass(frozen=True)
class _Year:
    """What building one year gave: a `ValidYear` to store, and what the table's account needs of it."""

    # None if it keeps no row.
    result: Encoded | None
    rejected: pd.DataFrame
    conflicts: pd.DataFrame


def valid_slots(
    raw: RawTable, request: Request, earlier: Mapping[int, Stored], scores: HeadlineScores | None = None
) -> dict[Slot, object]:
    """The rows of each year that has any, and under WHOLE the `ValidTable` without its rows.

    `earlier` has the years as this code last stored them, and `scores` fill in a table of headlines.
    """
    request.corrections.require_sound()
    # A correction may name rows of any year, and move them to another.
    if request.table.is_daily and not request.known_corrections.usable:
        return _year_by_year(raw, request, earlier, scores)
    valid = valid_table(raw, request)
    rows = with_scores(valid.rows, scores) if scores else valid.rows
    years = row_dates(rows, request.table).dt.year.to_numpy(int)
    return {int(year): of_year for year, of_year in rows.groupby(years)} | {WHOLE: replace(valid, rows=rows[:0])}


def _year_by_year(
    raw: RawTable, request: Request, earlier: Mapping[int, Stored], scores: HeadlineScores | None
) -> dict[Slot, object]:
    """The slots of a daily table, with one year in memory at a time."""
    years = {year: _year(year, raw, request, earlier.get(year), scores) for year in raw.years}
    results = {year: each.result for year, each in years.items() if each.result}
    kept = {year: result.rows or 0 for year, result in results.items()}
    unusable = validate(raw.unusable_rows(), request.table, request.settings.first_year, pd.Timestamp(request.as_of))
    rejected = raw.in_file_order(pd.concat([unusable.rejected, *(each.rejected for each in years.values())]))
    conflicts = raw.in_file_order(pd.concat([unusable.conflicts, *(each.conflicts for each in years.values())]))
    conflicts = conflicts.sort_values("column", key=lambda names: names.map(request.table.names.index), kind="stable")
    repeats = sum(part.rows for part in raw.rows) - sum(kept.values()) - len(rejected)
    # No unusable row is kept, so that result has the columns and no rows.
    without_rows = replace(unusable, rejected=rejected, conflicts=conflicts)
    account = account_of(raw, raw.dates, without_rows, kept, repeats, request)
    slots: dict[Slot, object] = {WHOLE: account}
    return slots | results


def _year(year: int, raw: RawTable, request: Request, earlier: Stored | None, scores: HeadlineScores | None) -> _Year:
    """One year of a daily table. It is the `earlier` one if that was made from the same rows."""
    table = request.table
    # Whether a row is a copy may rest on the last rows of the year before.
    since = date(year, 1, 1) - timedelta(days=table.overlap_days)
    parts = raw.parts_within(since, date(year, 12, 31))
    first_year = request.settings.first_year
    shown_through = min(raw.last_day_in(year), request.as_of)
    scored_by = scores.lineage if scores else None
    made_from = digest([part.hash for part in parts], scored_by, shown_through, first_year)
    if earlier and earlier.manifest.metadata.get(MADE_FROM) == made_from:
        return _Year(earlier.unchanged(), pd.DataFrame(), earlier.frame("conflicts"))
    merged = merge_rows(_since(read_parts(parts), since, table), table)
    merged = replace(merged, kept=_since(merged.kept, date(year, 1, 1), table))
    valid = on_date(merged, table, first_year, pd.Timestamp(request.as_of))
    kept = with_scores(valid.kept, scores) if scores else valid.kept
    # Rejected rows are not stored with their year, so only a year that has none can be reused.
    whole_year = ValidYear(kept, valid.conflicts, made_from if valid.rejected.empty else None)
    result = encode(whole_year) if len(kept) else None
    return _Year(result, valid.rejected, valid.conflicts)


def _since(rows: pd.DataFrame, day: date, table: Table) -> pd.DataFrame:
    return rows[row_dates(rows, table) >= pd.Timestamp(day)]
