"""Currencies, as files write them."""

import re
import unicodedata

import pandas as pd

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


def currency_in(header: str) -> str | None:
    found = re.search(rf"(?<![A-Z])M?({CURRENCY_MARK})(?![A-LN-Z])", header)
    return found[1] if found else None


def _code(written: str) -> str:
    text = unicodedata.normalize("NFKC", written).removesuffix(".")
    # Folding the case of pence and cents would make them pounds and rand.
    code = {"GBp": "GBX", "ZAc": "ZAC"}.get(text, text.upper())
    return SPELLINGS.get(code, code)


def currency_codes(text: pd.Series) -> pd.Series:
    """Each currency's code, however it is written."""
    return text.replace({each: _code(each) for each in text.dropna().unique()})


def marked_currency(marks: pd.Series, stated: pd.Series) -> pd.Series:
    """Each amount's currency: what its cell or header is marked with, or else what its row states."""
    for sign, codes in SHARED_SIGNS.items():
        marks = marks.mask((marks == sign) & stated.isin(codes))
    return currency_codes(marks).fillna(stated)
