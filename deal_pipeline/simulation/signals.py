"""Daily sentiment and prices around each deal."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, logit

from deal_pipeline.simulation.deals import RIVAL_RAISE

NEWS_DAY_SHARE = 0.5
# The standard deviation of a trading day's news, in log-odds. Three months of it have a ROC AUC of about 0.75.
DAILY_NEWS = 0.12
INTEREST_RATE = 0.04
# The market cannot see the closing day, and discounts every deal as if it took this long.
USUAL_DAYS = 120
USUAL_VOLUME_SHARES = 200_000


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


def _news(days: pd.DataFrame, random: Generator) -> pd.Series:
    """What each day after the bid adds to the market's log-odds of failure. It is mostly noise."""
    # Holders lose nothing where a bid fails because a higher one comes, so such a deal looks sound until then.
    falls_through = (days.status == "failed") & (days.is_rival | ~days.is_contested)
    news = random.normal((falls_through - 0.5) * DAILY_NEWS**2, DAILY_NEWS)
    return pd.Series(news, days.index).where(days.day > days.announced_on, 0)


def _volume(days: pd.DataFrame, news: pd.Series, random: Generator) -> pd.Series:
    """It leaps on the bid and dies away, and is higher on a day with more news."""
    since_bid = (days.day - days.announced_on).dt.days
    leap = (8 * np.exp(-since_bid.clip(0) / 10)).where(since_bid >= 0, 0)
    return (USUAL_VOLUME_SHARES * (1 + leap + news.abs() / DAILY_NEWS) * random.lognormal(0, 0.4, len(days))).round()


def prices(deals: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """The market starts at a noisy guess of each deal's chance, follows the news, and is sure only on the last day."""
    deals = deals.assign(guess=logit(deals.failure_chance) + random.normal(0, 0.6, len(deals)))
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
    # Should a rival's bid fail, the first one stands.
    fallback = alone.mask(days.is_rival, days.offer_price_usd / RIVAL_RAISE)
    traders = random.spawn(1)[0]
    news = _news(days, traders)
    failure = expit(days.guess + news.groupby(days.deal_id).cumsum())
    days_left = (USUAL_DAYS - (days.day - days.announced_on).dt.days).clip(0)
    is_over = days.day >= days.resolved_on
    failure = failure.mask(is_over, 1.0 * (days.status == "failed"))
    waiting = 1 - INTEREST_RATE * days_left.mask(is_over, 0) / 365
    close = alone.mask(days.day >= days.announced_on, (failure * fallback + (1 - failure) * offer) * waiting)
    targets = {"ticker": days.target_ticker, "close_usd": close, "volume_shares": _volume(days, news, traders)}
    parts = [
        pd.DataFrame({"traded_on": days.day, **targets}),
        pd.DataFrame({"ticker": days.bidder_ticker, "traded_on": days.day, "close_usd": bidder})[days.has_stock == 1],
    ]
    return pd.concat(parts).round({"close_usd": 2})
