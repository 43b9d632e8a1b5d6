"""Rumours, bids and rival bids, and how they end."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from deal_pipeline.simulation.companies import days_in
from deal_pipeline.simulation.names import identities

SOURCES = {"Company statement": 1.3, "Newswire": 0.2, "Newspaper": -0.3, "Market talk": -1.4}
RUMOURED_SHARE = 0.4
CONTESTED_SHARE = 0.05
RIVAL_WINS = 0.7
RIVAL_RAISE = 1.1


def _days(values: pd.Series | np.ndarray) -> pd.TimedeltaIndex:
    return pd.to_timedelta(np.asarray(values).astype(int), "D")


def bids(
    targets: pd.DataFrame, listed: pd.DataFrame, year: int, sentiment_effect: float, random: Generator
) -> pd.DataFrame:
    """One row a target. Those that are not listed may begin as a rumour, and never get further."""
    count = len(targets)
    targets = targets.reset_index(drop=True)
    first_news = days_in(year, count, random)
    mood, swing, hidden = random.normal(size=(3, count))
    is_rumour = ~targets.number.isin(listed.number) & (random.random(count) < RUMOURED_SHARE)
    source = pd.Series(random.choice(list(SOURCES), count))
    rumour_chance = expit(source.map(SOURCES) + targets.bid_effect + 0.4 * sentiment_effect * mood)
    is_announced = ~is_rumour | (random.random(count) < rumour_chance)
    announced = first_news + _days(is_rumour * random.lognormal(3.7, 0.7, count).clip(2, 330))

    kind = random.choice(["listed", "sponsor", "management"], count, p=[0.7, 0.25, 0.05])
    bidders = listed.iloc[random.choice(len(listed), count, p=np.exp(listed["size"]) / np.exp(listed["size"]).sum())]
    bidders = bidders.reset_index(drop=True)
    is_listed = (kind == "listed") & (bidders.number != targets.number)
    sponsors = identities(random.integers(2_500_000, 2_500_000 + count // 4 + 1, count)).name.str.split().str[0]
    has_stock = is_listed & (random.random(count) < 0.35)
    is_hostile = random.random(count) < 0.07
    is_tender = ~has_stock & (random.random(count) < 0.25)
    premium = random.gamma(4, 8, count) + 3
    risk = (
        -2.2
        + 2.0 * is_hostile
        - 0.9 * is_tender
        + 0.4 * has_stock
        + 1.2 * (kind == "management")
        - 0.02 * (premium - 35)
        + 0.3 * targets["size"]
        + 0.5 * (is_listed & (bidders.industry == targets.industry))
        - 0.3 * is_listed * bidders.quality
        + targets.failure_effect
        + 0.3 * hidden
        - sentiment_effect * 0.55 * (mood + swing)
    )
    is_contested = random.random(count) < CONTESTED_SHARE
    fails = random.random(count) < np.where(is_contested, RIVAL_WINS, expit(risk))
    pace = 4.75 - 0.7 * is_tender + 0.3 * has_stock + 0.15 * targets["size"] + 0.5 * targets.failure_effect
    days = random.lognormal(pace, np.where(fails, 0.8, 0.35)).clip(8, 700)
    unaffected = random.lognormal(3, 0.7, count).clip(2)
    return pd.DataFrame(
        {
            "deal_id": f"S{year}-" + pd.Series(range(1, count + 1)).astype("str").str.zfill(5),
            "target_name": targets.name,
            "target_ticker": targets.ticker,
            "target_sic": targets.sic,
            "target_industry": targets.industry,
            "bidder_name": bidders.name.where(is_listed, sponsors + " Capital").mask(kind == "management", "MBO Team"),
            "bidder_ticker": bidders.ticker.where(is_listed),
            "bidder_industry": bidders.industry.where(is_listed),
            "status": np.select([~is_announced, fails], ["rumoured", "failed"], "completed"),
            "rumoured_on": first_news.where(is_rumour),
            "rumour_source": source.where(is_rumour),
            "announced_on": announced.where(is_announced),
            "resolved_on": (announced + _days(days)).where(is_announced),
            "form": np.select([is_listed, kind == "management"], ["acquisition", "management buyout"], "buyout"),
            "value_musd": np.exp(6.3 + 1.4 * targets["size"]).round(1).mask(random.random(count) < 0.08),
            "offer_price_usd": (unaffected * (1 + premium / 100)).round(2),
            "premium_pct": pd.Series(premium.round(1)).mask(random.random(count) < 0.15),
            "has_cash": 1.0 * ~has_stock,
            "has_stock": 1.0 * has_stock,
            "is_hostile": 1.0 * is_hostile,
            "is_tender_offer": 1.0 * is_tender,
            "stake_before_pct": random.uniform(1, 30, count).round(1) * (random.random(count) < 0.12),
            "stake_after_pct": 100.0,
            # What follows is never written to a raw file.
            "first_news": first_news,
            "mood": mood,
            "swing": swing,
            "unaffected": unaffected,
            "bidder_number": bidders.number,
            "is_contested": is_contested & is_announced,
            "is_rival": False,
            "rumour_chance": rumour_chance,
            "failure_chance": CONTESTED_SHARE * RIVAL_WINS + (1 - CONTESTED_SHARE) * expit(risk),
        }
    )


def rival_bids(deals: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """A higher cash bid for each contested target. One of the two bids wins."""
    first = deals[deals.is_contested]
    wins = first.status == "failed"
    announced = first.announced_on + _days((first.resolved_on - first.announced_on).dt.days // 2)
    return first.assign(
        deal_id=first.deal_id + "R",
        bidder_name=identities(random.integers(2_450_000, 2_450_200, len(first))).name.to_numpy(),
        bidder_ticker=None,
        bidder_industry=None,
        form="acquisition",
        status=np.where(wins, "completed", "failed"),
        rumoured_on=pd.NaT,
        rumour_source=None,
        first_news=announced,
        announced_on=announced,
        resolved_on=first.resolved_on + _days(wins * random.integers(20, 120, len(first))),
        offer_price_usd=(RIVAL_RAISE * first.offer_price_usd).round(2),
        premium_pct=np.nan,
        has_cash=1.0,
        has_stock=0.0,
        is_rival=True,
        failure_chance=1 - RIVAL_WINS,
    ).astype(deals.dtypes)
