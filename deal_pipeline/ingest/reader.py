"""One file as typed rows, each with the reason it cannot be used, if it has one."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest import campaigns, deals, faults, offers, remarks
from deal_pipeline.ingest.amounts import convert_amounts
from deal_pipeline.ingest.cells import as_text, is_typed
from deal_pipeline.ingest.columns import ColumnReader
from deal_pipeline.ingest.derived import Expressions, without_late_columns
from deal_pipeline.ingest.expectations import Verdict, judge_cells, judge_required
from deal_pipeline.ingest.identifiers import packed
from deal_pipeline.ingest.identity import with_ids
from deal_pipeline.ingest.layout import Layout, layouts_of, word_for
from deal_pipeline.ingest.locating import Located, locate
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.sheets import read_sheets
from deal_pipeline.ingest.snapshots import settle_publication
from deal_pipeline.ingest.splits import as_traded, split_factors
from deal_pipeline.ingest.times import trading_days
from deal_pipeline.schema import Table
from deal_pipeline.schema.identifiers import identifier_columns, with_identifier_columns
from deal_pipeline.schema.news import SPLIT
from deal_pipeline.settings import Settings
from deal_pipeline.settings.tables import FileSettings, TableSettings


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
    # The table's columns that its headers supply.
    gives: list[str] = field(default_factory=list)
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
    table = settings.table(table_name)
    if not has_outcomes:
        table = replace(
            table,
            columns=tuple(replace(each, required=False) if each.name == "status" else each for each in table.columns),
        )
    rates = ExchangeRates.from_file(settings.rates_file)
    return read_table(path, name, table, settings.of_table(table_name), rates, full_suite)


def read_table(
    path: Path, name: str, table: Table, section: TableSettings, rates: ExchangeRates, full_suite: bool = False
) -> tuple[pd.DataFrame, FileSummary]:
    """As `read_file`, for any table and its section of the settings."""
    summary = FileSummary(name)
    mapping = section.for_file(name)
    in_file = with_identifier_columns(table)
    try:
        sheets = read_sheets(path, mapping.encoding, [each.text for each in layouts_of(table).values() if each.text])
        found, late = without_late_columns(locate(sheets, in_file, mapping, name), in_file, mapping)
        summary.sheet = found.sheet.name
        summary.layout = found.layout.name
        summary.columns = remarks.column_uses(found)
        summary.lacks = found.lacks
        summary.gives = sorted(found.layout.supplies(found.present))
        summary.notes += [*remarks.notes_on(found, sheets, table, mapping), *late]
        if found.lacks:
            raise PipelineError(
                f"no column gives {', '.join(found.lacks)}. Add it, or name its header under "
                f"[{table.name}.columns] in pipeline.toml; `deal-pipeline inspect` prints a mapping to paste"
            )
        rows = _typed_rows(found, in_file, mapping, rates, section.outcome_known_after_days, full_suite, summary)
    except PipelineError as error:
        summary.fault = f"{name}: {error}"
        return empty_rows(table), summary
    rows = rows.assign(file=name, row_number=rows.index).reset_index(drop=True)
    return rows[empty_rows(table).columns], summary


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
        for header in source.headers if source.skips_other_words else ():
            for place in found.places(header):
                cells = as_text(body[place])
                body = body[cells.isin([each for each in cells.dropna().unique() if word_for(each, source.words)])]
    return body


def _values(reader: ColumnReader, table: Table) -> pd.DataFrame:
    """The table's columns, with each company's identifiers put into one."""
    rows = pd.DataFrame({each.name: reader.values(each) for each in table.columns if not each.is_identifier_part})
    given = {each.column.name for each in reader.parsed}
    for holder, parts in identifier_columns(table).items():
        rows[holder] = packed(rows[holder], {name: reader.values(table[name]) for name in parts if name in given})
    return rows


def _settled(
    rows: pd.DataFrame,
    table: Table,
    layout: Layout,
    reader: ColumnReader,
    mapping: FileSettings,
    known_after_days: int,
    notes: list[str],
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The rows with their dates settled by their table's own rules, and the rows that have each of its faults."""
    if table.name == "deals":
        if not table["status"].required:
            is_rumour = (rows.status == "rumoured") | (rows.announced_on.isna() & rows.rumoured_on.notna())
            rows["status"] = is_rumour.map({True: "rumoured", False: "pending"}).astype("str")
        rows, on_dates = deals.settle_dates(deals.with_dead_rumours(rows), known_after_days)
        notes += on_dates
        return rows, deals.date_faults(rows)
    if table.name == "campaigns":
        for name in campaigns.ENDS:
            reader.drop(rows, name, rows[name] < rows.started_on)
        rows, on_dates = campaigns.settle_ends(rows)
        notes += on_dates
    if table.name == "companies":
        lags_years = mapping.publication_lag_days is not None
        rows, on_dates = settle_publication(rows, layout.publication_lag_days, lags_years)
        notes += on_dates
        return rows, {
            "published_on is before period_ended_on": rows.published_on < rows.period_ended_on,
            "it is a total or an average, and no company": faults.is_summary_row(rows),
        }
    if table.name == "events":
        rows["kind"] = rows.kind.str.lower().str.replace(r"[\s_]+", "-", regex=True)
        lacks_ratio = (rows.kind == SPLIT) & ~(rows.value > 0)
        return rows, {"a split needs its new shares for each old one as its value": lacks_ratio}
    return rows, {}


def _with_implied_columns(
    rows: pd.DataFrame, table: Table, layout: Layout, reader: ColumnReader, mapping: FileSettings
) -> pd.DataFrame:
    """The rows with what follows from their other columns, and from their layout."""
    if table.name == "prices":
        stated = rows.split_factor
        rows["split_factor"] = split_factors(rows)
        if layout.has_adjusted_closes:
            rows = as_traded(rows, stated)
            if stated.isna().all():
                # These closes already allow for every split, so a split event must not count again.
                rows["split_factor"] = rows.split_factor.fillna(1)
    if table.name == "deals":
        rows = offers.with_final_terms_marked(rows, layout, "first_offer_price_usd" in reader.marks)
        rows = offers.without_placeholder_bidders(rows)
    if table.name == "news":
        rows["counts_on"] = trading_days(rows.published_at, mapping.closes_at, mapping.market_time_zone)
    if table.name == "events":
        rows["source"] = layout.event_source
    return rows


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
    expressions = Expressions(_without_skipped(body, found), found, table, mapping)
    body = expressions.body
    summary.rows_read = len(body)
    summary.rows_skipped = len(filled) - len(body)
    if found.layout.where and summary.rows_skipped:
        left_out = f"{summary.rows_skipped:,} rows are not read, as they fail {' '.join(found.layout.where.split())}"
        if body.empty:
            raise PipelineError(f"all its {left_out}")
        summary.notes.append(left_out)
    if body.empty:
        return empty_rows(table)
    reader = ColumnReader(body, found, table, mapping, expressions.our_columns())
    reader.parsed += expressions.inputs
    findings = judge_cells(reader.parsed, {*mapping.columns, *mapping.features}, full_suite)
    reader.blank([each.cells for each in findings])
    rows = _values(reader, table)
    if found.layout.has_continuation_rows and "status" in reader.unreadable:
        rows = _fold_continuations(rows, found.layout, reader.unreadable)
        summary.rows_continued = len(body) - len(rows)
    empty = judge_required(rows, table, reader, full_suite)
    spills = faults.spill_reasons(found, filled.loc[rows.index])
    counted = [each.without_shifted_rows(spills.index) for each in [*findings, *empty.values()]]
    summary.expectations = [each.verdict() for each in counted]
    empty_in = {group: each.cells.index for group, each in empty.items()}
    reasons = [spills, *faults.required_reasons(empty_in, reader.unreadable)]
    rows, faulty = _settled(rows, table, found.layout, reader, mapping, known_after_days, summary.notes)
    if table.name == "deals" and rows.deal_id.isna().any():
        rows = with_ids(rows, pd.util.hash_pandas_object(body.apply(as_text), index=False))
    reasons += faults.as_reasons(faulty)
    rows = rows.assign(reason=faults.first_reasons(reasons, rows.index))
    if fault := faults.second_header(found, table, rows.reason) or faults.too_fine_a_grain(rows, table):
        raise PipelineError(fault)
    rows = _with_implied_columns(rows, table, found.layout, reader, mapping)
    if "currency" in rows:
        summary.notes += convert_amounts(rows, table, found.layout, reader, rates)
    rows = expressions.with_users_columns(rows)
    usable = rows.index[rows.reason.isna()]
    for name, cells in reader.unreadable.items():
        if len(cells) and len(bad := cells[cells.index.isin(usable)]):
            summary.bad_cells[name] = len(bad)
            summary.bad_examples[name] = f"row {bad.index[0]}: {bad.iloc[0][:80]!r}"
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
