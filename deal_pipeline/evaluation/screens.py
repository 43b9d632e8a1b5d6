"""Forecasts as lists to work through: ranks, bands, and how each deal ended."""

import numpy as np
import pandas as pd

from deal_pipeline.features.entities import link, parties
from deal_pipeline.features.history import bids

BANDS = ("low", "moderate", "high")
# A loser often withdraws a few days before the winner is announced.
RIVAL_GRACE = pd.Timedelta(days=7)


def bands(forecasts: pd.DataFrame) -> pd.Series:
    """Low is under the year's base rate, and high is at least twice its odds."""
    chance, base = forecasts.probability, forecasts.base_rate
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
    """Each deal's status, with a failure told apart by whether another bid took the target."""
    failed, others = deals[deals.status == "failed"], bids(deals[deals.status != "failed"])
    links = link(parties(failed, "target", failed.announced_on), parties(others, "target", others.announced_on))
    own, rival = (deals.loc[links[side]].set_axis(links.index) for side in ("left", "right"))
    ended = own.resolved_on.fillna(own.outcome_known_on)
    overlaps = (rival.announced_on <= ended + RIVAL_GRACE) & ~(
        rival.resolved_on.fillna(rival.presumed_on) < own.announced_on
    )
    overlaps &= (own.announced_on - rival.announced_on).dt.days < 365
    is_higher = (rival.offer_price_usd / own.offer_price_usd).fillna(rival.value_musd / own.value_musd) > 1
    is_same = parties(own, "bidder").name == parties(rival, "bidder").name
    ending = deals.status.mask(deals.status == "failed", "broke")
    for words, applies in (
        ("lost to a rival bid", True),
        ("lost to a higher bid", is_higher),
        ("replaced by a new bid", is_same),
    ):
        ending[links.left[overlaps & applies]] = words
    return ending
