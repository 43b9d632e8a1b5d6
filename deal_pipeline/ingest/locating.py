"""Where in a file its table is, and in which layout, given the user's mapping."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.layout import FILE_NAME, OWN_LAYOUT, Layout, fold, layouts_of
from deal_pipeline.ingest.mapping import mapped
from deal_pipeline.ingest.sheets import Sheet
from deal_pipeline.ingest.unpacking import PACKED_SUFFIXES
from deal_pipeline.ingest.wide import unpivoted
from deal_pipeline.schema import Table
from deal_pipeline.settings.sources import Source
from deal_pipeline.settings.tables import FileSettings


@dataclass(frozen=True)
class Located:
    """A table found in a file."""

    sheet: Sheet
    header_row: int
    # As the file has them, and as the layout knows them: `Deal Status (status)`, and `status`.
    written: list[str]
    headers: list[str]
    layout: Layout
    lacks: list[str]

    @property
    def present(self) -> set[str]:
        """The headers in both forms, folded."""
        return set(map(fold, [*self.written, *self.headers])) - {""}

    def places(self, header: str) -> list[int]:
        """The columns that go by a header."""
        pairs = enumerate(zip(self.written, self.headers, strict=True))
        return [place for place, pair in pairs if fold(header) in map(fold, pair)]


def locate(sheets: list[Sheet], table: Table, mapping: FileSettings, file: str = "") -> Located:
    """The sheet, header row and layout that explain the most headers."""
    layouts = layouts_of(table)
    if mapping.layout:
        if mapping.layout not in layouts:
            raise PipelineError(f"layout {mapping.layout!r} is none of {', '.join(layouts)}")
        layouts = {mapping.layout: layouts[mapping.layout]}
    best_by_sheet = []
    for sheet in sheets:
        if mapping.sheet in (None, sheet.name) or not sheet.is_workbook:
            found = _candidates(sheet, table, mapping, layouts, file)
            if table.name == "prices" and not any(map(_is_long, found)) and (long := unpivoted(sheet)):
                found = _candidates(long, table, mapping, layouts, file)
            best_by_sheet += [max(found, key=_merit)] if found else []
    if not best_by_sheet:
        raise PipelineError(f"it has no sheet named {mapping.sheet!r}" if mapping.sheet else "it is empty")
    best = max(best_by_sheet, key=_merit)
    rivals = [each.sheet.name for each in best_by_sheet if not each.lacks and each.layout.name == best.layout.name]
    if len(rivals) > 1:
        raise PipelineError(f"sheets {rivals} each hold {table.name}. Set `sheet`, or save each as its own file")
    return best


def _is_long(found: Located) -> bool:
    """Whether a price table plainly has a row a ticker and day. One that needs its file's name may not."""
    return not found.lacks and not any(FILE_NAME in source.headers for source in found.layout.columns.values())


def _candidates(
    sheet: Sheet, table: Table, mapping: FileSettings, layouts: dict[str, Layout], file: str
) -> list[Located]:
    found = []
    for row, written in sheet.header_candidates():
        for name, layout in layouts.items() if any(map(fold, written)) else ():
            headers = _as_known(written, layout, mapping)
            present = set(map(fold, [*written, *headers])) - {""}
            as_shipped = _with_file_name(layout, table, present, file)
            # A chance match on a few headers must not bring in a vendor's units and currency.
            fits = (not as_shipped.lacks(table, present) or not mapping.columns) and (
                _is_marked(layout, sheet, present) or as_shipped is not layout
            )
            if fits or name in (OWN_LAYOUT, mapping.layout):
                as_mapped = _with_file_name(mapped(layout, table, mapping, present), table, present, file)
                found.append(Located(sheet, row, written, headers, as_mapped, as_mapped.lacks(table, present)))
    return found


def _is_marked(layout: Layout, sheet: Sheet, present: set[str]) -> bool:
    """Whether a file has what tells the layout from others with the same headers."""
    has_header = bool(present.intersection(map(fold, layout.known_by)))
    return not layout.known_by or has_header or layout.header_rows == sheet.pivoted > 1


def _as_known(written: list[str], layout: Layout, mapping: FileSettings) -> list[str]:
    """Each header's code where it holds one, or would if it were not cut off."""
    pattern = mapping.header_code or layout.header_code
    if not pattern:
        return written
    in_full = {code: f"{label} ({code})" for code, label in layout.labels.items()}
    codes = {fold(header[: layout.cut_off_at]): code for code, header in in_full.items()}
    headers = []
    for header in written:
        found = re.search(pattern, unicodedata.normalize("NFKC", header).strip())
        headers.append(_groups(found) if found else codes.get(fold(header), header))
    return headers


def _groups(found: re.Match[str]) -> str:
    return ".".join(filter(None, found.groups()))


def _with_file_name(layout: Layout, table: Table, present: set[str], file: str) -> Layout:
    """The layout, with the file's name in place of a header that a row needs and the file lacks."""
    path = PurePosixPath(file)
    stem = PurePosixPath(path.stem).stem if path.suffix.lower() in PACKED_SUFFIXES else path.stem
    for name, source in layout.columns.items():
        if source.in_file_name and (found := re.search(source.in_file_name, stem)):
            is_needed = any(name in group.split(" or ") for group in layout.lacks(table, present))
            if is_needed or not source.headers:
                text = _groups(found).replace("'", "''")
                from_name = Source(headers=[FILE_NAME], sql=f"'{text}'")
                layout = layout.model_copy(update={"columns": layout.columns | {name: from_name}})
    return layout


def _merit(found: Located) -> tuple[bool, int, int, bool]:
    present = set(map(fold, found.written)) - {""}
    known = len(found.layout.headers & found.present)
    # With a required column absent, a vendor is named only if it explains most of the headers.
    if found.lacks and found.layout.name != OWN_LAYOUT and known <= len(present) / 2:
        known = -1
    return not found.lacks, known, len(present), found.layout.header_rows == found.sheet.pivoted
