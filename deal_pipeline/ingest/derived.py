"""Columns and filters that a DuckDB expression works out from a file's cells."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.cells import NumberCells, without_gaps
from deal_pipeline.ingest.columns import ColumnReader
from deal_pipeline.ingest.dates import DateCells
from deal_pipeline.ingest.layout import Layout, fold, is_supplied, names_in
from deal_pipeline.ingest.locating import Located
from deal_pipeline.ingest.offers import OVERWRITTEN, without_later_offers
from deal_pipeline.ingest.snapshots import PERIOD_NAMING, rows_a_year_before
from deal_pipeline.schema import Column, Kind, Known, Table
from deal_pipeline.settings.expressions import LAST_YEAR, inputs_of, locked_cursor
from deal_pipeline.settings.sources import Source
from deal_pipeline.settings.tables import FileSettings

# This many of a column's cells show whether it holds numbers, dates or text.
SAMPLE_CELLS = 200
SQL_TYPES = {Kind.NUMBER: "DOUBLE", Kind.FLAG: "BOOLEAN::INTEGER::DOUBLE", Kind.CATEGORY: "TEXT"}


class Expressions:
    """Runs a file's expressions. `body` has the rows that its filter keeps, and `inputs` the headers that are read."""

    def __init__(self, body: pd.DataFrame, found: Located, table: Table, mapping: FileSettings) -> None:
        self._found = found
        self._table = table
        self._mapping = mapping
        layout = found.layout
        expressions = [layout.where, *(source.sql for source in layout.columns.values())]
        names = dict.fromkeys(name for sql in expressions for name in names_in(sql) if found.places(name))
        typed = {name: _as_input(name, body[found.places(name)[0]], layout, table) for name in names}
        as_inputs = _with_sources(found, {column.name: source for column, source in typed.values()})
        columns = tuple(column for column, _ in typed.values())
        reader = ColumnReader(body, as_inputs, replace(table, columns=columns), mapping)
        self._cells = pd.DataFrame({name: reader.values(column) for name, (column, _) in typed.items()}, body.index)
        self.body = body
        if layout.where and not (is_read := self._run(layout.where, self._cells, "BOOLEAN IS TRUE")).all():
            self._cells = self._cells[is_read]
            self.body = body[is_read]
        self.inputs = [each.within(self.body.index) for each in reader.parsed if each.column.kind is not Kind.TEXT]

    def our_columns(self) -> dict[str, pd.Series]:
        """The cells of each of the table's columns that an expression gives from the file's headers."""
        return {
            name: self._run(source.sql, self._cells)
            for name, source in self._found.layout.columns.items()
            if source.sql and not self._table[name].is_users and is_supplied(source, self._found.present)
        }

    def with_users_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with the user's derived columns. These also read the table's columns, with amounts in dollars."""
        for name, source in self._found.layout.columns.items():
            if source.sql and self._table[name].is_users:
                known = without_later_offers(rows) if self._table.name == "deals" else rows
                own = {each: known[each] for each in names_in(source.sql) if each in rows and each != name}
                kind = self._table[name].kind
                values = self._run(source.sql, self._cells.loc[rows.index].assign(**own), SQL_TYPES[kind])
                rows = rows.assign(**{name: values.astype(kind.dtype)})
        return rows

    @cached_property
    def _year_before(self) -> pd.Series:
        if self._table.name != "companies":
            raise PipelineError(f"`{LAST_YEAR}` can be used only for companies")
        sources = {name: source for name, source in self._found.layout.columns.items() if name in PERIOD_NAMING}
        if any(each[1:] for source in sources.values() if source.sql for each in inputs_of(source.sql)):
            raise PipelineError(f"`{LAST_YEAR}` cannot be used for a company's identifier or period")
        derived = {name: self._run(source.sql, self._cells) for name, source in sources.items() if source.sql}
        reader = ColumnReader(self.body, _with_sources(self._found, sources), self._table, self._mapping, derived)
        return rows_a_year_before(pd.DataFrame({name: reader.values(self._table[name]) for name in PERIOD_NAMING}))

    def _run(self, sql: str, cells: pd.DataFrame, as_type: str | None = None) -> pd.Series:
        """An expression's value in each row. A column that is absent or empty is NULL, which suits any use."""
        import duckdb

        columns = {"the row": pa.array(np.arange(len(cells)))}
        earlier = {}
        for *qualifier, name in inputs_of(sql):
            values = cells.get(name, pd.Series(index=cells.index, dtype=float))
            if qualifier:
                earlier[name] = _as_arrow(values.reindex(self._year_before[cells.index]))
            else:
                columns[name] = _as_arrow(values)
        if earlier:
            columns[LAST_YEAR] = pa.StructArray.from_arrays(list(earlier.values()), list(earlier))
        value = f"({sql}\n)::{as_type}" if as_type else f"({sql}\n)"
        try:
            with locked_cursor() as cursor:
                cursor.register("cells", pa.table(columns))
                result = cursor.sql(f'SELECT {value} AS value FROM cells ORDER BY "the row"').df().value
        except duckdb.Error as error:
            raise PipelineError(f"{' '.join(sql.split())!r} cannot be worked out: {error}".splitlines()[0]) from error
        # A ratio over 0 is not known.
        return (result.where(np.isfinite(result)) if result.dtype.kind == "f" else result).set_axis(cells.index)


def _with_sources(found: Located, sources: dict[str, Source]) -> Located:
    return replace(found, layout=found.layout.model_copy(update={"columns": sources}))


def _as_arrow(values: pd.Series) -> pa.Array:
    if values.isna().all():
        return pa.nulls(len(values))
    array = pa.array(values, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _as_input(name: str, cells: pd.Series, layout: Layout, table: Table) -> tuple[Column, Source]:
    """How a header is parsed: as the code or date that the layout reads it as, or else as most of its cells are."""
    for column, source in _readers_of(name, layout, table):
        if column.kind in (Kind.TEXT, Kind.DATE):
            return Column(repr(name), column.kind, column.known, name), Source(headers=[name], pad=source.pad)
    return Column(repr(name), _kind_of(cells), Known.EXPORT, name), Source(headers=[name])


def _readers_of(header: str, layout: Layout, table: Table) -> list[tuple[Column, Source]]:
    sources = layout.columns.items()
    return [(table[name], source) for name, source in sources if fold(header) in map(fold, source.headers)]


def _kind_of(cells: pd.Series) -> Kind:
    if cells.dtype.kind == "M":
        return Kind.DATE
    sample = without_gaps(cells).dropna().head(SAMPLE_CELLS)
    numbers = NumberCells(sample)
    if sample.empty or numbers.values(".").fillna(numbers.values(",")).notna().mean() >= 0.5:
        return Kind.NUMBER
    dates = DateCells(sample)
    is_date = dates.values("day-first").fillna(dates.values("month-first")).notna()
    return Kind.DATE if is_date.mean() >= 0.5 else Kind.TEXT


def without_late_columns(found: Located, table: Table, mapping: FileSettings) -> tuple[Located, list[str]]:
    """The table without each column that the user derives from a header known later, and a note on each."""
    layout = found.layout
    columns = dict(layout.columns)
    notes = []
    for name in [*mapping.features, *mapping.columns]:
        sql = columns[name].sql if name in columns else None
        # The schema has already dated a user's column by those of the table that it reads.
        headers = [each for each in names_in(sql) if not (table[name].is_users and each in table.names)]
        for header in filter(found.places, headers):
            if name in columns and (why := _why_later(found.headers[found.places(header)[0]], name, layout, table)):
                notes.append(f"{name} is withheld, as it is worked out from {header!r}: {why}")
                del columns[name]
    return _with_sources(found, columns), notes


def _why_later(header: str, name: str, layout: Layout, table: Table) -> str | None:
    """Why a header becomes known after a column does, if it does."""
    column = table[name]
    if column.known in (Known.RESOLUTION, Known.EXPORT):
        return None
    for other, _ in _readers_of(header, layout, table):
        # Our own columns may be cut from a name or a currency. A model's input may not.
        if other.lateness > column.lateness and (column.is_users or other.known is not Known.EXPORT):
            return f"that is {other.name}, which becomes known later"
        if column.is_users and layout.has_final_terms and other.name in OVERWRITTEN:
            return "that is the final offer, so it shows a raised bid"
    return next((reason for withheld, reason in layout.withheld.items() if fold(withheld) == fold(header)), None)
