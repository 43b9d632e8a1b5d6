"""Where in a file its table is, and in which layout, given the user's mapping."""

from dataclasses import dataclass

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.layout import OWN_LAYOUT, Layout, Source, fold, layouts_of
from deal_pipeline.ingest.money import currency_in
from deal_pipeline.ingest.sheets import Sheet
from deal_pipeline.schema import Table
from deal_pipeline.settings.tables import FileSettings

CURRENCY_HEADERS = ["currency", "currency code", "price currency", "ccy", "crncy", "curr", "cur", "curcd", "curcdd"]
DOLLAR_CLOSES = {fold("close_usd"), fold("close ($)")}


@dataclass(frozen=True)
class Located:
    """A table found in a file."""

    sheet: Sheet
    header_row: int
    headers: list[str]
    layout: Layout
    lacks: list[str]


def locate(sheets: list[Sheet], table: Table, mapping: FileSettings) -> Located:
    """The sheet, header row and layout that explain the most headers."""
    layouts = layouts_of(table)
    if mapping.layout:
        if mapping.layout not in layouts:
            raise PipelineError(f"layout {mapping.layout!r} is none of {', '.join(layouts)}")
        layouts = {mapping.layout: layouts[mapping.layout]}
    best_by_sheet = [
        max(found, key=_merit)
        for sheet in sheets
        if (mapping.sheet in (None, sheet.name) or not sheet.is_workbook)
        and (found := _candidates(sheet, table, mapping, layouts))
    ]
    if not best_by_sheet:
        raise PipelineError(f"it has no sheet named {mapping.sheet!r}" if mapping.sheet else "it is empty")
    best = max(best_by_sheet, key=_merit)
    rivals = [each.sheet.name for each in best_by_sheet if not each.lacks and each.layout.name == best.layout.name]
    if len(rivals) > 1:
        raise PipelineError(f"sheets {rivals} each hold {table.name}. Set `sheet`, or save each as its own file")
    return best


def _candidates(sheet: Sheet, table: Table, mapping: FileSettings, layouts: dict[str, Layout]) -> list[Located]:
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


def _mapped(layout: Layout, table: Table, mapping: FileSettings, present: set[str]) -> Layout:
    """The layout with the user's word on top. What a vendor states yields only to a setting for this very file."""
    columns = layout.columns | {
        each.name: Source(headers=[each.description]) for each in table.columns if each.is_users
    }
    if "currency" in table.names and not layout.states_currency:
        columns["currency"] = Source(headers=CURRENCY_HEADERS)
    for name, header in mapping.columns.items():
        if not header:
            columns.pop(name, None)
        elif fold(header) in present:
            columns[name] = _source(layout, table, name, header)
    for name in mapping.units.keys() & columns.keys():
        if name in mapping.own.units or not columns[name].states_unit:
            columns[name] = columns[name].model_copy(update={"unit": mapping.units[name]})
    statuses = {status: status for column in table.columns for status in column.choices if column.name == "status"}
    return layout.model_copy(
        update={
            "columns": columns,
            "statuses": statuses | layout.statuses | mapping.statuses,
            "currency": (mapping.own if layout.states_currency else mapping).currency or layout.currency,
            "assumes_currency": layout.assumes_currency and not mapping.currency and not present & DOLLAR_CLOSES,
            "has_final_terms": mapping.terms == "final" if mapping.terms else layout.has_final_terms,
        }
    )


def _source(layout: Layout, table: Table, name: str, header: str) -> Source:
    """A header that the layout knows is parsed as the layout says, also for another column of the same kind."""
    known = {each: source for each, source in layout.columns.items() if fold(header) in map(fold, source.headers)}
    alike = (
        source
        for each, source in known.items()
        if table[each].kind is table[name].kind and not (source.contains or source.words)
    )
    source = known.get(name) or next(alike, Source(headers=[], currency=currency_in(header)))
    return source.model_copy(update={"headers": [header]})
