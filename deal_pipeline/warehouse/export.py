"""Rows as CSV."""

import csv
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def as_spreadsheet_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def print_csv(header: Sequence[str], rows: Iterable[Sequence[Any]], for_spreadsheet: bool) -> None:
    lines = chain([header], rows)
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        (map(as_spreadsheet_text, line) for line in lines) if for_spreadsheet else lines
    )


def print_frame(frame: pd.DataFrame, for_spreadsheet: bool) -> None:
    """Dates and gaps come out as they do from a view."""
    dates = {name: frame[name].dt.date for name in frame.select_dtypes("datetime") if not name.endswith("_at")}
    cells = frame.assign(**dates).astype(object).where(frame.notna(), None)
    print_csv(list(frame), cells.itertuples(index=False), for_spreadsheet)
