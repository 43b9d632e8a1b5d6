"""Text, flags and numbers from a column of cells. A cell that cannot be read comes back missing."""

import numbers
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

GAPS = (
    *(
        "-",
        "--",
        "\u2013",
        "\u2014",
        ".",
        "?",
        "na",
        "n/a",
        "n.a.",
        "n.a",
        "nan",
        "nat",
        "<na>",
        "null",
        "none",
    ),
    *("nm", "n.m.", "n/m", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "@na"),
)
# Tickers and country codes such as NA, NM and NAT are real, so an identifier has fewer gap tokens.
IDENTIFIER_GAPS = ("-", "--", "\u2013", "\u2014", "n/a", "n.a.")
FLAGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "是"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n", "否"), 0.0),
}
CURRENCY_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP"}

_DECORATION = r"US\$|[$€£%*'\s" + "\u00a0\u202f\u2019]"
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


def as_text(cells: pd.Series) -> pd.Series:
    """Trimmed text; empty cells are missing. A workbook's 973.0 reads 973."""
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(_spell).astype("str")
    text = cells.str.strip()
    return text.mask(text == "")


def is_typed(cells: pd.Series) -> bool:
    """Whether the file stored the whole column as numbers or dates, as Parquet does."""
    return bool(cells.dtype.kind in "iufM")


def without_gaps(cells: pd.Series, gaps: Collection[str] = GAPS) -> pd.Series:
    if is_typed(cells):
        return cells
    text = as_text(cells).str.lower()
    return cells.mask(text.isna() | text.isin(gaps) | text.str.startswith("#n/a"))


def parse_flags(cells: pd.Series) -> pd.Series:
    """A spreadsheet may write 1 as 1.0, 1,00 or 1.00E+00."""
    return (
        as_text(cells)
        .str.lower()
        .str.replace(r"^([01])[.,]0+(e[+-]?0+)?$", r"\1", regex=True)
        .map(FLAGS)
        .astype(float)
    )


class NumberCells:
    """A column of numbers, whose decimal mark is settled after all of a file's columns have been seen."""

    def __init__(self, cells: pd.Series) -> None:
        stored = pd.Series(is_typed(cells), cells.index)
        if cells.dtype == object:
            stored = cells.map(
                lambda cell: isinstance(cell, numbers.Real | Decimal) and not isinstance(cell, bool)
            )
        self._stored = cells.where(stored.astype(bool)).astype(float) if stored.any() else np.nan
        self._index = cells.index
        self._text = as_text(cells[~stored.astype(bool)]).dropna()
        bare = self._text.str.replace(_DECORATION, "", regex=True).str.replace("\u2212", "-")
        self._bare = bare.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
        self._fits = {mark: self._bare.str.fullmatch(pattern) for mark, pattern in _NUMBER.items()}

    def votes(self, mark: str) -> int:
        """How many cells can be read only with this decimal mark."""
        return int((self._fits[mark] & ~(self._fits["."] & self._fits[","])).sum())

    def ambiguous(self) -> pd.Series:
        """Cells such as 1.234, which have two readings."""
        return self._text[self._fits["."] & self._fits[","] & self._bare.str.contains("[.,]")]

    def is_per_cent(self) -> pd.Series:
        return self._text.str.contains("%", regex=False).reindex(self._index, fill_value=False)

    def currency(self) -> pd.Series:
        """The currency that a cell's own sign names."""
        signed = self._text[self._text.str.contains("[$€£]")]
        return signed.str.extract("([$€£])")[0].map(CURRENCY_SIGNS).reindex(self._index).astype("str")

    def values(self, mark: str) -> pd.Series:
        plain = (
            self._bare[self._fits[mark]].str.replace("," if mark == "." else ".", "").str.replace(",", ".")
        )
        values = plain.astype(float).reindex(self._index).fillna(self._stored)
        return values.where(np.isfinite(values))
