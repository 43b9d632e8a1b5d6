"""The files in raw/corrections/, as checked and typed changes to single cells."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.cells import NumberCells, parse_flags, parse_text, without_gaps
from deal_pipeline.ingest.dates import ORDERS, DateCells
from deal_pipeline.ingest.layout import fold
from deal_pipeline.ingest.money import currency_codes
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.reader import FileSummary, read_table
from deal_pipeline.ingest.rules import Rule
from deal_pipeline.schema import TABLES, Column, Kind
from deal_pipeline.schema.corrections import CORRECTIONS
from deal_pipeline.settings import Settings
from deal_pipeline.settings.tables import TableSettings
from deal_pipeline.warehouse.files import listing

# Other columns rest on these, so they are put right in the file or its mapping.
FIXED = ("deal_id", "year", "currency", "outcome_known_on", "presumed_on", "adjusted_close", "published_at")


@dataclass(frozen=True)
class Correction:
    table: str
    id: str
    column: str
    # Of the column's kind, or None for a gap.
    value: Any
    # The currency that an amount was written in, if not dollars.
    currency: str | None
    known_on: pd.Timestamp | None
    # Its file and row.
    source: str


@dataclass(frozen=True)
class Corrections:
    """The usable corrections, in the order in which they take effect, and what is wrong with the others."""

    usable: list[Correction] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def of(self, table: str, as_of: date) -> Corrections:
        """Those of one table that were known on a date, with the faults of all."""
        known = (each for each in self.usable if not each.known_on or each.known_on.date() <= as_of)
        return Corrections([each for each in known if each.table == table], self.faults)

    def require_sound(self) -> None:
        """Raises the faults, if there are any."""
        if self.faults:
            raise PipelineError("\n".join(self.faults))

    @property
    def years(self) -> set[int]:
        """The years into which they may move a row, or in which they restate a snapshot."""
        days = [each.known_on for each in self.usable if each.table == "companies"]
        days += [each.value for each in self.usable if each.column in (*TABLES[each.table].dated_by, "published_on")]
        return {day.year for day in days if day}

    @property
    def settled_on(self) -> date:
        """From this day on, a later as-of date shows nothing more of them."""
        values = (value for each in self.usable for value in (each.known_on, each.value))
        return max((value.date() for value in values if isinstance(value, pd.Timestamp)), default=date.min)


def read_corrections(folder: Path, settings: Settings) -> Corrections:
    """Those of all the folder's files. Of two for one cell and day, the later row of the later file stands."""
    usable: list[Correction] = []
    faults: list[str] = []
    for file, *_ in listing(folder):
        of_file = read_corrections_file(folder / file, file, settings)[0]
        usable += of_file.usable
        faults += of_file.faults
    return Corrections(sorted(usable, key=lambda each: each.known_on or pd.Timestamp.min), faults)


def read_corrections_file(path: Path, name: str, settings: Settings) -> tuple[Corrections, pd.DataFrame, FileSummary]:
    """One file's corrections, its rows and its summary. Any bad row is a fault, as each was written on purpose."""
    name = f"raw/{CORRECTIONS.name}/{name}"
    rows, summary = read_table(path, name, CORRECTIONS, TableSettings(), ExchangeRates())
    faults = [summary.fault.partition(". Set `date_order`")[0]] if summary.fault else []
    if not faults and "value" not in summary.gives:
        faults.append(f"{name}: it has no column headed value")
    faults += [f"{name}, {example} is no date. Write it as 2024-03-15" for example in summary.bad_examples.values()]
    usable = []
    for row in () if faults else rows.itertuples():
        source = f"{name}, row {row.row_number}"
        try:
            if pd.notna(row.reason):
                raise PipelineError(row.reason)
            usable.append(_checked(row.table, row.id, row.column, row.value, row.known_on, source, settings))
        except PipelineError as error:
            faults.append(f"{source}: {error}")
    return Corrections(usable, faults), rows, summary


def _checked(
    table: str, row_id: str, name: str, written: str, known_on: pd.Timestamp, source: str, settings: Settings
) -> Correction:
    table = table.lower()
    if table not in TABLES:
        raise PipelineError(f"table {table!r} is none of {', '.join(TABLES)}")
    column = next((each for each in settings.table(table).columns if fold(each.name) == fold(name)), None)
    if column is None:
        raise PipelineError(f"{table} has no column {name!r}. The data dictionary lists its columns")
    if column.is_derived or column.name in FIXED:
        raise PipelineError(f"{column.name} cannot be corrected. Change the file, or what it is worked out from")
    cell = pd.Series([written], dtype="str")
    cell = cell if column.kind is Kind.TEXT else without_gaps(cell)
    value = None
    if cell.notna().all():
        values = _parsed(cell, column)
        if not Rule.of(column).has_nothing_to_find(values):
            raise PipelineError(f"{written!r} is not {Rule.of(column)}, or can be read in two ways")
        value = values.item()
    elif column.required:
        raise PipelineError(f"{column.name} cannot be empty")
    marks = currency_codes(NumberCells(cell).currency()) if column.is_money else cell[:0]
    currency = next((each for each in marks if each != "USD"), None)
    return Correction(table, row_id, column.name, value, currency, None if pd.isna(known_on) else known_on, source)


def _parsed(cell: pd.Series, column: Column) -> pd.Series:
    """A cell's value, or a gap if it has none or two."""
    if column.kind is Kind.FLAG:
        return parse_flags(cell)
    if column.kind is Kind.DATE:
        dates = DateCells(cell)
        return dates.values(ORDERS[0]).fillna(dates.values(ORDERS[1])).mask([len(dates.ambiguous()) > 0])
    if column.kind is Kind.NUMBER:
        numbers = NumberCells(cell)
        # A comma may mark thousands or decimals, and one cell cannot show which.
        values = numbers.values(".").mask(cell.str.contains(",") & ~cell.str.contains(".", regex=False))
        return values / 100 if numbers.is_per_cent().any() and not column.name.endswith("_pct") else values
    if column.choices:
        return cell.map(fold).map({fold(choice): choice for choice in column.choices})
    return parse_text(cell, column.name)
