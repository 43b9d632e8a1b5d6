"""Price tables with a column a ticker, as one row a ticker and day."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.cells import without_gaps
from deal_pipeline.ingest.layout import fold
from deal_pipeline.ingest.sheets import Sheet

# A symbol in capitals, or one in any case that names its exchange.
TICKER = r"[A-Z0-9^][A-Z0-9.=/^-]{0,11}( [A-Z]{2})?|(?i:\S+ \w\w equity)"
DATE_HEADERS = {"date", "dates", "datetime", "day", "tradedon"}
# Above the dates, a table of two header rows may name those rows.
CORNER_HEADERS = DATE_HEADERS | {"price", "ticker", "attributes", "symbols"}
CLOSE_HEADERS = {"close", "adjclose", "closeusd", "pxlast"}
# A file with one of these has a column a field, whatever else its headers look like.
FIELD_HEADERS = CLOSE_HEADERS | {"price", "prc", "last", "high", "ask", "volume", "vol", "ticker", "symbol", "permno"}


@dataclass(frozen=True)
class Pivot:
    """Where a table with a column a ticker has its last header row, its dates, and each ticker's fields."""

    header_row: int
    header_rows: int
    date: int
    columns: dict[int, tuple[str, str]]
    # The headers of its other columns.
    others: list[str]


def unpivoted(sheet: Sheet) -> Sheet | None:
    """The sheet under the headers Date, Ticker and its fields. None if it has no column a ticker."""
    rows = {row: [each.strip() for each in cells] for row, cells in sheet.header_candidates()}
    row = next((row for row, headers in rows.items() if CLOSE_HEADERS.intersection(map(fold, headers))), None)
    if row is None:
        pivots = (_under_one_header(row, headers) for row, headers in rows.items())
    else:
        beside = (other for other in (row + 1, row - 1) if other in rows)
        pivots = (_under_two_headers(max(row, other), rows[row], rows[other]) for other in beside)
    pivot = next(filter(None, pivots), None)
    return _long(sheet, pivot) if pivot else None


def _pivot(row: int, header_rows: int, date: int, named: dict[int, tuple[str, str]]) -> Pivot | None:
    """The pivot, if at least half of the named columns are a ticker's."""
    columns = {place: pair for place, pair in named.items() if re.fullmatch(TICKER, pair[0])}
    has_fields = not FIELD_HEADERS.isdisjoint(fold(ticker) for ticker, _ in named.values())
    if has_fields or not columns or len(columns) < len(named) / 2:
        return None
    others = [ticker for place, (ticker, _) in named.items() if place not in columns]
    return Pivot(row, header_rows, date, columns, list(dict.fromkeys(others)))


def _under_one_header(row: int, headers: list[str]) -> Pivot | None:
    date = next((place for place, header in enumerate(headers) if fold(header) in DATE_HEADERS), None)
    # pandas leaves the header of an unnamed index empty.
    if date is None and (headers[0] or not any(map(str.isupper, headers))):
        return None
    named = {place: (header, "Close") for place, header in enumerate(headers) if header and place != date}
    return _pivot(row, 1, date or 0, named)


def _under_two_headers(row: int, fields: list[str], tickers: list[str]) -> Pivot | None:
    pairs = pd.DataFrame({"ticker": tickers, "field": fields})
    is_corner = pairs.map(fold).isin(CORNER_HEADERS).any(axis=1)
    date = int(is_corner.argmax())
    # A row with a date in it holds prices, which may look like numbered tickers.
    if re.search(r"\d", tickers[date]):
        return None
    # A merged cell covers those after it.
    pairs = pairs[pairs.ne("").any(axis=1)].drop(index=date, errors="ignore").replace("", None).ffill().dropna()
    return _pivot(row, 2, date, {place: (ticker, field) for place, ticker, field in pairs.itertuples()})


def _long(sheet: Sheet, pivot: Pivot) -> Sheet:
    body = sheet.cells.loc[pivot.header_row + 1 :]
    columns = pivot.columns
    if sheet.delimiter and len(body):
        _refuse_ragged(sheet, body, last=sheet.cells.loc[pivot.header_row].count() - 1)
    places: dict[tuple[str, str], int] = {}
    for place, pair in columns.items():
        if not body[places.setdefault(pair, place)].equals(body[place]):
            raise PipelineError(f"two columns are headed {pair[0]!r} and they differ. Rename or remove one")
    tickers = list(dict.fromkeys(ticker for ticker, _ in places))
    fields = list(dict.fromkeys(field for _, field in places))
    absent = pd.Series(index=body.index, dtype=body[min(columns)].dtype)
    values = [
        pd.concat([body.get(places.get((ticker, field)), absent) for ticker in tickers], ignore_index=True)
        for field in fields
    ]
    days = pd.concat([body[pivot.date]] * len(tickers), ignore_index=True)
    names = pd.Series(tickers, dtype="str").take(np.repeat(range(len(tickers)), len(body))).reset_index(drop=True)
    cells = pd.DataFrame(dict(enumerate([days, names, *values])))
    # A ticker has no close before it is listed, or after it has gone.
    closes = [each for field, each in zip(fields, values, strict=True) if fold(field) in CLOSE_HEADERS]
    cells = cells[np.any([without_gaps(each).notna() for each in closes], axis=0)]
    cells = cells.set_axis(pd.RangeIndex(1, len(cells) + 1))
    return replace(
        sheet,
        cells=cells,
        header=["Date", "Ticker", *fields],
        ends_mid_line=False,
        pivoted=pivot.header_rows,
        unread=pivot.others,
    )


def _refuse_ragged(sheet: Sheet, body: pd.DataFrame, last: int) -> None:
    """In a text file, a cell too many would give each ticker after it another's close."""
    if len(spilt := body.index[body.loc[:, last + 1 :].fillna("").ne("").any(axis=1)]):
        raise PipelineError(f"row {spilt[0]} has more cells than the header: quote any that holds {sheet.delimiter!r}")
    if sheet.ends_mid_line and pd.isna(body[last].iloc[-1]) and body.iloc[-1].count() > 1:
        raise PipelineError(f"it looks cut short, in row {body.index[-1]}. Download it again")
