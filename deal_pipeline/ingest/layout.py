"""Vendor layouts, which are data files, and how one is recognised from a file's headers."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import field_validator

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.sheets import Sheet
from deal_pipeline.schema import Table
from deal_pipeline.settings.section import Section
from deal_pipeline.settings.tables import FileMapping

OWN_LAYOUT = "own"


class MixedOrder(Section):
    day_first_if: str
    between: tuple[str, str]


class Source(Section):
    """Where a column comes from. Of several headers, a date is the latest and anything else the first filled."""

    headers: list[str]
    unit: float | None = None
    pattern: str | None = None
    pad: int = 0
    contains: str | None = None
    words: dict[str, str] = {}
    mixed_order: MixedOrder | None = None


class Layout(Section):
    name: str
    table: str
    currency: str | None = None
    converted_on_end_date: bool = False
    date_order: str | None = None
    missing: list[str] = []
    has_continuation_rows: bool = False
    statuses: dict[str, str] = {}
    columns: dict[str, Source] = {}
    withheld: dict[str, str] = {}

    @field_validator("columns", mode="before")
    @classmethod
    def _expand(cls, columns: dict[str, Any]) -> dict[str, Any]:
        listed = {name: [spec] if isinstance(spec, str) else spec for name, spec in columns.items()}
        return {name: {"headers": spec} if isinstance(spec, list) else spec for name, spec in listed.items()}

    @property
    def headers(self) -> set[str]:
        used = (header for source in self.columns.values() for header in source.headers)
        return {fold(header) for header in (*used, *self.withheld)}

    def lacks(self, table: Table, present: set[str]) -> list[str]:
        """The required columns that these headers do not supply."""
        found = {name for name, source in self.columns.items() if present & set(map(fold, source.headers))}
        return [" or ".join(group) for group in required_groups(table) if not found.intersection(group)]


@dataclass(frozen=True)
class Located:
    """A table found in a file."""

    sheet: Sheet
    header_row: int
    headers: list[str]
    layout: Layout
    lacks: list[str]


@cache
def fold(text: str) -> str:
    """A header or status word without case, spaces or punctuation."""
    return re.sub(r"[^\w%]|_", "", unicodedata.normalize("NFKC", text).casefold())


def required_groups(table: Table) -> list[tuple[str, ...]]:
    """A row needs one column of each group."""
    groups: list[tuple[str, ...]] = [(column.name,) for column in table.columns if column.required]
    company = [("ticker", "name", "company_id")] if "company_id" in table.key else []
    return list(dict.fromkeys([*groups, table.dated_by, *company]))


@cache
def _shipped() -> dict[str, Layout]:
    paths = sorted(files(__package__).joinpath("layouts").iterdir(), key=lambda path: path.name)
    names = [path.name.removesuffix(".toml") for path in paths]
    return {
        name: Layout.model_validate({"name": name, **tomllib.loads(path.read_text(encoding="utf-8"))})
        for name, path in zip(names, paths, strict=True)
    }


def layouts_of(table: Table) -> dict[str, Layout]:
    """Our own layout, in which every column also goes by its own name, and then the vendors'."""
    own = _shipped()[f"{OWN_LAYOUT}-{table.name}"]
    named = {
        name: Source(headers=[name, *(own.columns[name].headers if name in own.columns else [])])
        for name in table.names
        if not table[name].is_users
    }
    vendors = {name: each for name, each in _shipped().items() if each.table == table.name and each is not own}
    return {OWN_LAYOUT: own.model_copy(update={"name": OWN_LAYOUT, "columns": named}), **vendors}


def _mapped(layout: Layout, table: Table, mapping: FileMapping, present: set[str]) -> Layout:
    """The layout with the user's word on top. A header that the layout knows keeps its unit."""
    by_header = {fold(header): source for source in layout.columns.values() for header in source.headers}
    columns = dict(layout.columns)
    for name, header in mapping.columns.items():
        if not header:
            columns.pop(name, None)
        elif fold(header) in present:
            known = by_header.get(fold(header))
            columns[name] = Source(headers=[header], unit=known.unit if known else None)
    columns |= {column.name: Source(headers=[column.description]) for column in table.columns if column.is_users}
    for name in mapping.units.keys() & columns.keys():
        columns[name] = columns[name].model_copy(update={"unit": mapping.units[name]})
    statuses = {status: status for column in table.columns for status in column.choices if column.name == "status"}
    return layout.model_copy(
        update={
            "columns": columns,
            "statuses": statuses | layout.statuses | mapping.statuses,
            "currency": mapping.currency or layout.currency,
        }
    )


def locate(sheets: list[Sheet], table: Table, mapping: FileMapping) -> Located:
    """The sheet, header row and layout that explain the most headers."""
    layouts = layouts_of(table)
    if mapping.layout:
        if mapping.layout not in layouts:
            raise PipelineError(f"layout {mapping.layout!r} is none of {', '.join(layouts)}")
        layouts = {mapping.layout: layouts[mapping.layout]}
    best_by_sheet = [
        max(found, key=_merit)
        for sheet in sheets
        if mapping.sheet in (None, sheet.name) and (found := _candidates(sheet, table, mapping, layouts))
    ]
    if not best_by_sheet:
        raise PipelineError(f"it has no sheet named {mapping.sheet!r}" if mapping.sheet else "it is empty")
    best = max(best_by_sheet, key=_merit)
    rivals = [each.sheet.name for each in best_by_sheet if not each.lacks and each.layout.name == best.layout.name]
    if len(rivals) > 1:
        raise PipelineError(f"sheets {rivals} each hold {table.name}. Set `sheet`, or save each as its own file")
    return best


def _candidates(sheet: Sheet, table: Table, mapping: FileMapping, layouts: dict[str, Layout]) -> list[Located]:
    found = []
    for row, headers in sheet.header_candidates():
        present = set(map(fold, headers)) - {""}
        for name, layout in layouts.items():
            # A chance match on a few headers must not bring in a vendor's units and currency.
            if present and (
                name in (OWN_LAYOUT, mapping.layout) or not layout.lacks(table, present) or not mapping.columns
            ):
                mapped = _mapped(layout, table, mapping, present)
                found.append(Located(sheet, row, headers, mapped, mapped.lacks(table, present)))
    return found


def _merit(found: Located) -> tuple[bool, int, int]:
    present = set(map(fold, found.headers)) - {""}
    known = len(found.layout.headers & present)
    # With a required column absent, a vendor is named only if it explains most of the headers.
    if found.lacks and found.layout.name != OWN_LAYOUT and known <= len(present) / 2:
        known = -1
    return not found.lacks, known, len(present)
