"""A located table's cells as typed columns. Whether a value is allowed is for the suite to say."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.cells import (
    GAPS,
    IDENTIFIER_GAPS,
    NumberCells,
    as_text,
    is_typed,
    parse_flags,
    parse_text,
    without_gaps,
)
from deal_pipeline.ingest.dates import ORDERS, DateCells
from deal_pipeline.ingest.layout import OWN_LAYOUT, fold, word_for
from deal_pipeline.ingest.locating import Located
from deal_pipeline.ingest.times import TimeCells
from deal_pipeline.schema import Column, Kind, Table
from deal_pipeline.settings.sources import Source
from deal_pipeline.settings.tables import FileSettings

# A year may be given as a fiscal year, or as its last day.
YEAR = r"(?i)^(?:FY ?|31\D12\D|12\D31\D)(\d{4})$|^(\d{4})-12-31(?:[ T].*)?$"
# Per cents are seldom this often within 1 of zero, and fractions nearly always are.
FRACTION_SHARE = 0.8
MIN_FRACTIONS = 5


@dataclass(frozen=True)
class ParsedColumn:
    """The cells under one header, and their values. A cell that cannot be parsed has no value."""

    column: Column
    header: str
    cells: pd.Series
    values: pd.Series

    def filled(self) -> pd.Series:
        """The values of the cells that are not empty."""
        return self.values[self.cells.notna()] if self.cells.hasnans else self.values

    def within(self, rows: pd.Index) -> ParsedColumn:
        if len(rows) == len(self.cells):
            return self
        return replace(self, cells=self.cells.loc[rows], values=self.values.loc[rows])


class ColumnReader:
    """Gives the `parsed` columns, the blanked cells as `unreadable`, and the currency `marks` of amounts."""

    def __init__(
        self,
        body: pd.DataFrame,
        found: Located,
        table: Table,
        mapping: FileSettings,
        derived: dict[str, pd.Series] | None = None,
    ) -> None:
        """`derived` has the cells of the columns that an expression gives."""
        self._derived = derived or {}
        self._body = body
        self._found = found
        self._mapping = mapping
        self._table = table
        self._sources = found.layout.columns
        self._cells = {
            (table[name], header): cells
            for name, source in self._sources.items()
            for header, cells in self._cells_of(table[name], source).items()
        }
        self._numbers = {
            key: NumberCells(cells) for key, cells in self._cells.items() if key[0].kind in (Kind.NUMBER, Kind.INTEGER)
        }
        as_dates = partial(DateCells, day_zero=found.sheet.day_zero, zone=mapping.time_zone)
        self._dates = {key: as_dates(cells) for key, cells in self._cells.items() if key[0].kind is Kind.DATE}
        self._times = {key: TimeCells(cells) for key, cells in self._cells.items() if key[0].kind is Kind.TIME}
        self._dates |= {key: as_dates(times.days) for key, times in self._times.items()}
        self.parsed: list[ParsedColumn] = []
        self.unreadable: dict[str, pd.Series] = {}
        self.marks = {key[0].name: self._marks(*key) for key in self._numbers if key[0].is_money}
        # A column in mixed order is read last, as it leans on the others.
        for column, header in sorted(self._cells, key=lambda key: bool(self._sources[key[0].name].mixed_order)):
            cells = self._cells[column, header]
            self.parsed.append(ParsedColumn(column, header, cells, self._parse(column, header)))

    def values(self, column: Column) -> pd.Series:
        """A column's values. Of several headers, a date is the latest and anything else the first filled."""
        sources = [each.values for each in self.parsed if each.column.name == column.name]
        if not sources:
            return pd.Series(index=self._body.index, dtype=column.kind.dtype)
        values = sources[0]
        for other in sources[1:]:
            is_later = other > values if column.kind in (Kind.DATE, Kind.TIME) else False
            values = values.mask(values.isna() | is_later, other)
        return values.astype(column.kind.dtype)

    def blank(self, bad_cells: list[pd.Series]) -> None:
        """Blanks the bad cells of each parsed column, and counts them as unreadable."""
        for place, (each, cells) in enumerate(zip(self.parsed, bad_cells, strict=True)):
            name = each.column.name
            self.unreadable[name] = cells.combine_first(self.unreadable[name]) if name in self.unreadable else cells
            if len(cells):
                self.parsed[place] = replace(each, values=each.values.mask(each.values.index.isin(cells.index)))

    def drop(self, rows: pd.DataFrame, name: str, is_impossible: pd.Series) -> None:
        """Blanks values that the rest of their row rules out, and counts them as unreadable."""
        if is_impossible.any():
            written = as_text(rows.loc[is_impossible, name]).str.removesuffix(" 00:00:00")
            self.unreadable[name] = written.combine_first(self.unreadable[name])
            rows[name] = rows[name].mask(is_impossible)

    def _marks(self, column: Column, header: str) -> pd.Series:
        of_cells = self._numbers[column, header].currency()
        of_header = self._sources[column.name].currency
        return of_cells.reindex(self._body.index).fillna(of_header) if of_header else of_cells

    def _cells_of(self, column: Column, source: Source) -> dict[str, pd.Series]:
        if source.sql:
            cells = self._derived.get(column.name)
            return {} if cells is None else {" ".join(source.sql.split()): self._filled(cells, column, source)}
        found: dict[str, pd.Series] = {}
        for places in filter(None, map(self._found.places, source.headers)):
            header = " ".join(self._found.written[places[0]].split())
            cells = self._body[places[0]]
            if any(not as_text(self._body[place]).equals(as_text(cells)) for place in places[1:]):
                raise PipelineError(f"two columns are headed {header!r} and they differ. Rename or remove one")
            found[header] = self._filled(cells, column, source)
        return found

    def _filled(self, cells: pd.Series, column: Column, source: Source) -> pd.Series:
        if column.name == "status":
            text = as_text(cells)
            # Rows to score need no status, so there a word that is not known is a gap.
            return text if column.required else text.where(self._known_words(text, column, source).notna())
        is_code = column.kind is Kind.TEXT or column.name.endswith("_country")
        gaps = (*(IDENTIFIER_GAPS if is_code else GAPS), *map(str.lower, self._found.layout.missing))
        cells = without_gaps(cells, (*gaps, "tbd", "tba") if column.name.endswith("_id") else gaps)
        if column.name == "year" and not is_typed(cells):
            cells = as_text(cells).str.replace(YEAR, r"\1\2", regex=True)
        if source.pattern:
            text = as_text(cells)
            cells = without_gaps(text.str.extract(source.pattern)[0].fillna(text), gaps)
        if "" in source.words.values():
            cells = cells.mask(self._known_words(as_text(cells), column, source) == "")
        return cells

    def _parse(self, column: Column, header: str) -> pd.Series:
        cells = self._cells[column, header]
        source = self._sources[column.name]
        if column.kind is Kind.DATE:
            return self._parse_dates(self._dates[column, header], source, header)
        if column.kind is Kind.TIME:
            days = self._parse_dates(self._dates[column, header], source, header)
            return self._times[column, header].values(days, self._mapping.time_zone, self._mapping.market_time_zone)
        if column.kind in (Kind.NUMBER, Kind.INTEGER):
            return self._parse_numbers(column, header)
        text = as_text(cells)
        if source.contains:
            return text.str.contains(source.contains, case=False).astype(float).where(text.notna())
        if column.choices or source.words:
            # A word that is not known stays as it was written, for the suite to find.
            text = self._known_words(text, column, source).astype("str").fillna(text)
        if column.kind is Kind.FLAG:
            return parse_flags(text)
        if column.choices or source.words:
            return text
        # A long table repeats few tickers, so each is parsed once.
        places, distinct = pd.factorize(text, use_na_sentinel=False)
        written = pd.Series(distinct)
        parsed = parse_text(written, column.name, source.pad)
        return text if parsed.equals(written) else parsed.take(places).set_axis(text.index)

    def _known_words(self, text: pd.Series, column: Column, source: Source) -> pd.Series:
        """Our word for each of the file's words, where there is one."""
        known = {fold(choice): choice for choice in column.choices}
        if column.name == "status":
            known = {fold(word): status for word, status in self._found.layout.statuses.items()}
            text = text.fillna("")
        words = {each: word_for(each, source.words) for each in text.dropna().unique()}
        return text.map({each: known.get(fold(each)) if word is None else word for each, word in words.items()})

    def _parse_numbers(self, column: Column, header: str) -> pd.Series:
        cells = self._numbers[column, header]
        source = self._sources[column.name]
        # An expression states its own unit.
        unit = source.unit or (1 if source.sql else None)
        values = cells.values(self._decimal_mark(cells, header))
        if column.kind is Kind.INTEGER:
            return values.where(values % 1 == 0)
        is_pct = column.name.endswith("_pct")
        has_sign = cells.is_per_cent()
        if is_pct and unit is None and self._may_be_fractions(values.to_numpy()[~has_sign], bool(has_sign.any())):
            raise PipelineError(
                f"column {header!r} looks like fractions, not per cent. "
                f"Set `units.{column.name}` to 100 if 0.25 means 25%, or else to 1"
            )
        return values * np.where(has_sign, 1, unit or 1) / np.where(has_sign & (not is_pct), 100, 1)

    def _may_be_fractions(self, bare: NDArray[np.float64], beside_per_cents: bool) -> bool:
        """A vendor's unit is known, except in a workbook: there 25% is 0.25 with a format, which can be lost."""
        is_workbook = self._found.sheet.is_workbook
        sizes = np.abs(bare[np.abs(bare) > 0])
        is_enough = len(sizes) >= (1 if is_workbook and beside_per_cents else MIN_FRACTIONS)
        is_open = is_workbook or self._found.layout.name == OWN_LAYOUT
        return is_open and is_enough and bool((sizes <= 1).mean() >= FRACTION_SHARE)

    def _decimal_mark(self, cells: NumberCells, header: str) -> str:
        if self._mapping.decimal:
            return self._mapping.decimal
        for voters in ([cells], self._numbers.values()):
            votes = Counter({mark: sum(each.votes(mark) for each in voters) for mark in ".,"})
            if votes.total():
                return votes.most_common(1)[0][0]
        # Where commas part the cells, they are not also the decimal mark.
        if self._found.sheet.delimiter != "," and len(ambiguous := cells.ambiguous()):
            raise PipelineError(
                f"column {header!r}, row {ambiguous.index[0]}: {ambiguous.iloc[0]!r} has two readings. "
                'Set `decimal` to "." or ","'
            )
        return "."

    def _parse_dates(self, cells: DateCells, source: Source, header: str) -> pd.Series:
        if mixed := source.mixed_order:
            earliest, latest = (self.values(self._table[name]) for name in mixed.between)
            return cells.mixed_values(mixed.day_first_if, earliest, latest)
        if stated := self._mapping.date_order:
            if against := cells.against(stated):
                raise PipelineError(
                    f"column {header!r} is not {stated}, as {against[0]!r} shows. Set `date_order` for this file"
                )
            return cells.values(stated)
        others = (each for (column, _), each in self._dates.items() if not self._sources[column.name].mixed_order)
        orders = cells.orders() or {order for each in others for order in each.orders()}
        order = orders.pop() if len(orders) == 1 else self._found.layout.date_order
        if order:
            return cells.values(order)
        if len(ambiguous := cells.ambiguous()):
            raise PipelineError(
                f"column {header!r}: day and month cannot be told apart in {ambiguous.iloc[0]!r}. "
                'Set `date_order` to "day-first", "month-first" or "year-first"'
            )
        return cells.values(ORDERS[0]).fillna(cells.values(ORDERS[1]))
