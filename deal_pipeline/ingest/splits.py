"""The splits that a price file states, by a split factor or an adjusted close."""

import numpy as np
import pandas as pd

from deal_pipeline.ingest.identifiers import leading

# An adjusted close also steps with each dividend. A step of this size or more is taken for a split.
SMALLEST_SPLIT = 1.08


def split_factors(prices: pd.DataFrame) -> pd.Series:
    """New shares for each old one, on the first day that they trade. Missing on all other days.

    Give it one file at a time: each download adjusts its closes to a basis of its own.
    """
    if prices.split_factor.isna().all() and prices.adjusted_close.isna().all():
        return prices.split_factor
    rows = prices.sort_values("traded_on", kind="stable")
    security = _securities(rows)
    factors = _from_factor(rows, security).fillna(_from_adjusted_close(rows, security))
    return factors.reindex(prices.index)


def as_traded(prices: pd.DataFrame, stated: pd.Series) -> pd.DataFrame:
    """One download's closes and volumes before they were adjusted for its later `stated` splits."""
    rows = prices.sort_values("traded_on", ascending=False, kind="stable")
    factors = stated.where(stated > 0).reindex(rows.index).fillna(1)
    later = factors.groupby(_securities(rows)).cumprod() / factors
    return prices.assign(close_usd=prices.close_usd * later, volume_shares=prices.volume_shares / later)


def _securities(prices: pd.DataFrame) -> pd.Series:
    """A number that one security's rows share. Two classes of shares may have one ticker."""
    naming = [prices.ticker.fillna(prices.name.where(prices.company_id.isna())), leading(prices.company_id)]
    return prices.groupby(naming, dropna=False).ngroup()


def _fall(values: pd.Series, security: pd.Series) -> pd.Series:
    """The security's last positive value before each row, over the row's own."""
    positive = values.where(values > 0)
    return positive.groupby(security).ffill().groupby(security).shift() / positive


def _from_factor(rows: pd.DataFrame, security: pd.Series) -> pd.Series:
    """A factor that stands for days on end is a running one, as CRSP's is, and a split is a step in it."""
    stated = rows.split_factor.where(rows.split_factor > 0)
    repeats = (stated != 1) & (stated == stated.groupby(security).shift())
    step = _fall(stated, security)
    # A running factor counts back from the download or on from the listing. The close shows which.
    step = step.mask(np.log(step) * np.log(_fall(rows.close_usd, security)) < 0, 1 / step)
    factors = step.where(repeats.groupby(security).transform("any"), stated)
    return factors.where(factors != 1)


def _from_adjusted_close(rows: pd.DataFrame, security: pd.Series) -> pd.Series:
    step = _fall(rows.close_usd / rows.adjusted_close.where(rows.adjusted_close > 0), security)
    return step.where(np.maximum(step, 1 / step) >= SMALLEST_SPLIT)
