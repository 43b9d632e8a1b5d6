"""A made-up name, ticker and line of business for each whole number."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SYLLABLES = np.array([first + second for first in "bdklmnrstv" for second in ("a", "en", "or", "i")])
NOUNS = np.array(["Labs", "Works", "Systems", "Brands", "Networks", "Industries", "Dynamics"])
LETTERS = np.array(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
# Sector, industry, SIC code, and the log-odds that the industry adds to a bid and to a deal's failure.
INDUSTRIES = pd.DataFrame(
    [
        ("Technology", "Software", "7372", 0.5, -0.3),
        ("Technology", "Semiconductors", "3674", 0.2, 0.5),
        ("Health Care", "Biotechnology", "2836", 0.4, -0.4),
        ("Health Care", "Medical Devices", "3841", 0.1, -0.1),
        ("Financials", "Banks", "6022", 0.2, -0.6),
        ("Financials", "Insurance", "6331", -0.3, 0.1),
        ("Energy", "Oil and Gas", "1311", 0.0, 0.2),
        ("Energy", "Utilities", "4911", -0.6, 0.4),
        ("Consumer", "Retail", "5311", -0.1, 0.3),
        ("Consumer", "Media", "4833", 0.0, 0.3),
        ("Industrials", "Machinery", "3531", -0.3, -0.1),
        ("Industrials", "Transport", "4213", -0.2, 0.0),
    ],
    columns=["sector", "industry", "sic", "bid_effect", "failure_effect"],
)
Numbers = NDArray[np.int64]


def _spelled(numbers: Numbers, symbols: NDArray[np.str_], length: int) -> pd.Series:
    # A multiplier that shares no factor with the base shuffles the numbers without a clash.
    shuffled = (numbers * 7_919 + 4_001) % len(symbols) ** length
    parts = [pd.Series(symbols[shuffled // len(symbols) ** place % len(symbols)]) for place in range(length)]
    return parts[0].str.cat(parts[1:])


def identities(numbers: Numbers) -> pd.DataFrame:
    stem = _spelled(numbers, SYLLABLES, 4).str.capitalize()
    naming = {"ticker": _spelled(numbers, LETTERS, 5), "name": stem + " " + NOUNS[numbers % len(NOUNS)]}
    return INDUSTRIES.iloc[numbers % len(INDUSTRIES)].reset_index(drop=True).assign(number=numbers, **naming)
