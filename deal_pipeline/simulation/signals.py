"""Daily sentiment and prices around each deal."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, logit

NEWS_DAY_SHARE = 0.5


def _daily(deals: pd.DataFrame, start: pd.Series, end: pd.Series) -> pd.DataFrame:
    """Each deal's row, once for each `day` of its period."""
    lengths = (end - start).dt.days.to_numpy() + 1
    rows = deals.iloc[np.repeat(np.arange(len(deals)), lengths)].reset_index(drop=True)
    steps = np.arange(len(rows)) - np.repeat(lengths.cumsum() - lengths, lengths)
    return rows.assign(day=np.repeat(start.to_numpy(), lengths) + steps.astype("timedelta64[D]"))


def sentiment(deals: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """A deal's mood sets the level, and its swing the drift of the last weeks before the first news."""
    deals = deals[~deals.is_rival]
    news = deals.announced_on.fillna(deals.first_news)
    columns = deals[["target_ticker", "mood", "swing", "first_news"]]
    days = _daily(columns, deals.first_news - pd.Timedelta(days=90), news + pd.Timedelta(days=31))
    days = days[random.random(len(days)) < NEWS_DAY_SHARE]
    lateness = (((days.day - days.first_news).dt.days + 35) / 20).clip(0, 1)
    score = np.tanh(0.25 * days.mood + 0.35 * days.swing * lateness + 0.25 * random.normal(size=len(days)))
    return pd.DataFrame({"ticker": days.target_ticker, "scored_on": days.day, "score": score.round(3)})


def _bidder_close(number: pd.Series, day: pd.Series) -> pd.Series:
    """A function of the day alone, so that two deals of one bidder agree on it."""
    time = (day - pd.Timestamp(2000, 1, 1)).dt.days
    return (20 + number % 80) * np.exp(0.08 * np.sin(time / 45 + number) + 0.02 * np.sin(time / 4 + 2 * number))


def exchange_ratios(deals: pd.DataFrame) -> pd.Series:
    ratio = deals.offer_price_usd / _bidder_close(deals.bidder_number, deals.announced_on)
    return ratio.round(4).where(deals.has_stock == 1)


def prices(deals: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """The market prices each deal at a noisy guess of its chance, and learns the outcome only on its last day."""
    deals = deals.assign(guess=expit(logit(deals.failure_chance) + random.normal(0, 0.6, len(deals))))
    after = pd.to_timedelta(10 * (deals.status != "completed"), "D")
    start = deals.first_news - pd.to_timedelta(45 * ~deals.is_rival, "D")
    used = deals.drop(columns=["target_name", "target_sic", "target_industry", "bidder_name", "bidder_industry"])
    days = _daily(used, start, deals.resolved_on.fillna(deals.first_news) + after)
    days = days[days.day.dt.day_of_week < 5]
    walk = pd.Series(random.normal(0, 0.008, len(days)), days.index).groupby(days.deal_id).cumsum()
    alone = days.unaffected * np.exp(
        walk - walk.where(days.day < days.first_news).groupby(days.deal_id).transform("last").fillna(0)
    )
    bidder = _bidder_close(days.bidder_number, days.day)
    offer = (days.exchange_ratio * bidder).fillna(days.offer_price_usd)
    failure = days.guess.mask(days.day >= days.resolved_on, 1.0 * (days.status == "failed"))
    waiting = 1 - 0.04 * (days.resolved_on - days.day).dt.days.clip(0, 120) / 365
    close = alone.mask(days.day >= days.announced_on, (failure * alone + (1 - failure) * offer) * waiting)
    parts = [
        pd.DataFrame({"ticker": days.target_ticker, "traded_on": days.day, "close_usd": close}),
        pd.DataFrame({"ticker": days.bidder_ticker, "traded_on": days.day, "close_usd": bidder})[days.has_stock == 1],
    ]
    return pd.concat(parts).round({"close_usd": 2})
