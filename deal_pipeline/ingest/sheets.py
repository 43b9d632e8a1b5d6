"""A file's cells, before any meaning is given to them."""

import csv
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.dates import EXCEL_DAY_ZERO
from deal_pipeline.ingest.layout import TextFormat
from deal_pipeline.ingest.limits import MAX_CELLS, MAX_FILE_MB, MAX_ROWS, refuse_past, refuse_shape
from deal_pipeline.ingest.unpacking import PACKED_SUFFIXES, unpacked
from deal_pipeline.ingest.workbooks import day_zero, read_workbook

HEADER_SEARCH_ROWS = 50
SAMPLE_SIZE = 30_000
BLOCK_ROWS = 20_000
DELIMITERS = [",", ";", "\t", "|"]
HAS_NULS = "it holds NUL bytes, so it is damaged or not fully copied. Export it again"

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICS_READERS = {".dta": pd.read_stata, ".sas7bdat": partial(pd.read_sas, encoding="infer")}
SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet", *STATISTICS_READERS, *PACKED_SUFFIXES)
# Stata and SAS count days from this one.
STATISTICS_DAY_ZERO = pd.Timestamp(1960, 1, 1)
# Bytes are hardly ever valid in one of these by chance. Any other encoding is a guess.
SURE_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
GUESSED_ENCODINGS = ["cp1252", "cp1251", "gb18030", "cp932"]


@dataclass(frozen=True)
class Sheet:
    """Cells by position, indexed by the row number that a spreadsheet would show."""

    name: str
    cells: pd.DataFrame
    header: list[str] | None = None
    delimiter: str | None = None
    # A text file with no line break at its end.
    ends_mid_line: bool = False
    guessed_encoding: str | None = None
    is_workbook: bool = False
    # What a date that is stored as a plain number counts from.
    day_zero: pd.Timestamp = EXCEL_DAY_ZERO
    # If the file had a column a ticker: the number of its header rows, and the headers that are no ticker.
    pivoted: int = 0
    unread: Sequence[str] = ()

    def header_candidates(self) -> Iterator[tuple[int, list[str]]]:
        if self.header is not None:
            yield 0, self.header
            return
        for number, *cells in self.cells.head(HEADER_SEARCH_ROWS).itertuples():
            yield number, [cell if isinstance(cell, str) else "" for cell in cells]


def read_sheets(path: Path, encoding: str | None = None, formats: Sequence[TextFormat] = ()) -> list[Sheet]:
    """A file's sheets. `formats` are the fixed text formats that it may be in."""
    suffix = path.suffix.lower()
    try:
        refuse_past(path.stat().st_size // 10**6, MAX_FILE_MB, "MB")
        with unpacked(path) as content:
            return _sheets_of(content, encoding, formats)
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise PipelineError(
            f"it cannot be opened as a {suffix} file: it is damaged or cut short, has a password, or is text under "
            "that name. Open it in a spreadsheet, and save it as .xlsx or .csv"
        ) from error
    except (OSError, EOFError, NotImplementedError, zlib.error, pa.ArrowException) as error:
        raise PipelineError(
            f"it cannot be opened as a {suffix} file ({error}). It may be cut short: export it again"
        ) from error


def _sheets_of(path: Path, encoding: str | None, formats: Sequence[TextFormat]) -> list[Sheet]:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        head = file.read(SAMPLE_SIZE)
    for each in formats:
        if re.match(each.begins_with.encode(), head):
            return [_unquoted_sheet(path, each)]
    if suffix in TEXT_SUFFIXES:
        return [_text_sheet(path, encoding)]
    if suffix in WORKBOOK_SUFFIXES:
        sheets = read_workbook(path).items()
        return [Sheet(name, cells, is_workbook=True, day_zero=day_zero(path)) for name, cells in sheets]
    if suffix == ".parquet":
        return [_parquet_sheet(path)]
    if suffix in STATISTICS_READERS:
        return [_statistics_sheet(path)]
    raise PipelineError(f"its type is none of {', '.join(SUFFIXES)}. Save it as one of them, or move it out of raw/")


def _detected_encoding(data: bytes) -> str:
    import chardet

    encodings = SURE_ENCODINGS + GUESSED_ENCODINGS
    found = chardet.detect(data, max_bytes=len(data) + 1, compat_names=False, include_encodings=encodings)
    if not found["encoding"]:
        raise PipelineError(f"it is not text, or {HAS_NULS}")
    return found["encoding"]


def _decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError as error:
        raise PipelineError(f'no `encoding` is named {encoding!r}. Give one such as "cp1252" or "gbk"') from error
    except UnicodeError as error:
        raise PipelineError(f"it is not {encoding} text. Set `encoding` to the one that it is in") from error


def _delimiter(text: str) -> str:
    from clevercsv import Detector

    sample = "\n".join(text[:SAMPLE_SIZE].splitlines()[:HEADER_SEARCH_ROWS])
    dialect = Detector().detect(sample, delimiters=DELIMITERS)
    return (dialect and dialect.delimiter) or ","


def _refuse_large_text(path: Path) -> None:
    """Refuses a file of too many rows or cells, holding little of it in memory. Latin-1 reads any bytes."""
    with path.open(encoding="latin-1") as file:
        head = file.read(SAMPLE_SIZE).replace("\0", "")
    with path.open("rb") as data:
        lines = sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in iter(partial(data.read, 2**20), b""))
    refuse_past(lines, MAX_ROWS, "rows")
    widest = 1 + max(line.count(delimiter) for line in head.split("\n") for delimiter in DELIMITERS)
    if (lines + 1) * widest <= MAX_CELLS:
        return
    # Quoted cells may hold delimiters and line breaks, so only parsing gives the true count.
    columns = 0
    with path.open(encoding="latin-1") as file, suppress(csv.Error):
        records = csv.reader(filter(None, (line.replace("\0", "") for line in file)), delimiter=_delimiter(head))
        for rows, record in enumerate(records, 1):
            columns = max(columns, len(record))
            refuse_shape(rows, columns, MAX_CELLS)


def _text_sheet(path: Path, encoding: str | None) -> Sheet:
    _refuse_large_text(path)
    data = path.read_bytes()
    used = encoding or _detected_encoding(data)
    text = _decoded(data, used).removeprefix("\ufeff")
    del data
    if not text.strip():
        raise PipelineError("it is empty. Export it again, or remove it")
    if "\0" in text:
        raise PipelineError(HAS_NULS)
    delimiter = _delimiter(text)
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    blocks: list[pd.DataFrame] = []
    rows = columns = 0
    try:
        while block := list(islice(reader, BLOCK_ROWS)):
            rows = rows + len(block)
            columns = max(columns, *map(len, block))
            refuse_shape(rows, columns)
            blocks.append(pd.DataFrame(dict(enumerate(zip_longest(*block))), range(len(block)), dtype="str"))
    except csv.Error as error:
        fix = "Check the quotation marks"
        if "end of data" in str(error):
            fix = "It looks cut short, so download it again. If it is whole, check the quotation marks"
        raise PipelineError(f"near line {reader.line_num}: {error}. {fix}") from error
    cells = pd.concat(blocks, ignore_index=True)
    return Sheet(
        "",
        cells.set_axis(cells.index + 1),
        delimiter=delimiter,
        ends_mid_line=text[-1] not in "\r\n",
        guessed_encoding=None if encoding or used in SURE_ENCODINGS else used,
    )


def _unquoted_sheet(path: Path, text_format: TextFormat) -> Sheet:
    text = path.read_bytes().decode(text_format.encoding).replace("\r\n", "\n")
    lines = pc.split_pattern(pa.array([text.removesuffix("\n")], pa.large_string()), "\n").flatten()
    rows = pc.split_pattern(lines, text_format.delimiter)
    width = pc.max(pc.list_value_length(rows)).as_py()
    refuse_shape(len(rows), width)
    rows = pc.list_slice(rows, 0, width, return_fixed_size_list=True)
    cells = pd.DataFrame({place: pd.array(pc.list_element(rows, place), dtype="str") for place in range(width)})
    return Sheet("", cells.set_axis(cells.index + 1), delimiter=text_format.delimiter, ends_mid_line=text[-1] != "\n")


def _parquet_sheet(path: Path) -> Sheet:
    file = pq.ParquetFile(path)
    refuse_shape(file.metadata.num_rows, file.metadata.num_columns)
    return _sheet_of(file.read().to_pandas(ignore_metadata=True, date_as_object=False), EXCEL_DAY_ZERO)


def _statistics_sheet(path: Path) -> Sheet:
    """A Stata or SAS file. A value that has a label is read as the label."""
    blocks = []
    try:
        with STATISTICS_READERS[path.suffix.lower()](path, chunksize=BLOCK_ROWS) as reader:
            for block in reader:
                blocks.append(block)
                refuse_shape(sum(map(len, blocks)), block.shape[1])
    # pandas has no error of its own for a file that it cannot read.
    except (ValueError, LookupError, AssertionError, AttributeError, struct.error) as error:
        raise PipelineError(
            f"it is damaged, cut short or no {path.suffix} file ({error!r}). Export it again"
        ) from error
    if not blocks:
        raise PipelineError("it has no rows. Export it again, or remove it")
    frame = pd.concat(blocks, ignore_index=True)
    labelled = dict.fromkeys(frame.select_dtypes("category"), object)
    return _sheet_of(frame.astype(labelled), STATISTICS_DAY_ZERO)


def _sheet_of(frame: pd.DataFrame, first_day: pd.Timestamp) -> Sheet:
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Sheet("", cells, header=list(frame.columns), day_zero=first_day)
