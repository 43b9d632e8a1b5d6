"""Dates from a column of cells, in the forms that vendors and spreadsheets write."""

import pandas as pd

from deal_pipeline.ingest.cells import as_text

ORDERS = ("day-first", "month-first")
_TIME = r"(?:[T\s,:]+\d{1,2}[:.]\d\d.*)?$"
_YEAR_FIRST = r"^(?P<year>\d{4})[-/.年]\s*(?P<month>\d{1,2})[-/.月]\s*(?P<day>\d{1,2})日?" + _TIME
_COMPACT = r"^(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)$"
_AS_NUMBER = r"^(\d\d)[,. ']?(\d{3})[,. ']?(\d{3})(?:[.,]0+)?$"
_YEAR = r"(?P<year>\d{4}|\d\d)" + _TIME
_NAME = r"(?P<month>[A-Za-z]{3})[A-Za-z]*\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"^(?:[A-Za-z]+day,?\s+|[A-Za-z]{3},\s+)?"
_NAMED = (
    rf"{_WEEKDAY}{_DAY}[-/\s]*{_NAME}[-/,\s]*{_YEAR}",
    rf"{_WEEKDAY}{_NAME}[-/\s]*{_DAY}[-/,\s]+{_YEAR}",
    rf"^(?P<year>\d{{4}})[-/\s]{_NAME}[-/\s]{_DAY}{_TIME}",
)
_NUMERIC = {
    "day-first": r"^(?P<day>\d{1,2})[-/.]\s?(?P<month>\d{1,2})[-/.]\s?" + _YEAR,
    "month-first": r"^(?P<month>\d{1,2})[-/.]\s?(?P<day>\d{1,2})[-/.]\s?" + _YEAR,
    "year-first": r"^(?P<year>\d\d)[-/.](?P<month>\d\d)[-/.](?P<day>\d\d)" + _TIME,
}
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: str(number) for number, name in enumerate(_MONTH_NAMES, 1)}
EXCEL_DAY_ZERO = pd.Timestamp("1899-12-30")
# Seconds since 1970, or their thousandths, millionths or billionths.
_EPOCH_TIME = r"^(\d{9,10})(?:\d{3}){0,3}(?:\.\d+)?$"
# From 1980 to 2033. Outside those years such digits are rather a date and time, as in 202103010930.
_EPOCH_SECONDS = (315_532_800, 2_000_000_000)
# Both are fixed, so that a file reads the same on any day.
_LAST_TWO_DIGIT_YEAR = 2049
_RECENT = (pd.Timestamp(1970, 1, 1), pd.Timestamp(2027, 12, 31))


def _read(text: pd.Series, pattern: str) -> pd.Series:
    matches = text[text.str.match(pattern)]
    if matches.empty:
        return pd.Series(pd.NaT, text.index, "datetime64[us]")
    parts = matches.str.extract(pattern)
    year = parts.year.astype(int)
    in_full = _LAST_TWO_DIGIT_YEAR - (_LAST_TWO_DIGIT_YEAR - year) % 100
    year = year.mask(parts.year.str.len() == 2, in_full).astype("str")
    iso = year + "-" + parts.month.str.lower().replace(_MONTHS) + "-" + parts.day
    dates = pd.to_datetime(iso, format="%Y-%m-%d", errors="coerce").astype("datetime64[us]")
    return dates.where(dates.dt.year.between(1700, 2200)).reindex(text.index)


def epoch_times(text: pd.Series) -> pd.Series:
    """The times, in UTC and to the second, of the cells that count from 1970."""
    digits = text[text.str.match(r"\d{9}")].str.extract(_EPOCH_TIME)[0]
    seconds = digits.astype(float).where(lambda each: each.between(*_EPOCH_SECONDS))
    return pd.to_datetime(seconds, unit="s", utc=True).reindex(text.index)


class DateCells:
    """A column of dates, whose day and month order is settled after all of a file's columns are seen."""

    def __init__(self, cells: pd.Series, day_zero: pd.Timestamp = EXCEL_DAY_ZERO, zone: str | None = None) -> None:
        """`zone` is that in which an epoch time's day is taken; by default, UTC."""
        self._index = cells.index
        self._codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self._text = as_text(pd.Series(distinct)).str.normalize("NFKC")
        serials = self._text.where(self._text.str.fullmatch(r"[1-7]\d{4}([.,]\d+)?")).str[:5].astype(float)
        clear = (day_zero + pd.to_timedelta(serials, unit="D")).astype("datetime64[us]")
        epoch_days = epoch_times(self._text).dt.tz_convert(zone or "UTC").dt.tz_localize(None).dt.normalize()
        clear = clear.fillna(epoch_days.astype("datetime64[us]"))
        # A spreadsheet or a program takes 20200630 for a number, and may write it as 20,200,630 or 20200630.0.
        clear = clear.fillna(_read(self._text.str.replace(_AS_NUMBER, r"\1\2\3", regex=True), _COMPACT))
        for pattern in (_YEAR_FIRST, *_NAMED):
            clear = clear.fillna(_read(self._text, pattern))
        self._dates = {order: clear.fillna(_read(self._text, pattern)) for order, pattern in _NUMERIC.items()}
        # Year first is rare, so it is in question only where it makes a recent date of every such cell.
        numeric = self._text.str.match(_NUMERIC["day-first"])
        latest = max(_RECENT[1], *(self._dates[order].max() for order in ORDERS))
        is_recent = self._dates["year-first"].between(_RECENT[0], latest)
        self._maybe_year_first = numeric & is_recent[numeric].all()

    def _only(self, order: str, other: str) -> pd.Series:
        """The cells that one order reads and the other does not."""
        return self._text[self._dates[order].notna() & self._dates[other].isna()]

    def orders(self) -> set[str]:
        """The orders that some cell demands."""
        if self._maybe_year_first.any():
            return set()
        return {order for order, other in (ORDERS, ORDERS[::-1]) if len(self._only(order, other))}

    def against(self, order: str) -> list[str]:
        """Cells that disprove an order: another one reads them, and all that this one does."""
        return [cell for other in ORDERS if self._only(order, other).empty for cell in self._only(other, order)]

    def ambiguous(self) -> pd.Series:
        by_day, by_month = (self._dates[order] for order in ORDERS)
        return self._text[(by_day.notna() & by_month.notna() & (by_day != by_month)) | self._maybe_year_first]

    def values(self, order: str) -> pd.Series:
        return pd.Series(self._dates[order].to_numpy()[self._codes], self._index)

    def mixed_values(self, day_first_if: str, earliest: pd.Series, latest: pd.Series) -> pd.Series:
        """For a column in both orders: month first, unless marked otherwise or only day first fits."""
        by_day, by_month = (self.values(order) for order in ORDERS)
        marked = self._text.str.contains(day_first_if).to_numpy()[self._codes]
        fits_by_day, fits_by_month = (d.notna() & ~(d < earliest) & ~(d > latest) for d in (by_day, by_month))
        day_first = marked | (by_day == latest) | (fits_by_day & ~fits_by_month)
        return by_day.where(day_first).fillna(by_month).fillna(by_day)
