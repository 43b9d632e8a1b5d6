"""Stock markets by country: their currency, and how vendors mark a ticker as listed there."""

import re
from functools import lru_cache
from typing import NamedTuple


class StockMarket(NamedTuple):
    currency: str
    # As in `QZ LN Equity`.
    bloomberg_codes: str = ""
    # As in `QZ.L`: Reuters', Yahoo's and Stooq's. A, B, C, F, U and V are left out, as they also mark share classes.
    suffixes: str = ""


HOME_MARKET = "US"
MARKETS = {
    "US": StockMarket("USD", "US UN UW UQ UR UA UP UV", "US N O OQ PK OB"),
    "GB": StockMarket("GBP", "LN", "L UK"),
    "CA": StockMarket("CAD", "CN CT CV", "TO"),
    "AU": StockMarket("AUD", "AU AT", "AX"),
    "NZ": StockMarket("NZD", "NZ", "NZ"),
    "JP": StockMarket("JPY", "JP JT", "T JP"),
    "CN": StockMarket("CNY", "CH CG CS", "SS SH SZ"),
    "HK": StockMarket("HKD", "HK", "HK"),
    "SG": StockMarket("SGD", "SP", "SI"),
    "KR": StockMarket("KRW", "KS KQ", "KS KQ"),
    "IN": StockMarket("INR", "IN IB IS", "NS BO"),
    "ID": StockMarket("IDR", "IJ", "JK"),
    "MY": StockMarket("MYR", "MK", "KL"),
    "PH": StockMarket("PHP", "PM", "PS"),
    "TH": StockMarket("THB", "TB", "BK"),
    "TW": StockMarket("TWD", "TT", "TW"),
    "IL": StockMarket("ILS", "IT", "TA"),
    "TR": StockMarket("TRY", "TI", "IS"),
    "ZA": StockMarket("ZAR", "SJ", "J JO"),
    "BR": StockMarket("BRL", "BZ", "SA"),
    "MX": StockMarket("MXN", "MM", "MX"),
    "CH": StockMarket("CHF", "SW SE VX", "S SW"),
    "SE": StockMarket("SEK", "SS", "ST"),
    "NO": StockMarket("NOK", "NO", "OL"),
    "DK": StockMarket("DKK", "DC", "CO"),
    "IS": StockMarket("ISK", "IR", "IC"),
    "PL": StockMarket("PLN", "PW", "WA"),
    "CZ": StockMarket("CZK", "CP"),
    "HU": StockMarket("HUF", "HB", "BD"),
    "RO": StockMarket("RON", "RO"),
    "RU": StockMarket("RUB", "RM RX", "ME"),
    "DE": StockMarket("EUR", "GR GY GF", "DE"),
    "FR": StockMarket("EUR", "FP", "PA"),
    "NL": StockMarket("EUR", "NA", "AS"),
    "BE": StockMarket("EUR", "BB", "BR"),
    "IT": StockMarket("EUR", "IM", "MI"),
    "ES": StockMarket("EUR", "SM SQ", "MC"),
    "PT": StockMarket("EUR", "PL", "LS"),
    "IE": StockMarket("EUR", "ID", "IR"),
    "AT": StockMarket("EUR", "AV", "VI"),
    "FI": StockMarket("EUR", "FH", "HE"),
    "GR": StockMarket("EUR", "GA", "AT"),
    **dict.fromkeys(("LU", "CY", "MT", "SI", "SK", "EE", "LV", "LT", "HR"), StockMarket("EUR")),
    # Firms that are registered in these places are mostly bought for dollars.
    **dict.fromkeys(("BM", "KY", "VG", "MH", "BS", "PA", "PR"), StockMarket("USD")),
}
CURRENCIES = {country: market.currency for country, market in MARKETS.items()}
_BY_CODE = {code: country for country, market in MARKETS.items() for code in market.bloomberg_codes.split()}
_BY_SUFFIX = {suffix: country for country, market in MARKETS.items() for suffix in market.suffixes.split()}


class Listing(NamedTuple):
    symbol: str
    # The exchange's country, or None where the ticker does not say.
    exchange: str | None


@lru_cache(maxsize=500_000)
def listing(ticker: str) -> Listing:
    """A ticker's symbol and exchange. A share class stays in the symbol: `QZ-B`, `QZ/B` and `QZ B` are `QZ.B`."""
    symbol, exchange = _split(ticker.upper())
    return Listing(re.sub(r"[./\- ]+", ".", symbol).strip("."), exchange)


def _split(ticker: str) -> tuple[str, str | None]:
    if found := re.fullmatch(r"(.+) (\w\w) EQUITY", ticker):
        return found[1], _BY_CODE.get(found[2], f"Bloomberg {found[2]}")
    symbol, _, code = ticker.rpartition(" ")
    if symbol and code in _BY_CODE:
        return symbol, _BY_CODE[code]
    symbol, _, suffix = ticker.rpartition(".")
    if symbol and suffix in _BY_SUFFIX:
        return symbol, _BY_SUFFIX[suffix]
    # London pads a two-letter symbol with a full stop, which Bloomberg writes as a slash.
    if re.fullmatch(r"[A-Z]{2}[./]", ticker):
        return ticker, "GB"
    return ticker, None
