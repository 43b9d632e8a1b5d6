"""Amounts in dollars, at the European Central Bank's daily rates."""

import re
from functools import cache

import numpy as np
import pandas as pd

# The rates end when their package was built. A later amount takes the last rate for this long.
RATE_HOLDS_DAYS = 366
# A hundredth of the currency.
MINOR_UNITS = {"GBX": "GBP", "ZAC": "ZAR", "ILA": "ILS"}
SPELLINGS = {
    "€": "EUR",
    "£": "GBP",
    "EURO": "EUR",
    "RMB": "CNY",
    "$": "USD",
    "US$": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "S$": "SGD",
    "R$": "BRL",
}
# These signs mean the row's currency where that is one of theirs.
SHARED_SIGNS = {"$": ("CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN"), "¥": ("JPY", "CNY")}
_CODES = "USD|EUR|GBP|GBp|GBX|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|INR|KRW|SEK|NOK|DKK|PLN|BRL|MXN|ZAR"
# A currency as it is written beside an amount, or in a header.
CURRENCY_MARK = rf"[A-Z]{{0,2}}\$|[€£¥]|{_CODES}"


@cache
def _units_per_euro() -> pd.DataFrame:
    from currency_converter import CURRENCY_FILE

    rates = pd.read_csv(CURRENCY_FILE, index_col="Date", parse_dates=True).sort_index().assign(EUR=1.0)
    days = pd.date_range(rates.index[0], rates.index[-1] + pd.Timedelta(days=RATE_HOLDS_DAYS))
    return rates.reindex(days).ffill(limit=RATE_HOLDS_DAYS)


def currency_in(header: str) -> str | None:
    found = re.search(rf"(?<![A-Z])M?({CURRENCY_MARK})(?![A-LN-Z])", header)
    return found[1] if found else None


def currency_codes(text: pd.Series) -> pd.Series:
    # Folding the case of pence and cents would make them pounds and rand.
    codes = {each: {"GBp": "GBX", "ZAc": "ZAC"}.get(each, each.upper()) for each in text.dropna().unique()}
    return text.replace({each: SPELLINGS.get(code, code) for each, code in codes.items()})


def marked_currency(marks: pd.Series, stated: pd.Series) -> pd.Series:
    """Each amount's currency: what its cell or header is marked with, or else what its row states."""
    for sign, codes in SHARED_SIGNS.items():
        marks = marks.mask((marks == sign) & stated.isin(codes))
    return currency_codes(marks).fillna(stated)


def dollars_per_unit(currency: pd.Series, on: pd.Series) -> pd.Series:
    """Missing where the currency is unknown, or has no rate on or shortly before the day."""
    factor = pd.Series(np.where(currency == "USD", 1.0, np.nan), currency.index)
    for code in set(currency.dropna().unique()) - {"USD"}:
        if (major := MINOR_UNITS.get(code, code)) in _units_per_euro():
            rows, rates = currency == code, _units_per_euro().USD / _units_per_euro()[major]
            factor[rows] = rates.reindex(on[rows]).to_numpy() / (1 if major == code else 100)
    return factor
