"""What a deal's prices say: its spread, the chance that the market gives it, and the return we expect."""

import numpy as np
import pandas as pd

from deal_pipeline.features.closes import PriceHistory, possible_splits
from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import (
    PRICE_HOLDS_DAYS,
    lacks_currency,
    listed_targets,
    needs_newer_rate,
    offer_rate_growth,
)
from deal_pipeline.ingest.arrays import Array
from deal_pipeline.ingest.entities import parties
from deal_pipeline.ingest.kinds import deal_kinds
from deal_pipeline.ingest.rates import FRESH_DAYS, HOW_TO_UPDATE
from deal_pipeline.schema.deals import OFFER_KINDS
from deal_pipeline.settings import Arbitrage

LOOKS_BACK_DAYS = 3_650
DAY = pd.Timedelta(days=1)
# Shares that rise by less than the first under a cash premium of more than the second are not the target's.
SMALLEST_REACTION = 1.03
LARGE_PREMIUM = 1.3
NO_RATIO = "paid in shares, with no exchange ratio"
NO_BIDDER_PRICE = "the bidder's price is missing or stale"
NO_CASH_PART = "the cash part of the offer is not stated"
NO_OFFER = "no offer price"
DISPUTED_OFFER = "the files disagree on the offer"
# The notes that fault the offer alone. The price and the break price still hold.
OF_THE_OFFER = (NO_RATIO, NO_BIDDER_PRICE, NO_CASH_PART, NO_OFFER, DISPUTED_OFFER)
NO_REACTION = "the price never reacted to the bid, so it may be another company's"
# Further above the offer than a dividend or a rounded rate explains, the price rests on some other payment.
ABOVE_OFFER_TOLERANCE = 1.02
ABOVE_THE_OFFER = "the price is above the offer"
# An exchange ratio is inferred only if the first close after the bid lay within this multiple of the offer.
NEAR_THE_OFFER = 1.15


def is_for_cash(deals: pd.DataFrame) -> pd.Series:
    return (deals.has_cash == 1) & (deals.has_stock != 1) & deals.exchange_ratio.isna()


def price_series(named: pd.DataFrame, on: pd.Series, prices: PriceHistory) -> Array:
    """The party's prices: those that were live at the announcement, or else any up to the day."""
    at_start = prices.find(named, named.on, PRICE_HOLDS_DAYS)
    return np.where(at_start >= 0, at_start, prices.find(named, on + DAY, LOOKS_BACK_DAYS))


def _close_and_splits(series: Array, deals: pd.DataFrame, on: pd.Series, prices: PriceHistory) -> pd.DataFrame:
    """The last close, with `splits`: how many shares one share of the announcement's eve has become."""
    close = prices.last_close(series, on, LOOKS_BACK_DAYS)
    eve = prices.last_close(series, deals.announced_on - DAY, LOOKS_BACK_DAYS)
    return close.assign(splits=close.shares / eve.shares.fillna(1), age_days=(on - close.traded_on).dt.days)


def _restated(earlier: pd.DataFrame, close: pd.DataFrame, market: Market) -> pd.Series:
    """An earlier close in the shares, and at the exchange rate, of a later one."""
    growth = market.rates.growth(earlier.currency.fillna("USD"), earlier.traded_on, close.traded_on)
    return earlier.close_usd * growth * earlier.shares / close.shares


def _offer(deals: pd.DataFrame, close: pd.DataFrame, bidder: pd.DataFrame, market: Market) -> pd.Series:
    """The offer for one of today's shares."""
    growth = offer_rate_growth(deals, close, market.rates)
    cash = deals.cash_per_share_usd.fillna(0).mask(deals.cash_per_share_usd.isna() & (deals.has_cash == 1))
    in_shares = deals.exchange_ratio * bidder.splits * bidder.close_usd + cash * growth
    return in_shares.where(deals.exchange_ratio.notna(), deals.offer_price_usd * growth) / close.splits


def _inferred_ratio(deals: pd.DataFrame, series: Array, bidders: Array, prices: PriceHistory) -> pd.Series:
    """For an offer of shares alone that states only its value: that value over the bidder's close on the eve."""
    bidder = prices.last_close(bidders, deals.announced_on - DAY, PRICE_HOLDS_DAYS)
    reaction = prices.last_close(series, deals.announced_on + DAY, PRICE_HOLDS_DAYS).close_usd
    is_in_shares = (deals.has_stock == 1) & (deals.has_cash == 0) & deals.exchange_ratio.isna()
    is_borne_out = (reaction / deals.offer_price_usd).between(1 / NEAR_THE_OFFER, NEAR_THE_OFFER)
    return (deals.offer_price_usd / bidder.close_usd).where(is_in_shares & is_borne_out)


def _break_price(deals: pd.DataFrame, series: Array, close: pd.DataFrame, market: Market) -> pd.Series:
    """The last close before the first news, moved with the market since. A blank cheque's rests on its trust."""
    first_news = deals[["rumoured_on", "announced_on"]].min(axis=1)
    unaffected = market.closes.last_close(series, first_news - DAY, PRICE_HOLDS_DAYS)
    growth = market.closes.market_growth(unaffected.traded_on, close.traded_on)
    return _restated(unaffected, close, market) * growth.mask(deals.kind == "blank-cheque merger", 1)


def _never_reacted(
    deals: pd.DataFrame, series: Array, close: pd.DataFrame, offer: pd.Series, market: Market
) -> pd.Series:
    eve = market.closes.last_close(series, deals.announced_on - DAY, PRICE_HOLDS_DAYS)
    before = _restated(eve, close, market)
    since = market.closes.paths(series, deals.announced_on - DAY, close.traded_on.fillna(deals.announced_on))
    highest = since.groupby("deal").value.max().reindex(deals.index) / close.shares
    is_flat = (highest < SMALLEST_REACTION * before) & (close.traded_on > deals.announced_on)
    return is_for_cash(deals) & is_flat & (offer > LARGE_PREMIUM * before)


def _unconverted_currency(targets: pd.DataFrame, on: pd.Series, market: Market) -> pd.Series:
    """The currency of a target's closes that could not be put into dollars; missing if it has none such."""
    prices = market.prices.unconverted
    close = prices.last_close(price_series(targets, on, prices), on, LOOKS_BACK_DAYS)
    return close.currency.fillna("not stated").where(close.close_usd.notna())


def _first_fault(faults: list[tuple[pd.Series, str | pd.Series]]) -> pd.Series:
    note = pd.Series(index=faults[0][0].index, dtype="str")
    for applies, words in reversed(faults):
        note = note.mask(applies, words)
    return note


def quotes(deals: pd.DataFrame, on: pd.Series, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """Each deal's price, offer and break price on a day.

    `note` says why they give no figure, and `warning` why a figure that they give may be wrong.
    """
    prices = market.closes
    targets = listed_targets(deals, deals.announced_on, market)
    series = price_series(targets, on, prices)
    bidder_series = price_series(parties(deals, "bidder", deals.announced_on), on, prices)
    close = _close_and_splits(series, deals, on, prices)
    bidder = _close_and_splits(bidder_series, deals, on, prices)
    inferred_ratio = _inferred_ratio(deals, series, bidder_series, prices).where(on > deals.announced_on)
    deals = deals.assign(exchange_ratio=deals.exchange_ratio.fillna(inferred_ratio), kind=deal_kinds(deals))
    offer = _offer(deals, close, bidder, market)
    users_floor = deals.deal_id.map(settings.break_prices).astype(float)
    floor = users_floor.fillna(_break_price(deals, series, close, market))

    price = close.close_usd
    in_shares = deals.exchange_ratio.notna()
    unconverted = _unconverted_currency(targets, on, market)
    is_unlabelled = lacks_currency(deals, close)
    has_cash_part = ~in_shares | (deals.cash_per_share_usd > 0)
    has_old_rate = has_cash_part & needs_newer_rate(deals.offer_currency, close, market.rates)
    has_old_rate |= in_shares & needs_newer_rate(bidder.currency, close, market.rates)
    offer_currency = deals.offer_currency.fillna("the target's own currency")
    is_stale = (close.age_days > settings.stale_after_days) | (close.traded_on < deals.announced_on)
    has_no_rate = market.rates.dollars_per_unit(deals.currency, deals.announced_on).isna()
    faults: list[tuple[pd.Series, str | pd.Series]] = [
        (price.isna() & unconverted.notna(), "the price is in an unknown currency (" + unconverted + ")"),
        (price.isna(), "no price for the target"),
        (is_unlabelled, "the price has no currency, and the offer is in " + offer_currency + ": set prices.currency"),
        (close.is_unconfirmed, "the latest close is absurdly far from the one before"),
        (is_stale, "the price is stale"),
        (~deals.kind.isin(OFFER_KINDS), "the deal is no offer for the company's shares"),
        ((deals.has_stock == 1) & ~in_shares, NO_RATIO),
        (in_shares & (bidder.is_unconfirmed | ~(bidder.age_days <= settings.stale_after_days)), NO_BIDDER_PRICE),
        (offer.isna() & has_no_rate, "the offer is in an unknown currency"),
        (in_shares & offer.isna(), NO_CASH_PART),
        (offer.isna(), NO_OFFER),
        (has_old_rate, f"the offer and the price differ in currency, and the rate is over a week old: {HOW_TO_UPDATE}"),
        (_never_reacted(deals, series, close, offer, market), NO_REACTION),
        (price > ABOVE_OFFER_TOLERANCE * offer, ABOVE_THE_OFFER),
        (floor.isna(), "no break price"),
        (price <= floor, "the price is at or below the break price"),
    ]
    columns = {
        "price_usd": price.mask(is_unlabelled),
        "priced_on": close.traded_on,
        "offer_usd": offer,
        "break_price_usd": floor.mask(is_unlabelled),
        "is_break_price_set": users_floor.notna(),
        "is_ratio_inferred": inferred_ratio.notna(),
        "note": _first_fault(faults),
        "warning": _warning(deals, series, bidder_series, close, market),
    }
    return pd.DataFrame(columns, deals.index)


def _warning(deals: pd.DataFrame, series: Array, bidders: Array, close: pd.DataFrame, market: Market) -> pd.Series:
    through = close.traded_on.fillna(deals.announced_on)

    def split_note(of: Array) -> pd.Series:
        # The path starts after the announcement, as the leap to the offer is no split.
        return possible_splits(market.closes.paths(of, deals.announced_on, through)).note.reindex(deals.index)

    of_target = split_note(series)
    of_bidder = split_note(bidders).where(deals.exchange_ratio.notna())
    rate_is_old = market.rates.age_days(close.currency, close.traded_on) > FRESH_DAYS
    return _first_fault(
        [
            (of_target.notna(), of_target),
            (of_bidder.notna(), "the bidder has a " + of_bidder),
            (rate_is_old, "dollar figures take a rate for " + close.currency + " that is over a week old"),
        ]
    )


def spreads(quoted: pd.DataFrame) -> pd.DataFrame:
    """The `spread_pct`, and the chance of completion that the price implies. Only the second needs a break price."""
    has_spread = quoted.note.isna() | quoted.note.str.contains("break price") | (quoted.note == ABOVE_THE_OFFER)
    price = quoted.price_usd.where(has_spread)
    floor = quoted.break_price_usd.where(quoted.note.isna())
    implied = (price - floor) / (quoted.offer_usd - floor).where(quoted.offer_usd > floor)
    return pd.DataFrame(
        {"spread_pct": 100 * (quoted.offer_usd / price - 1), "implied_completion": implied.clip(upper=1)}
    )


def expected_return_pct(quoted: pd.DataFrame, odds: pd.DataFrame) -> pd.Series:
    """What a share fetches in each of the three endings, weighed by the `odds`, over its price."""
    # A break price that the user set is what they expect to get.
    if_broken = quoted.break_price_usd * odds.break_payoff.mask(quoted.is_break_price_set, 1)
    worth = (
        (1 - odds.failure_probability) * quoted.offer_usd * odds.completed_payoff
        + odds.outbid_probability * quoted.offer_usd * odds.outbid_payoff
        + odds.break_probability * if_broken.clip(upper=quoted.price_usd)
    )
    return 100 * (worth / quoted.price_usd - 1).where(quoted.note.isna())
