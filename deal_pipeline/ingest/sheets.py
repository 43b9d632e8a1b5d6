"""A file's cells, before any meaning is given to them."""

import csv
import fnmatch
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from deal_pipeline.errors import PipelineError

MAX_FILE_MB = 1_000
MAX_UNPACKED_WORKBOOK_MB = 500
MAX_ROWS = 30_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 30_000_000
HEADER_SEARCH_ROWS = 50
FORMAT_SEARCH_ROWS = 2_000

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "gb18030"]


@dataclass(frozen=True)
class Sheet:
    """Cells by position, indexed by the row number that a spreadsheet would show."""

    name: str
    cells: pd.DataFrame
    header: list[str] | None = None
    delimiter: str | None = None

    @property
    def is_workbook(self) -> bool:
        return self.header is None and self.delimiter is None

    def header_candidates(self) -> Iterator[tuple[int, list[str]]]:
        if self.header is not None:
            yield 0, self.header
            return
        for number, *cells in self.cells.head(HEADER_SEARCH_ROWS).itertuples():
            yield number, [cell if isinstance(cell, str) else "" for cell in cells]


def read_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    suffix = path.suffix.lower()
    try:
        _refuse_past(path.stat().st_size // 10**6, MAX_FILE_MB, "MB")
        if suffix in TEXT_SUFFIXES:
            return [_text_sheet(path, encoding)]
        if suffix in WORKBOOK_SUFFIXES:
            return _workbook_sheets(path)
        if suffix == ".parquet":
            return [_parquet_sheet(path)]
    except (OSError, CalamineError, zipfile.BadZipFile, pa.ArrowException) as error:
        raise PipelineError(f"it cannot be opened as a {suffix} file ({error}). Export it again") from error
    known = ", ".join((*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet"))
    raise PipelineError(f"its type is none of {known}. Save it as one of them, or move it out of raw/")


def _refuse_past(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise PipelineError(f"it has {size:,} {unit}, and the limit is {limit:,}. Split it into smaller files")


def _refuse_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    _refuse_past(rows, MAX_ROWS, "rows")
    _refuse_past(columns, MAX_COLUMNS, "columns")
    _refuse_past(rows * columns, max_cells, "cells")


def _text_sheet(path: Path, encoding: str | None) -> Sheet:
    from charset_normalizer import from_bytes
    from clevercsv import Detector

    data = path.read_bytes()
    _refuse_past(data.count(b"\n"), MAX_ROWS, "rows")
    matches = from_bytes(data, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=1)
    # Bytes are hardly ever valid UTF-8 by chance, but the library can rank another reading higher.
    match = max(matches, key=lambda each: "utf_8" in each.could_be_from_charset and b"\0" not in data, default=None)
    if match is None:
        raise PipelineError(f"it is not {encoding or 'UTF-8, UTF-16, Windows or Chinese'} text. Set `encoding`")
    text = str(match).removeprefix("\ufeff")
    if not text.strip():
        raise PipelineError("it is empty. Export it again, or remove it")
    if "\0" in text:
        raise PipelineError("it holds NUL bytes, so it is damaged or not fully copied. Export it again")
    sample = "\n".join(text[:30_000].splitlines()[:HEADER_SEARCH_ROWS])
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    delimiter = (dialect and dialect.delimiter) or ","
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    blocks: list[pd.DataFrame] = []
    rows = columns = 0
    try:
        while block := list(islice(reader, 20_000)):
            rows, columns = rows + len(block), max(columns, *map(len, block))
            _refuse_shape(rows, columns)
            blocks.append(pd.DataFrame(dict(enumerate(zip_longest(*block))), range(len(block)), dtype="str"))
    except csv.Error as error:
        raise PipelineError(f"near line {reader.line_num}: {error}. Check the quotation marks") from error
    cells = pd.concat(blocks, ignore_index=True)
    return Sheet("", cells.set_axis(cells.index + 1), delimiter=delimiter)


def _workbook_sheets(path: Path) -> list[Sheet]:
    per_cent: dict[str, set[int]] = {}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            _refuse_past(unpacked // 10**6, MAX_UNPACKED_WORKBOOK_MB, "MB when unpacked")
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
                _refuse_shape(*_extent(archive.read(name)), MAX_WORKBOOK_CELLS)
            styles = b"".join(map(archive.read, fnmatch.filter(archive.namelist(), "xl/styles.xml")))
        # Reading formats is slow, so it is done only where one of them is a per cent.
        per_cent = _per_cent_columns(path) if re.search(rb'numFmtId="(9|10)"|formatCode="[^"]*%', styles) else {}
    with CalamineWorkbook.from_path(path) as workbook:
        return [
            Sheet(
                name,
                _workbook_cells(workbook.get_sheet_by_name(name, load_merged_cells=False), per_cent.get(name, set())),
            )
            for name in workbook.sheet_names
        ]


def _per_cent_columns(path: Path) -> dict[str, set[int]]:
    """By sheet, the columns whose numbers are shown times 100. A quoted or escaped sign does not do that."""
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
        return {
            sheet.title: {
                place
                for row in sheet.iter_rows(max_row=FORMAT_SEARCH_ROWS)
                for place, cell in enumerate(row)
                if isinstance(cell.value, int | float) and "%" in re.sub(r'".*?"|[\\_].', "", cell.number_format)
            }
            for sheet in workbook.worksheets
        }


def _extent(sheet: bytes) -> tuple[int, int]:
    """Rows and columns up to the last filled cell. The reader reserves memory for all, however few are filled."""
    rows, letters = b"0", {b"A"}
    for cell in re.finditer(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', sheet):
        rows = cell[2]
        letters.add(cell[1])
    return int(rows), max(sum((letter - 64) * 26**place for place, letter in enumerate(each[::-1])) for each in letters)


def _workbook_cells(sheet: Any, per_cent: set[int]) -> pd.DataFrame:
    _refuse_shape(sheet.height, sheet.width, MAX_WORKBOOK_CELLS)
    cells, (first_row, first_column) = pd.DataFrame(sheet.to_python(), dtype=object), sheet.start or (0, 0)
    for place in cells.columns.intersection([column - first_column for column in per_cent]):
        cells[place] = cells[place].map(lambda cell: f"{100 * cell:.12e}%" if type(cell) in (int, float) else cell)
    return cells.set_axis(cells.index + 1 + first_row)


def _parquet_sheet(path: Path) -> Sheet:
    file = pq.ParquetFile(path)
    _refuse_shape(file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas(ignore_metadata=True, date_as_object=False)
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Sheet("", cells, header=list(frame.columns))
