"""Forecasts as lists to work through: ranks, bands, and how each deal ended."""

import numpy as np
import pandas as pd

BANDS = ("low", "moderate", "high")


def bands(forecasts: pd.DataFrame) -> pd.Series:
    """Low is under the year's base rate, and high is at least twice its odds."""
    chance = forecasts.probability
    base = forecasts.base_rate
    odds_ratio = chance / (1 - chance) / (base / (1 - base))
    return pd.Series(np.array(BANDS)[np.digitize(odds_ratio, [1, 2])], forecasts.index, dtype="str")


def ranked(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Ranks within each year, the band with its hit rate so far, and the change since the year before."""
    rows = forecasts.assign(band=bands(forecasts))
    before = rows[["year", "id"]].merge(rows.assign(year=rows.year + 1), how="left", on=["year", "id"])
    return rows.assign(
        rank=rows.groupby("year").probability.rank("min", ascending=False).astype("Int64"),
        industry_rank=rows.groupby(["year", "industry"]).probability.rank("min", ascending=False).astype("Int64"),
        band_hit_rate=rows.groupby("band").outcome.transform("mean"),
        change=rows.probability - before.probability.to_numpy(),
    )


def endings(deals: pd.DataFrame) -> pd.Series:
    """Each deal's ending, or its status until that is known."""
    return deals.ending.fillna(deals.status)
