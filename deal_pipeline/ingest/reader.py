"""One file as typed rows, each with the reason it cannot be used, if it has one."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest import campaigns, deals, faults, offers
from deal_pipeline.ingest.amounts import convert_amounts
from deal_pipeline.ingest.cells import as_text, is_typed
from deal_pipeline.ingest.columns import ColumnReader
from deal_pipeline.ingest.expectations import Verdict, judge_cells, judge_required
from deal_pipeline.ingest.identity import with_ids
from deal_pipeline.ingest.layout import Layout, fold, layouts_of
from deal_pipeline.ingest.locating import Located, locate
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.sheets import read_sheets
from deal_pipeline.ingest.splits import split_factors
from deal_pipeline.ingest.times import trading_days
from deal_pipeline.schema import Table
from deal_pipeline.settings import Settings
from deal_pipeline.settings.tables import FileSettings


@dataclass
class FileSummary:
    file: str
    sheet: str = ""
    layout: str = ""
    # Each header, whether it is used, withheld or unknown, and as what or why.
    columns: list[tuple[str, str, str]] = field(default_factory=list)
    rows_read: int = 0
    rows_continued: int = 0
    # Rows about something else, such as filings of other forms. They are not among those read.
    rows_skipped: int = 0
    bad_cells: dict[str, int] = field(default_factory=dict)
    bad_examples: dict[str, str] = field(default_factory=dict)
    expectations: list[Verdict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    fault: str | None = None


def empty_rows(table: Table) -> pd.DataFrame:
    dtypes = table.dtypes | {"file": "str", "row_number": "int64", "reason": "str"}
    return pd.DataFrame(columns=list(dtypes)).astype(dtypes)


def read_file(
    path: Path, name: str, table_name: str, settings: Settings, has_outcomes: bool = True, full_suite: bool = False
) -> tuple[pd.DataFrame, FileSummary]:
    """A file that cannot be used at all gives a summary with a `fault`.

    Without `has_outcomes`, a file may lack statuses: each deal is taken as just announced, or just rumoured.
    With `full_suite`, Great Expectations also runs where there is plainly nothing to find. The result is the same.
    """
    table, section, summary = settings.table(table_name), settings.of_table(table_name), FileSummary(name)
    mapping = section.for_file(name)
    if not has_outcomes:
        table = replace(
            table,
            columns=tuple(replace(each, required=False) if each.name == "status" else each for each in table.columns),
        )
    try:
        sheets = read_sheets(path, mapping.encoding, [each.text for each in layouts_of(table).values() if each.text])
        found = locate(sheets, table, mapping)
        summary.layout, summary.columns, summary.lacks = found.layout.name, _column_uses(found), found.lacks
        summary.sheet = found.sheet.name
        unread = ", ".join(repr(each.name) for each in sheets if each is not found.sheet and not each.cells.empty)
        if unread and not mapping.sheet:
            summary.notes.append(f"Only the sheet {summary.sheet!r} is read, and not {unread} (sheet)")
        present = set(map(fold, found.headers))
        wanted = {column.name: column.description for column in section.user_columns} | mapping.columns
        summary.notes += [
            f"pipeline.toml names a column {header!r} that this file lacks"
            for header in wanted.values()
            if header and fold(header) not in present
        ]
        if found.lacks:
            raise PipelineError(
                f"no column gives {', '.join(found.lacks)}. Add it, or name its header under "
                f"[{table_name}.columns] in pipeline.toml; `deal-pipeline inspect` prints a mapping to paste"
            )
        rates = ExchangeRates.from_file(settings.rates_file)
        rows = _typed_rows(found, table, mapping, rates, section.outcome_known_after_days, full_suite, summary)
    except PipelineError as error:
        summary.fault = f"{name}: {error}"
        return empty_rows(table), summary
    rows = rows.assign(file=name, row_number=rows.index).reset_index(drop=True)
    return rows[empty_rows(table).columns], summary


def _column_uses(found: Located) -> list[tuple[str, str, str]]:
    withheld = {fold(header): reason for header, reason in found.layout.withheld.items()}
    uses = []
    for header in filter(None, (" ".join(header.split()) for header in found.headers)):
        sources = found.layout.columns.items()
        names = [name for name, source in sources if fold(header) in map(fold, source.headers)]
        if names:
            uses.append((header, "used", ", ".join(names)))
        else:
            reason = withheld.get(fold(header))
            uses.append((header, "withheld" if reason else "unknown", reason or ""))
    return uses


def _body(found: Located) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows under the header that are not blank, and which of their cells are filled."""
    body = found.sheet.cells.loc[found.header_row + 1 :]
    filled = body.apply(lambda cells: (cells if is_typed(cells) else as_text(cells)).notna()).astype(bool)
    has_cells = filled.any(axis=1)
    if not has_cells.any():
        raise PipelineError("it has a header and no rows. Export it again, or remove it")
    return body[has_cells], filled[has_cells]


def _without_skipped(body: pd.DataFrame, found: Located) -> pd.DataFrame:
    """The rows that the layout reads."""
    for source in found.layout.columns.values():
        for place, header in enumerate(found.headers):
            if source.skips_other_words and fold(header) in map(fold, source.headers):
                cells = as_text(body[place])
                body = body[cells.isin(list(filter(source.word_for, cells.dropna().unique())))]
    return body


def _typed_rows(
    found: Located,
    table: Table,
    mapping: FileSettings,
    rates: ExchangeRates,
    known_after_days: int,
    full_suite: bool,
    summary: FileSummary,
) -> pd.DataFrame:
    body, filled = _body(found)
    if fault := faults.cut_short(found, body):
        raise PipelineError(fault)
    body = _without_skipped(body, found)
    summary.rows_read = len(body)
    summary.rows_skipped = len(filled) - len(body)
    if body.empty:
        return empty_rows(table)
    reader = ColumnReader(body, found, table, mapping)
    findings = judge_cells(reader.parsed, full_suite)
    reader.blank([each.cells for each in findings])
    rows = pd.DataFrame({column.name: reader.values(column) for column in table.columns})
    if found.layout.has_continuation_rows and "status" in reader.unreadable:
        rows = _fold_continuations(rows, found.layout, reader.unreadable)
        summary.rows_continued = len(body) - len(rows)
    empty = judge_required(rows, table, reader, full_suite)
    spills = faults.spill_reasons(found, filled.loc[rows.index])
    counted = [each.counted(spills.index) for each in [*findings, *empty.values()]]
    summary.expectations = [each.verdict() for each in counted]
    empty_in = {group: each.cells.index for group, each in empty.items()}
    reasons = [spills, *faults.required_reasons(empty_in, reader.unreadable)]
    if table.name == "deals":
        if not table["status"].required:
            is_rumour = (rows.status == "rumoured") | (rows.announced_on.isna() & rows.rumoured_on.notna())
            rows["status"] = is_rumour.map({True: "rumoured", False: "pending"}).astype("str")
        rows, notes = deals.settle_dates(deals.with_dead_rumours(rows), known_after_days)
        summary.notes += notes
        reasons += faults.as_reasons(deals.date_faults(rows))
        if rows.deal_id.isna().any():
            rows = with_ids(rows, pd.util.hash_pandas_object(body.apply(as_text), index=False))
    if table.name == "campaigns":
        for name in campaigns.ENDS:
            reader.drop(rows, name, rows[name] < rows.started_on)
        rows, notes = campaigns.settle_ends(rows)
        summary.notes += notes
    if table.name == "companies":
        reasons += faults.as_reasons({"it is a total or an average, and no company": faults.is_summary_row(rows)})
    rows = rows.assign(reason=faults.first_reasons(reasons, rows.index))
    if fault := faults.second_header(found, table, rows.reason) or faults.too_fine_a_grain(rows, table):
        raise PipelineError(fault)
    if table.name == "prices":
        rows["split_factor"] = split_factors(rows)
    if table.name == "deals":
        rows = offers.with_final_terms_marked(rows, found.layout, "first_offer_price_usd" in reader.marks)
        rows = offers.without_placeholder_bidders(rows)
    if table.name == "news":
        rows["counts_on"] = trading_days(rows.published_at, mapping.closes_at, mapping.market_time_zone)
    if table.name == "events":
        rows["kind"] = rows.kind.str.lower().str.replace(r"[\s_]+", "-", regex=True)
        rows["source"] = found.layout.event_source
    if "currency" in rows:
        summary.notes += convert_amounts(rows, table, found.layout, reader, rates)
    usable = rows.index[rows.reason.isna()]
    for name, cells in reader.unreadable.items():
        if len(cells) and len(bad := cells[cells.index.isin(usable)]):
            summary.bad_cells[name], summary.bad_examples[name] = len(bad), f"row {bad.index[0]}: {bad.iloc[0][:80]!r}"
    if fault := faults.too_many_bad_values(rows.reason, [str(each) for each in counted if not each.passed]):
        summary.fault = f"{summary.file}: {fault}"
    return rows


def _fold_continuations(rows: pd.DataFrame, layout: Layout, unreadable: dict[str, pd.Series]) -> pd.DataFrame:
    """A row with no number, status or date adds payment methods to the deal above it."""
    starts = rows[["deal_id", "status", "announced_on"]].notna().any(axis=1)
    starts |= rows.index.isin(unreadable["status"].index) | (starts.cumsum() == 0)
    flags = [name for name, source in layout.columns.items() if source.contains]
    rows[flags] = rows[flags].groupby(starts.cumsum()).transform("max")
    return rows[starts]
