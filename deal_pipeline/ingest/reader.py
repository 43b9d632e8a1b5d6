"""One file as typed rows, each with the reason it cannot be used, if it has one."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest import deals
from deal_pipeline.ingest.cells import as_text, is_typed
from deal_pipeline.ingest.columns import ColumnReader
from deal_pipeline.ingest.layout import Layout, Located, fold, locate, required_groups
from deal_pipeline.ingest.money import currency_codes, dollars_per_unit
from deal_pipeline.ingest.sheets import read_sheets
from deal_pipeline.schema import Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.settings import Settings
from deal_pipeline.settings.tables import FileMapping

MAX_BAD_SHARE = 0.3
# Unknown status words usually stand for one outcome, so dropping even a few would bias every forecast.
MAX_UNKNOWN_STATUS_SHARE = 0.02
MIN_BAD_ROWS = 10
ASSUMED_CAMPAIGN_DAYS = 365


@dataclass
class FileSummary:
    file: str
    layout: str = ""
    # Each header, whether it is used, withheld or unknown, and as what or why.
    columns: list[tuple[str, str, str]] = field(default_factory=list)
    rows_read: int = 0
    rows_continued: int = 0
    bad_cells: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    fault: str | None = None


def empty_rows(table: Table) -> pd.DataFrame:
    dtypes = table.dtypes | {"file": "str", "row_number": "int64", "reason": "str"}
    return pd.DataFrame(columns=list(dtypes)).astype(dtypes)


def read_file(
    path: Path, name: str, table_name: str, settings: Settings, has_outcomes: bool = True
) -> tuple[pd.DataFrame, FileSummary]:
    """A file that cannot be used at all gives a summary with a `fault`.

    Without `has_outcomes`, a file may lack statuses: each deal is taken as just announced, or just rumoured.
    """
    table, section, summary = settings.table(table_name), settings.of_table(table_name), FileSummary(name)
    mapping = section.for_file(name)
    if not has_outcomes:
        table = replace(
            table,
            columns=tuple(replace(each, required=False) if each.name == "status" else each for each in table.columns),
        )
    try:
        found = locate(read_sheets(path, mapping.encoding), table, mapping)
        summary.layout, summary.columns, summary.lacks = found.layout.name, _column_uses(found), found.lacks
        present = set(map(fold, found.headers))
        wanted = [*mapping.columns.values(), *(column.description for column in section.user_columns)]
        summary.notes += [
            f"pipeline.toml names a column {header!r} that this file lacks"
            for header in wanted
            if header and fold(header) not in present
        ]
        if found.lacks:
            raise PipelineError(
                f"no column gives {', '.join(found.lacks)}. Add it, or name its header under "
                f"[{table_name}.columns] in pipeline.toml; `deal-pipeline inspect` prints a mapping to paste"
            )
        rows = _typed_rows(found, table, mapping, section.outcome_known_after_days, summary)
    except PipelineError as error:
        summary.fault = f"{name}: {error}"
        return empty_rows(table), summary
    if fault := _too_many_bad_rows(rows.reason):
        summary.fault = f"{name}: {fault}"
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


def _typed_rows(
    found: Located, table: Table, mapping: FileMapping, known_after_days: int, summary: FileSummary
) -> pd.DataFrame:
    body = found.sheet.cells.loc[found.header_row + 1 :]
    filled = body.apply(lambda cells: (cells if is_typed(cells) else as_text(cells)).notna()).astype(bool)
    body, filled = body[filled.any(axis=1)], filled[filled.any(axis=1)]
    summary.rows_read = len(body)
    reader = ColumnReader(body, found, table, mapping)
    rows = pd.DataFrame(
        {
            name: reader.values.get(name, pd.Series(index=body.index, dtype=dtype))
            for name, dtype in table.dtypes.items()
        }
    )
    if found.layout.has_continuation_rows and "status" in reader.values:
        rows = _fold_continuations(rows, found.layout, reader.unreadable)
        summary.rows_continued = len(body) - len(rows)
    faults = _required_faults(rows, table, reader.unreadable)
    if found.sheet.delimiter:
        last_header = max(place for place, header in enumerate(found.headers) if header.strip())
        spills = filled.loc[rows.index, last_header + 1 :].any(axis=1)
        # An unheaded last column is filled throughout; a stray delimiter shifts only some rows.
        faults = {"the row has more cells than the header": spills & (spills.mean() < 0.5)} | faults
    if table.name == "deals":
        if not table["status"].required:
            is_rumour = (rows.status == "rumoured") | (rows.announced_on.isna() & rows.rumoured_on.notna())
            rows["status"] = is_rumour.map({True: "rumoured", False: "pending"}).astype("str")
        rows, notes = deals.settle_dates(rows, known_after_days)
        summary.notes += notes
        faults |= deals.date_faults(rows)
        if rows.deal_id.isna().any():
            rows = deals.with_ids(rows, pd.util.hash_pandas_object(body.apply(as_text), index=False))
    if table.name == "campaigns":
        rows["ended_on"] = rows.ended_on.mask(rows.ended_on < rows.started_on).fillna(rows.stake_ended_on)
        if not {"ended_on", "stake_ended_on"} & set(reader.values):
            rows["ended_on"] = rows["stake_ended_on"] = rows.started_on + pd.Timedelta(days=ASSUMED_CAMPAIGN_DAYS)
            summary.notes.append(
                f"It has no end dates, so each campaign counts as lasting {ASSUMED_CAMPAIGN_DAYS} days"
            )
    reason = pd.Series(index=rows.index, dtype="str")
    for text, is_faulty in reversed(faults.items()):
        reason[is_faulty.index[is_faulty]] = text
    usable = rows.index[reason.isna()]
    counts = {name: int(cells.index.isin(usable).sum()) for name, cells in reader.unreadable.items()}
    summary.bad_cells = {name: count for name, count in counts.items() if count}
    rows = rows.assign(reason=_with_cells(reason, reader.unreadable))
    return _in_dollars(rows, table, found.layout, reader.signs, summary) if "currency" in rows else rows


def _fold_continuations(rows: pd.DataFrame, layout: Layout, unreadable: dict[str, pd.Series]) -> pd.DataFrame:
    """A row with no number, status or date adds payment methods to the deal above it."""
    starts = rows[["deal_id", "status", "announced_on"]].notna().any(axis=1)
    starts |= rows.index.isin(unreadable["status"].index) | (starts.cumsum() == 0)
    flags = [name for name, source in layout.columns.items() if source.contains]
    rows[flags] = rows[flags].groupby(starts.cumsum()).transform("max")
    return rows[starts]


def _required_faults(rows: pd.DataFrame, table: Table, unreadable: dict[str, pd.Series]) -> dict[str, pd.Series]:
    faults = {}
    # An unreadable announcement date must not turn a deal into a rumour or an undated row.
    for group in required_groups(table):
        for name in group:
            if name in unreadable:
                faults[f"{name} cannot be read"] = pd.Series(rows.index.isin(unreadable[name].index), rows.index)
        faults[f"{group[0]} is empty"] = rows[list(group)].isna().all(axis=1)
    return faults


def _with_cells(reason: pd.Series, unreadable: dict[str, pd.Series]) -> pd.Series:
    """Adds the offending cell to each reason that is about one."""
    for name, cells in unreadable.items():
        rows = reason.index[reason == f"{name} cannot be read"]
        prefix = "unknown status word" if name == "status" else f"{name} is unreadable or out of range"
        reason[rows] = [f"{prefix}: {cell[:80]!r}" for cell in cells[rows]]
    return reason


def _in_dollars(
    rows: pd.DataFrame, table: Table, layout: Layout, signs: dict[str, pd.Series], summary: FileSummary
) -> pd.DataFrame:
    # A file that names currencies row by row has no default for the rows where it does not.
    stated = rows.currency if rows.currency.notna().any() else rows.currency.fillna(layout.currency or np.nan)
    rows["currency"] = currency_codes(stated)
    on = row_dates(rows, table)
    if layout.converted_on_end_date:
        on = rows.resolved_on.fillna(on)
    withheld, stated_rate, is_usable = 0, dollars_per_unit(rows.currency, on), rows.reason.isna()
    for name, sign in signs.items():
        rate = stated_rate
        if len(sign):
            # The dollar sign is also Canada's and Australia's, so it yields to a stated currency.
            own = sign.reindex(rows.index)
            rate = dollars_per_unit(own.mask((own == "USD") & rows.currency.notna()).fillna(rows.currency), on)
        withheld += int((rows[name].notna() & rate.isna() & is_usable).sum())
        rows[name] *= rate
    if withheld:
        summary.notes.append(
            f"{withheld:,} amounts are withheld: their currency is unknown or has no rate that day (currency)"
        )
    return rows


def _too_many_bad_rows(reason: pd.Series) -> str | None:
    bad = reason.dropna()
    statuses = bad[bad.str.startswith("unknown status word")]
    if len(statuses) >= MIN_BAD_ROWS and len(statuses) > MAX_UNKNOWN_STATUS_SHARE * len(reason):
        words = ", ".join(statuses.str.split(": ", n=1).str[1].value_counts().index[:8])
        return f"{len(statuses):,} rows have an unknown status word ({words}). Map each under [deals.statuses]"
    if len(bad) and (len(bad) == len(reason) or len(bad) >= max(MIN_BAD_ROWS, MAX_BAD_SHARE * len(reason))):
        cause = bad.str.split(":").str[0].mode()[0]
        example = bad[bad.str.startswith(cause)]
        return f"{len(bad):,} of {len(reason):,} rows are bad, such as row {example.index[0]}: {example.iloc[0]}"
    return None
