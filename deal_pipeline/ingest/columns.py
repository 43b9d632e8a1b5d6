"""A located table's cells as typed columns."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.cells import GAPS, IDENTIFIER_GAPS, NumberCells, as_text, parse_flags, without_gaps
from deal_pipeline.ingest.dates import ORDERS, DateCells
from deal_pipeline.ingest.layout import Located, Source, fold
from deal_pipeline.schema import Column, Kind, Table
from deal_pipeline.settings.tables import FileMapping


class ColumnReader:
    """Gives `values` by column, the `unreadable` cells as written, and the currency `signs` of amounts."""

    def __init__(self, body: pd.DataFrame, found: Located, table: Table, mapping: FileMapping) -> None:
        self._body, self._found, self._mapping = body, found, mapping
        self._sources = found.layout.columns
        self._cells = {
            (table[name], header): cells
            for name, source in self._sources.items()
            for header, cells in self._cells_of(table[name], source).items()
        }
        self._numbers = {
            key: NumberCells(cells) for key, cells in self._cells.items() if key[0].kind in (Kind.NUMBER, Kind.INTEGER)
        }
        self._dates = {key: DateCells(cells) for key, cells in self._cells.items() if key[0].kind is Kind.DATE}
        self.values: dict[str, pd.Series] = {}
        self.unreadable: dict[str, pd.Series] = {}
        self.signs = {key[0].name: cells.currency() for key, cells in self._numbers.items() if key[0].is_money}
        # A column in mixed order is read last, as it leans on the others.
        for column, header in sorted(self._cells, key=lambda key: bool(self._sources[key[0].name].mixed_order)):
            self._add(column, header)

    def _cells_of(self, column: Column, source: Source) -> dict[str, pd.Series]:
        found: dict[str, pd.Series] = {}
        for wanted in dict.fromkeys(map(fold, source.headers)):
            places = [place for place, header in enumerate(self._found.headers) if fold(header) == wanted]
            if not places:
                continue
            header, cells = " ".join(self._found.headers[places[0]].split()), self._body[places[0]]
            if any(not as_text(self._body[place]).equals(as_text(cells)) for place in places[1:]):
                raise PipelineError(f"two columns are headed {header!r} and they differ. Rename or remove one")
            found[header] = self._filled(cells, column, source)
        return found

    def _filled(self, cells: pd.Series, column: Column, source: Source) -> pd.Series:
        if column.name == "status":
            return as_text(cells)
        is_code = column.kind is Kind.TEXT or column.name.endswith("_country")
        gaps = (*(IDENTIFIER_GAPS if is_code else GAPS), *map(str.lower, self._found.layout.missing))
        cells = without_gaps(cells, gaps)
        if source.pattern:
            text = as_text(cells)
            cells = text.str.extract(source.pattern)[0].fillna(text)
        return cells

    def _add(self, column: Column, header: str) -> None:
        cells, values = self._cells[column, header], self._parse(column, header)
        if column.low is not None or column.high is not None:
            low, high = (-np.inf if column.low is None else column.low), column.high or np.inf
            values = values.where((values.to_numpy() >= low) & (values.to_numpy() <= high))
        unreadable = as_text(cells[cells.notna().to_numpy() & values.isna().to_numpy()])
        if (earlier := self.values.get(column.name)) is not None:
            is_later = values > earlier if column.kind is Kind.DATE else False
            values = earlier.mask(earlier.isna() | is_later, values)
            unreadable = unreadable.combine_first(self.unreadable[column.name])
        self.values[column.name], self.unreadable[column.name] = values.astype(column.kind.dtype), unreadable

    def _parse(self, column: Column, header: str) -> pd.Series:
        cells, source = self._cells[column, header], self._sources[column.name]
        if column.kind is Kind.DATE:
            return self._parse_dates(self._dates[column, header], source, header)
        if column.kind in (Kind.NUMBER, Kind.INTEGER):
            return self._parse_numbers(column, header)
        text = as_text(cells)
        if source.contains:
            return text.str.contains(source.contains, case=False).astype(float).where(text.notna())
        if column.kind is Kind.FLAG:
            return parse_flags(cells)
        if column.name == "status":
            words = {fold(word): status for word, status in self._found.layout.statuses.items()}
            return text.fillna("").map(fold).map(words)
        if source.words:
            return text.map({word: _first_match(source.words, word) for word in text.dropna().unique()})
        if column.choices:
            return text.map(fold, na_action="ignore").map({fold(choice): choice for choice in column.choices})
        # Workbooks and spreadsheet-safe CSV wrap text that would otherwise run as a formula.
        text = text.str.replace(r"""^="(.*)"$|^'([=+\-@].*)$""", r"\1\2", regex=True)
        if column.name.endswith("ticker"):
            text = text.str.upper()
        if column.name.endswith("_sic"):
            # A spreadsheet takes the code for a number, and writes 6022 as 6,022 or 6022.0.
            text = text.str.replace(r"^(\d)\D(\d{3})$|^(\d+)[.,]0+$", r"\1\2\3", regex=True)
        return text.str.zfill(source.pad) if source.pad else text

    def _parse_numbers(self, column: Column, header: str) -> pd.Series:
        cells, unit = self._numbers[column, header], self._sources[column.name].unit
        values = cells.values(self._decimal_mark(cells, header))
        if column.kind is Kind.INTEGER:
            return values.where(values % 1 == 0)
        is_pct, sizes = column.name.endswith("_pct"), np.abs(values.to_numpy())[~cells.is_per_cent()]
        # A cell shown as 25% holds 0.25, and the formats of an .xls file are not read.
        if (
            is_pct
            and unit is None
            and self._found.sheet.is_workbook
            and (sizes > 0).sum() > 4
            and not (sizes > 1).any()
        ):
            raise PipelineError(
                f"column {header!r} looks like fractions, not per cent. Set `units.{column.name}` to 100 or 1"
            )
        return (
            values * np.where(cells.is_per_cent(), 1, unit or 1) / np.where(cells.is_per_cent() & (not is_pct), 100, 1)
        )

    def _decimal_mark(self, cells: NumberCells, header: str) -> str:
        if self._mapping.decimal:
            return self._mapping.decimal
        for voters in ([cells], self._numbers.values()):
            votes = Counter({mark: sum(each.votes(mark) for each in voters) for mark in ".,"})
            if votes.total():
                return votes.most_common(1)[0][0]
        if self._found.sheet.delimiter == ";" and len(ambiguous := cells.ambiguous()):
            raise PipelineError(
                f"column {header!r}, row {ambiguous.index[0]}: {ambiguous.iloc[0]!r} has two readings. "
                'Set `decimal` to "." or ","'
            )
        return "."

    def _parse_dates(self, cells: DateCells, source: Source, header: str) -> pd.Series:
        if mixed := source.mixed_order:
            unbounded = pd.Series(pd.NaT, self._body.index)
            earliest, latest = (self.values.get(name, unbounded) for name in mixed.between)
            return cells.mixed_values(mixed.day_first_if, earliest, latest)
        if self._mapping.date_order:
            return cells.values(self._mapping.date_order)
        others = (each for (column, _), each in self._dates.items() if not self._sources[column.name].mixed_order)
        orders = cells.orders() or {order for each in others for order in each.orders()}
        order = orders.pop() if len(orders) == 1 else self._found.layout.date_order
        if order:
            return cells.values(order)
        if len(ambiguous := cells.ambiguous()):
            raise PipelineError(
                f"column {header!r}: day and month cannot be told apart in {ambiguous.iloc[0]!r}. "
                'Set `date_order` to "day-first" or "month-first"'
            )
        return cells.values(ORDERS[0]).fillna(cells.values(ORDERS[1]))


def _first_match(words: dict[str, str], text: str) -> str | None:
    return next((value for pattern, value in words.items() if re.search(pattern, text, re.IGNORECASE)), None)
