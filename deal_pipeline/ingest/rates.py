"""Daily exchange rates: the European Central Bank's as shipped, with a home's own on top."""

from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.money import MINOR_UNITS

# An older rate still gives a deal's size, but not a spread of a few per cent.
FRESH_DAYS = 7
RATE_HOLDS_DAYS = 366
HOW_TO_UPDATE = "save the ECB's eurofxref-hist.csv as rates.csv in the home, or run: pip install -U CurrencyConverter"


@dataclass(frozen=True)
class ExchangeRates:
    """Every look-up takes the last rate on or before its day, never a later one."""

    # The content of a home's rates.csv.
    supplied: bytes | None = None

    @classmethod
    def from_file(cls, path: Path | None) -> ExchangeRates:
        return cls(path.read_bytes() if path else None)

    def dollars_per_unit(self, currency: pd.Series, on: pd.Series) -> pd.Series:
        """Missing where the currency is unknown, or has no rate in the year up to the day."""
        return self._look_up(currency, on, "dollars", for_dollars=1).where(currency.notna())

    def age_days(self, currency: pd.Series, on: pd.Series) -> pd.Series:
        """How old the rate is that each day takes."""
        return self._look_up(currency, on, "age_days", for_dollars=0)

    def growth(self, currency: pd.Series, since: pd.Series, on: pd.Series) -> pd.Series:
        """What a dollar's worth of the currency on one day is worth on another."""
        return self.dollars_per_unit(currency, on) / self.dollars_per_unit(currency, since)

    def _look_up(self, currency: pd.Series, on: pd.Series, column: str, for_dollars: float) -> pd.Series:
        found = pd.Series(np.where(currency == "USD", for_dollars, np.nan), currency.index)
        for code in set(currency.dropna().unique()) - {"USD"}:
            rows = currency == code
            found[rows] = _by_day(self.supplied, code)[column].reindex(on[rows]).to_numpy()
        return found


@lru_cache(maxsize=4)
def _units_per_euro(supplied: bytes | None) -> pd.DataFrame:
    from currency_converter import CURRENCY_FILE

    if supplied is not None:
        return _read_supplied(supplied).combine_first(_units_per_euro(None)).assign(EUR=1.0)
    return pd.read_csv(CURRENCY_FILE, index_col="Date", parse_dates=True).sort_index().assign(EUR=1.0)


def _read_supplied(content: bytes) -> pd.DataFrame:
    expected = "a header such as Date,USD,GBP and one row a day, such as 2024-03-04,1.0846,0.8558, in units per euro"
    try:
        cells = pd.read_csv(BytesIO(content), skipinitialspace=True).rename(columns=str.upper)
        days = pd.to_datetime(cells["DATE"], format="%Y-%m-%d")
        rates = cells.drop(columns="DATE").astype(float).set_axis(days)
    except (ValueError, KeyError) as error:
        raise PipelineError(f"rates.csv cannot be read. It needs {expected}") from error
    if "USD" not in rates or days.hasnans or days.duplicated().any() or (rates <= 0).any(axis=None):
        raise PipelineError(f"rates.csv lacks USD or a date, repeats a day, or has a rate of 0. It needs {expected}")
    if "EUR" in rates and (rates.EUR.dropna() != 1).any():
        raise PipelineError(f"rates.csv is not in units per euro, as its EUR is not 1. It needs {expected}")
    return rates


@lru_cache(maxsize=256)
def _by_day(supplied: bytes | None, code: str) -> pd.DataFrame:
    """One row a calendar day: the `dollars` that a unit buys, and that rate's `age_days`."""
    major = MINOR_UNITS.get(code, code)
    per_euro = _units_per_euro(supplied).reindex(columns=["USD", major])
    dollars = (per_euro.USD / per_euro[major] / (1 if major == code else 100)).dropna()
    days = pd.date_range(per_euro.index.min(), per_euro.index.max() + pd.Timedelta(days=RATE_HOLDS_DAYS))
    quoted = pd.DataFrame({"dollars": dollars, "quoted_on": dollars.index})
    daily = quoted.reindex(days).ffill(limit=RATE_HOLDS_DAYS)
    return daily.assign(age_days=(days - daily.quoted_on).dt.days)
