"""Amounts in dollars, at the European Central Bank's daily rates."""

from functools import cache

import numpy as np
import pandas as pd

# The rates end when their package was built. A later amount takes the last rate for this long.
RATE_HOLDS_DAYS = 366
# Pence and cents: folding their case would make them pounds and rand.
MINOR_UNITS = {"GBp": "GBX", "ZAc": "ZAC"}


@cache
def _units_per_euro() -> pd.DataFrame:
    from currency_converter import CURRENCY_FILE

    rates = pd.read_csv(CURRENCY_FILE, index_col="Date", parse_dates=True).sort_index().assign(EUR=1.0)
    days = pd.date_range(rates.index[0], rates.index[-1] + pd.Timedelta(days=RATE_HOLDS_DAYS))
    return rates.reindex(days).ffill(limit=RATE_HOLDS_DAYS)


def currency_codes(text: pd.Series) -> pd.Series:
    return text.replace(MINOR_UNITS).str.upper().replace({"RMB": "CNY", "US$": "USD", "$": "USD"})


def dollars_per_unit(currency: pd.Series, on: pd.Series) -> pd.Series:
    """Missing where the currency is unknown, or has no rate on or shortly before the day."""
    factor = pd.Series(np.where(currency == "USD", 1.0, np.nan), currency.index)
    for code in set(currency.dropna().unique()) - {"USD"}:
        if code in _units_per_euro():
            rows = currency == code
            factor[rows] = (_units_per_euro().USD / _units_per_euro()[code]).reindex(on[rows]).to_numpy()
    return factor
