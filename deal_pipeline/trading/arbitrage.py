"""What a deal's prices say: its spread, the chance that the market gives it, and the return we expect."""

import numpy as np
import pandas as pd

from deal_pipeline.features.entities import parties
from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS, Closes, listed_targets
from deal_pipeline.features.timelines import Array, DailySeries, day_numbers
from deal_pipeline.ingest.money import dollars_per_unit
from deal_pipeline.settings import Arbitrage

LOOKS_BACK_DAYS = 3_650


def _series(named: pd.DataFrame, on: pd.Series, prices: DailySeries) -> Array:
    """The party's prices: those that were live at the announcement, or else any up to the day."""
    at_start = prices.find(named, named.on, PRICE_HOLDS_DAYS)
    return np.where(at_start >= 0, at_start, prices.find(named, on + pd.Timedelta(days=1), LOOKS_BACK_DAYS))


def _rate_moves(series: Array, on: pd.Series, since: list[pd.Series], market: Market) -> list[Array]:
    """How the dollar value of the target's currency has moved, as an offer is fixed in that currency."""
    prices = (
        market.prices[market.prices.close_usd.notna()] if (market.prices.currency != "USD").any() else market.prices[:0]
    )
    rates = DailySeries(
        prices.assign(rate=dollars_per_unit(prices.currency, prices.traded_on).fillna(1)), "traded_on", "rate"
    )
    now, *then = (rates.latest(series, day_numbers(day), LOOKS_BACK_DAYS)[0] for day in (on, *since))
    return [np.nan_to_num(now / each, nan=1) for each in then]


def quotes(deals: pd.DataFrame, on: pd.Series, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """Each deal's price, offer and break price on a day, with a `note` where they give no spread."""
    closes, days = market.closes, day_numbers(on)
    targets, bidders = listed_targets(deals, deals.announced_on, market), parties(deals, "bidder", deals.announced_on)
    target = _series(targets, on, closes)
    price, age = closes.latest(target, days, LOOKS_BACK_DAYS)
    bidder, bidder_age = closes.latest(_series(bidders, on, closes), days, LOOKS_BACK_DAYS)
    first_news = deals[["rumoured_on", "announced_on"]].min(axis=1)
    since_offer, since_news = _rate_moves(target, on, [deals.announced_on, first_news - pd.Timedelta(days=1)], market)
    in_shares = deals.exchange_ratio.notna()
    cash = deals.cash_per_share_usd.fillna(0).mask(deals.cash_per_share_usd.isna() & (deals.has_cash == 1))
    offer = (deals.offer_price_usd * since_offer).mask(in_shares, deals.exchange_ratio * bidder + cash * since_offer)
    unaffected = Closes(targets, first_news, closes).before(first_news) * since_news
    floor = deals.deal_id.map(settings.break_prices).astype(float).fillna(unaffected)
    unconverted = DailySeries(
        market.prices[market.prices.close_usd.isna()].assign(close_usd=0.0), "traded_on", "close_usd"
    )
    faults = {
        "the price is in an unknown currency": np.isnan(price) & (_series(targets, on, unconverted) >= 0),
        "no price for the target": np.isnan(price),
        "the price is stale": (age > settings.stale_after_days) | (days - age < day_numbers(deals.announced_on)),
        "paid in shares, with no exchange ratio": (deals.has_stock == 1) & ~in_shares,
        "the bidder's price is missing or stale": in_shares & ~(bidder_age <= settings.stale_after_days),
        "the offer is in an unknown currency": offer.isna()
        & dollars_per_unit(deals.currency, deals.announced_on).isna(),
        "the cash part of the offer is not stated": in_shares & cash.isna(),
        "no offer price": offer.isna(),
        "the price is above the offer": price > offer,
        "no break price": floor.isna(),
        "the price is at or below the break price": price <= floor,
    }
    note = pd.Series(np.select(list(faults.values()), list(faults), ""), deals.index, dtype="str")
    columns = {"price_usd": price, "offer_usd": offer, "break_price_usd": floor, "note": note.mask(note == "")}
    return pd.DataFrame(columns, deals.index)


def spreads(quoted: pd.DataFrame, failure: pd.Series, days_to_close: pd.Series) -> pd.DataFrame:
    """A spread needs no break price, so it is given wherever the offer and the price are sound."""
    has_spread = quoted.note.isna() | quoted.note.str.contains("break price")
    price, offer, floor = (
        quoted.price_usd.where(has_spread),
        quoted.offer_usd,
        quoted.break_price_usd.where(quoted.note.isna()),
    )
    spread, implied = 100 * (offer / price - 1), (price - floor) / (offer - floor)
    return pd.DataFrame(
        {
            "spread_pct": spread,
            "annualised_spread_pct": spread * 365 / days_to_close.where(days_to_close > 0),
            "implied_completion": implied,
            "completion_probability": 1 - failure,
            "gap": 1 - failure - implied,
            "expected_return_pct": 100 * (((1 - failure) * offer + failure * floor) / price - 1),
        }
    )
