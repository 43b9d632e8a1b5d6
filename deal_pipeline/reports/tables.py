"""A table to show. One declaration serves the page, the workbook and the CSV file."""

import io
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import pandas as pd

from deal_pipeline.warehouse.export import as_spreadsheet_text

Format = Literal[
    "text", "words", "ticker", "remark", "reasons", "band",
    "year", "count", "number", "money", "metric", "share", "points", "pct", "date",
]  # fmt: skip
EXCEL_FORMATS = {
    "year": "0",
    "count": "#,##0",
    "number": "0.00",
    "money": "#,##0.00",
    "metric": "0.000",
    "share": "0.0%",
    "points": "+0.0%;-0.0%;0.0%",
    "pct": "0.0%",
    "date": "yyyy-mm-dd",
}
EXCEL_WIDTHS = {"reasons": 90, "words": 32}


@dataclass(frozen=True)
class DisplayColumn:
    """`share` and `points` run from 0 to 1, and `pct` from 0 to 100.

    `words` is text that may wrap, and a `remark` is such text that no search reads. A `ticker` may list several.
    """

    name: str
    label: str
    format: Format = "text"
    hint: str = ""
    # False for a column that a printed page has no room for.
    is_printed: bool = True


DATA_END = DisplayColumn("data_end", "As of", "date")


def plain_list(values: pd.Series) -> list[Any]:
    """For JSON: a gap is None."""
    if values.dtype.kind == "M":
        values = values.dt.strftime("%Y-%m-%d")
    elif values.dtype.kind == "f":
        values = values.astype(float).round(5).where(values.abs() < float("inf"))
    return list(values.astype(object).where(values.notna(), None))


@dataclass(frozen=True)
class Listing:
    rows: pd.DataFrame
    columns: list[DisplayColumn]
    # Each row's link, which goes on the column named `name`.
    links: pd.Series | None = None
    page_rows: int = 15
    empty: str = "None."
    # So many of the last rows are shown only when a search finds them.
    unlisted: int = 0
    # Which rows are of held or watched names. By default, the page tells from each row's id.
    watched: pd.Series | None = None

    @property
    def shown(self) -> list[DisplayColumn]:
        return [column for column in self.columns if column.name in self.rows]

    def for_page(self) -> dict[str, Any]:
        def described(column: DisplayColumn) -> dict[str, Any]:
            ends = {end: f"{column.name}_{end}" for end in ("low", "high")}
            values = {
                key: plain_list(self.rows[name])
                for key, name in {"values": column.name, **ends}.items()
                if name in self.rows
            }
            return vars(column) | values

        links = None if self.links is None else plain_list(self.links)
        columns = list(map(described, self.shown))
        return {
            "columns": columns,
            "count": len(self.rows),
            "links": links,
            "pageRows": self.page_rows,
            "empty": self.empty,
            "unlisted": self.unlisted,
            "watched": None if self.watched is None else plain_list(self.watched),
        }

    def as_csv(self) -> bytes:
        rows = self.rows[[column.name for column in self.shown]]
        text = {name: rows[name].map(as_spreadsheet_text, na_action="ignore") for name in rows.select_dtypes("str")}
        # Excel needs the byte-order mark to read UTF-8.
        return str(rows.assign(**text).to_csv(index=False)).encode("utf-8-sig")


def _write_column(book: Any, sheet: Any, place: int, column: DisplayColumn, values: pd.Series) -> None:
    style = book.add_format({"num_format": EXCEL_FORMATS.get(column.format, "@")})
    sheet.set_column(place, place, EXCEL_WIDTHS.get(column.format, 13), style)
    write = sheet.write_number if column.format in EXCEL_FORMATS else sheet.write_string
    if column.format == "date":
        write = sheet.write_datetime
    if column.format == "pct":
        values = values / 100
    for row, value in values.reset_index(drop=True).dropna().items():
        write(row + 1, place, value, style)


def workbook(sheets: dict[str, tuple[Listing, date]], title: str) -> bytes:
    """One sheet a listing, with the day that it speaks of in its last column. Every per cent is a fraction."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": title, "created": pd.Timestamp(max(day for _, day in sheets.values()))})
        heading = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "bg_color": "#E8EDF2"})
        for name, (listing, day) in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_header(f"&L{name}, as of {day}")
            rows = listing.rows.assign(**{DATA_END.name: day})
            for place, column in enumerate([*listing.shown, DATA_END]):
                sheet.write_string(0, place, column.label, heading)
                _write_column(book, sheet, place, column, rows[column.name])
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(listing.shown))
    return file.getvalue()


def per_cent(probability: pd.Series) -> pd.Series:
    """Each probability as text, such as 12.5%."""
    return probability.map("{:.1%}".format, na_action="ignore").astype("str")
