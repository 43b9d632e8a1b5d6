"""A workbook's cells, as shown where a number format changes their meaning: 0.25 as 25%, and 973 as 000973."""

import fnmatch
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

import pandas as pd
from python_calamine import CalamineWorkbook

from deal_pipeline.ingest.dates import EXCEL_DAY_ZERO
from deal_pipeline.ingest.limits import MAX_UNPACKED_WORKBOOK_MB, MAX_WORKBOOK_CELLS, refuse_past, refuse_shape

BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
# Number formats by row and column, counted from 0.
Formats = dict[tuple[int, int], str]


def read_workbook(path: Path) -> dict[str, pd.DataFrame]:
    """Each sheet's cells, by its name."""
    formats: dict[str, Formats] = {}
    if is_zipfile(path):
        with ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            refuse_past(unpacked // 10**6, MAX_UNPACKED_WORKBOOK_MB, "MB when unpacked")
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
                refuse_shape(*_extent(archive.read(name)), MAX_WORKBOOK_CELLS)
            # Calamine gives no formats, and a reader that does is many times slower.
            if styles := _telling_styles(archive):
                formats = {name: _formats(archive.read(part), styles) for name, part in _sheet_parts(archive).items()}
    # From an open file, the content shows the format, whatever the name says.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        return {
            name: _cells(workbook.get_sheet_by_name(name, load_merged_cells=False), formats.get(name, {}))
            for name in workbook.sheet_names
        }


def day_zero(path: Path) -> pd.Timestamp:
    """What a date in a cell with no date format counts from. Old Mac workbooks count from 1904."""
    if is_zipfile(path):
        with ZipFile(path) as archive:
            properties = _elements(archive, "xl/workbook.xml", "{*}workbookPr")
        if any(each.get("date1904") in ("1", "true") for each in properties):
            return pd.Timestamp(1904, 1, 1)
    return EXCEL_DAY_ZERO


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**place) for place, letter in enumerate(letters[::-1]))


def _extent(sheet: bytes) -> tuple[int, int]:
    """Rows and columns up to the last filled cell. The reader reserves memory for all, however few are filled."""
    rows = b"0"
    letters = {b"A"}
    for cell in re.finditer(rb'<(?:\w+:)?c (?:[^>]*? )??r="([A-Z]+)(\d+)"[^>]*(?<!/)>', sheet):
        rows = cell[2]
        letters.add(cell[1])
    return int(rows), max(map(_column_number, letters))


def _elements(archive: ZipFile, part: str, path: str) -> list[dict[str, str]]:
    """The attributes of each element at a path, without their namespaces."""
    found = ElementTree.fromstring(archive.read(part)).findall(path) if part in archive.namelist() else []
    return [{name.rpartition("}")[2]: value for name, value in each.items()} for each in found]


def _telling_styles(archive: ZipFile) -> dict[bytes, str]:
    """By style number, the formats that show a per cent or leading zeros. A quoted or escaped sign is only a label."""
    codes = BUILT_IN_FORMATS | {
        each["numFmtId"]: re.sub(r'".*?"|[\\_].', "", each["formatCode"])
        for each in _elements(archive, "xl/styles.xml", "{*}numFmts/*")
    }
    styles = (codes.get(each.get("numFmtId", ""), "") for each in _elements(archive, "xl/styles.xml", "{*}cellXfs/*"))
    return {b"%d" % number: code for number, code in enumerate(styles) if re.search("%|^00+$", code)}


def _sheet_parts(archive: ZipFile) -> dict[str, str]:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "*")
    parts = {each["Id"]: "xl/" + each["Target"].removeprefix("/").removeprefix("xl/") for each in links}
    return {each["name"]: parts[each["id"]] for each in _elements(archive, "xl/workbook.xml", "{*}sheets/*")}


def _formats(sheet: bytes, styles: dict[bytes, str]) -> Formats:
    cells = re.findall(rb'<(?:\w+:)?c(?=[^>]* s="(%b)")[^>]* r="([A-Z]+)(\d+)"' % b"|".join(styles), sheet)
    return {(int(row) - 1, _column_number(letters) - 1): styles[style] for style, letters, row in cells}


def _cells(sheet: Any, formats: Formats) -> pd.DataFrame:
    refuse_shape(sheet.height, sheet.width, MAX_WORKBOOK_CELLS)
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (row, column), code in formats.items():
        if 0 <= row - top < len(rows) and 0 <= column - left < len(rows[0]):
            rows[row - top][column - left] = _as_shown(rows[row - top][column - left], code)
    cells = pd.DataFrame(rows, dtype=object)
    return cells.set_axis(cells.index + 1 + top)


def _as_shown(cell: Any, code: str) -> Any:
    if type(cell) not in (int, float):
        return cell
    if "%" in code:
        # With no decimal mark, it reads the same whichever mark the file's text uses.
        return f"{cell * 1e14:.0f}e-12%"
    return f"{cell:0{len(code)}.0f}" if cell % 1 == 0 else cell
