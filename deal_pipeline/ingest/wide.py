"""Price tables with a column a ticker, as one row a ticker and day."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.cells import without_gaps
from deal_pipeline.ingest.layout import fold
from deal_pipeline.ingest.sheets import Sheet

# A symbol in capitals, or one in any case that names its exchange.
TICKER = r"[A-Z0-9^][A-Z0-9.=/^-]{0,11}( [A-Z]{2})?|(?i:\S+ \w\w equity)"
DATE_HEADERS = {"date", "dates", "datetime", "day", "tradedon"}
CLOSE_HEADERS = {"close", "adjclose", "closeusd", "pxlast"}
# A file with one of these has a column a field, whatever else its headers look like.
FIELD_HEADERS = CLOSE_HEADERS | {"price", "prc", "last", "volume", "vol", "ticker", "symbol", "permno", "ret", "return"}


def unpivoted(sheet: Sheet) -> Sheet | None:
    """The sheet under the headers Date, Ticker and its fields. None if it has no column a ticker."""
    candidates = [(row, [each.strip() for each in cells]) for row, cells in sheet.header_candidates()]
    for place, (row, headers) in enumerate(candidates):
        above, below = candidates[max(place - 1, 0) : place], candidates[place + 1 : place + 2]
        if CLOSE_HEADERS.intersection(map(fold, headers)):
            for other, tickers in (*below, *above):
                if columns := _under_two_headers(headers, tickers):
                    return _long(sheet, max(row, other), min(columns) - 1, columns, header_rows=2)
            return None
    for row, headers in candidates:
        dates = [place for place, header in enumerate(headers) if fold(header) in DATE_HEADERS]
        # pandas leaves the header of an unnamed index empty.
        date = dates[0] if dates else 0
        named = {place: header for place, header in enumerate(headers) if header and place != date}
        is_dated = dates or not headers[0]
        if is_dated and _are_tickers(list(named.values())):
            return _long(sheet, row, date, {place: (each, "Close") for place, each in named.items()}, header_rows=1)
    return None


def _are_tickers(headers: list[str]) -> bool:
    fit = [re.fullmatch(TICKER, each) and fold(each) not in FIELD_HEADERS for each in headers]
    # A row of prices is no row of numbered tickers.
    return bool(headers) and all(fit) and not any(re.fullmatch(r"\d*\.\d+", each) for each in headers)


def _under_two_headers(fields: list[str], tickers: list[str]) -> dict[int, tuple[str, str]]:
    """Each column's ticker and field. The first column holds the dates, and a merged cell covers those after it."""
    places = [place for place, pair in enumerate(zip(fields, tickers, strict=True)) if any(pair)]
    if not places:
        return {}
    is_corner = fold(fields[places[0]]) in {"", "price", *DATE_HEADERS} and places[0] + 1 in places
    pairs = pd.DataFrame({"ticker": tickers, "field": fields}).loc[places[is_corner:]].replace("", None).ffill()
    if pairs.empty or pairs.index[0] == 0 or pairs.isna().any(axis=None) or not _are_tickers(list(pairs.ticker)):
        return {}
    return {place: (ticker, field) for place, ticker, field in pairs.itertuples()}


def _long(sheet: Sheet, header_row: int, date: int, columns: dict[int, tuple[str, str]], header_rows: int) -> Sheet:
    body = sheet.cells.loc[header_row + 1 :]
    _refuse_ragged(sheet, body, max(date, *columns))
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
    days = pd.concat([body[date]] * len(tickers), ignore_index=True)
    names = pd.Series(tickers, dtype="str").take(np.repeat(range(len(tickers)), len(body))).reset_index(drop=True)
    cells = pd.DataFrame(dict(enumerate([days, names, *values])))
    # A ticker has no close before it is listed, or after it has gone.
    closes = [each for field, each in zip(fields, values, strict=True) if fold(field) in CLOSE_HEADERS]
    cells = cells[np.any([without_gaps(each).notna() for each in closes], axis=0)]
    cells = cells.set_axis(pd.RangeIndex(1, len(cells) + 1))
    return replace(sheet, cells=cells, header=["Date", "Ticker", *fields], ends_mid_line=False, pivoted=header_rows)


def _refuse_ragged(sheet: Sheet, body: pd.DataFrame, last: int) -> None:
    """In a text file, a cell too many would give each ticker after it another's close."""
    if not sheet.delimiter or body.empty:
        return
    if len(spilt := body.index[body.loc[:, last + 1 :].fillna("").ne("").any(axis=1)]):
        raise PipelineError(f"row {spilt[0]} has more cells than the header: quote any that holds {sheet.delimiter!r}")
    if sheet.ends_mid_line and pd.isna(body[last].iloc[-1]) and body.iloc[-1].count() > 1:
        raise PipelineError(f"it looks cut short, in row {body.index[-1]}. Download it again")
