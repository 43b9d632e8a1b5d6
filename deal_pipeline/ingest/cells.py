"""Text, flags and numbers from a column of cells. A cell that cannot be read comes back missing."""

import numbers
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deal_pipeline.ingest.identifiers import parse_identifiers
from deal_pipeline.ingest.money import CURRENCY_MARK
from deal_pipeline.schema.identifiers import FORMS

_DASHES = ("-", "--", "\u2013", "\u2014")
_ERRORS = ("#value!", "#div/0!", "#ref!", "#num!", "#name?", "@na")
_NULLS = ("n/a", "n.a.", "<na>", "null", "none", ".", "?")
# Tickers and country codes such as NA, NM and NAT are real, so an identifier has fewer gap tokens.
IDENTIFIER_GAPS = (*_DASHES, *_ERRORS, *_NULLS)
GAPS = (*IDENTIFIER_GAPS, "na", "n.a", "nan", "nat", "nm", "n.m.", "n/m")
FLAGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "是"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n", "否"), 0.0),
}

_DECORATION = CURRENCY_MARK + r"|[%*'\s" + "\u00a0\u202f\u2019]|[xX\u00d7]$"
_UNDECORATED = ((_DECORATION, ""), ("\u2212", "-"), (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"))
_EXPONENT = r"([eE][+-]?\d+)?"
_NUMBER = {
    ".": rf"[+-]?((\d+|[1-9]\d{{0,2}}(,\d{{2,3}})*,\d{{3}})(\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[+-]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?|,\d+){_EXPONENT}",
}


def _spell(cell: Any) -> str | None:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return None if np.isnan(cell) else str(int(cell)) if cell.is_integer() else repr(cell)
    return None if cell is None or cell is pd.NaT or cell is pd.NA else str(cell)


def _trimmed(cells: pd.Series) -> Any:
    """Arrow text. Its functions are called directly here, as pandas' wrappers cost more than they do."""
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(_spell).astype("str")
    written = pa.array(cells)
    text = pc.utf8_trim_whitespace(written)
    is_empty = pc.equal(text, "")
    if _true(is_empty).any():
        return pc.if_else(is_empty, None, text)
    # A column that needed no trimming is not held in memory twice.
    return written if text.equals(written) else text


def _true(tests: Any) -> NDArray[np.bool_]:
    return np.asarray(tests.fill_null(False))


def as_text(cells: pd.Series) -> pd.Series:
    """Trimmed text; empty cells are missing. A workbook's 973.0 reads 973."""
    return pd.Series(pd.array(_trimmed(cells), dtype="str"), cells.index)


def is_typed(cells: pd.Series) -> bool:
    """Whether the file stored the whole column as numbers or dates, as Parquet does."""
    return bool(cells.dtype.kind in "iufM")


def without_gaps(cells: pd.Series, gaps: Collection[str] = GAPS) -> pd.Series:
    if is_typed(cells):
        return cells
    every_cell = _trimmed(cells)
    # A long table repeats few words, so each is looked at once.
    written = pc.unique(every_cell)
    text = pc.utf8_lower(written)
    is_gap = _true(text.is_null()) | _true(pc.is_in(text, pa.array(gaps))) | _true(pc.starts_with(text, "#n/a"))
    # NAN is a ticker, and these are what a program writes for a gap.
    is_gap |= _true(pc.is_in(written, pa.array(["nan", "NaN"])))
    return cells.mask(_true(pc.is_in(every_cell, written.filter(is_gap)))) if is_gap.any() else cells


def parse_text(text: pd.Series, name: str, pad: int = 0) -> pd.Series:
    """Names as written, and codes in one spelling, so that they match across files."""
    # Workbooks and spreadsheet-safe CSV wrap text that would otherwise run as a formula.
    text = text.str.replace(r"""^="(.*)"$|^'([=+\-@].*)$""", r"\1\2", regex=True)
    kind = name.rpartition("_")[2]
    if not (name.endswith(("ticker", "_id", "_sic")) or kind in FORMS or pad):
        return text
    # A spreadsheet takes a code for a number, and writes 6022 as 6022.0 or 6,022.
    text = text.str.normalize("NFKC").str.replace(r"^(\d+)[.,]00?$", r"\1", regex=True)
    if name.endswith("_sic"):
        text = text.str.replace(r"^(\d)\D(\d{3})$|^(\d+)[.,]0+$", r"\1\2\3", regex=True)
    if kind in FORMS:
        return parse_identifiers(text, kind, pad)
    if name.endswith("ticker"):
        # London pads a two-letter symbol with a full stop, which tells it from the same symbol elsewhere.
        text = text.str.upper()
        text = text.where(text.str.fullmatch(r"[A-Z]{2}\."), text.str.removesuffix("."))
    return text.str.zfill(pad) if pad else text


def parse_flags(cells: pd.Series) -> pd.Series:
    """A spreadsheet may write 1 as 1.0, 1,00 or 1.00E+00."""
    return (
        as_text(cells).str.lower().str.replace(r"^([01])[.,]0+(e[+-]?0+)?$", r"\1", regex=True).map(FLAGS).astype(float)
    )


class NumberCells:
    """A column of numbers, whose decimal mark is settled after all of a file's columns have been seen."""

    def __init__(self, cells: pd.Series) -> None:
        stored = np.full(len(cells), is_typed(cells))
        if cells.dtype == object:
            stored = np.array(
                [isinstance(cell, numbers.Real | Decimal) and not isinstance(cell, bool) for cell in cells], bool
            )
        self._index = cells.index
        self._is_text = ~stored
        self._stored = cells[stored].to_numpy(float, na_value=np.nan)
        self._text = bare = _trimmed(cells[self._is_text])
        is_decorated = _true(pc.match_substring_regex(bare, "[^0-9.,eE+-]|-$")).any()
        if is_decorated:
            # Only for full-width digits: elsewhere this would make a digit of a footnote's mark.
            bare = pc.if_else(pc.match_substring_regex(bare, "[\uff10-\uff19]"), pc.utf8_normalize(bare, "NFKC"), bare)
            for pattern, replacement in _UNDECORATED:
                bare = pc.replace_substring_regex(bare, pattern, replacement)
        self._bare = bare
        self._is_decorated = is_decorated
        self._fits = {mark: _true(pc.match_substring_regex(bare, f"^{pattern}$")) for mark, pattern in _NUMBER.items()}

    def _where(self, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """From the cells that are text to all cells."""
        everywhere = self._is_text.copy()
        everywhere[self._is_text] = marked
        return everywhere

    def _texts(self, marked: NDArray[np.bool_]) -> pd.Series:
        return pd.Series(pd.array(self._text.filter(marked), dtype="str"), self._index[self._where(marked)])

    def votes(self, mark: str) -> int:
        """How many cells can be read only with this decimal mark."""
        return int((self._fits[mark] & ~(self._fits["."] & self._fits[","])).sum())

    def ambiguous(self) -> pd.Series:
        """Cells such as 1.234, which have two readings."""
        return self._texts(self._fits["."] & self._fits[","] & _true(pc.match_substring_regex(self._bare, "[.,]")))

    def is_per_cent(self) -> NDArray[np.bool_]:
        return self._where(_true(pc.match_substring(self._text, "%")))

    def currency(self) -> pd.Series:
        """The currency sign or code of the cells that have one."""
        if not self._is_decorated:
            return pd.Series(dtype="str")
        marked = self._texts(_true(pc.match_substring_regex(self._text, CURRENCY_MARK)))
        return marked.str.extract(f"({CURRENCY_MARK})")[0]

    def values(self, mark: str) -> pd.Series:
        plain = pc.replace_substring(self._bare.filter(self._fits[mark]), "," if mark == "." else ".", "")
        values = np.full(len(self._index), np.nan)
        values[~self._is_text] = self._stored
        values[self._where(self._fits[mark])] = pc.replace_substring(plain, ",", ".").cast(pa.float64())
        return pd.Series(np.where(np.isfinite(values), values, np.nan), self._index)
