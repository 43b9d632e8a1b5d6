"""What a position in each deal's target was worth on each day, from its purchase to the deal's end."""

import pandas as pd

from deal_pipeline.features.closes import possible_splits
from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS, lacks_currency, listed_targets
from deal_pipeline.features.terms import first_terms
from deal_pipeline.ingest.arrays import Array
from deal_pipeline.ingest.entities import parties
from deal_pipeline.trading.arbitrage import DAY, is_for_cash
from deal_pipeline.trading.today import latest_terms

WEEK = pd.Timedelta(days=PRICE_HOLDS_DAYS)
# Shares may be suspended, as when a deal fails. After a longer break in its closes, a position counts as sold.
LONGEST_SUSPENSION = pd.Timedelta(days=90)
# Closes that stay further than this from a cash offer show that it is not what holders got, as beside a spin-off.
NEAR_THE_OFFER = 1.15


def holdings(deals: pd.DataFrame, market: Market) -> tuple[pd.DataFrame, pd.Series]:
    """One row a `deal` and `day` held, with the `value` of the position; and by deal, any doubt about that."""
    series = market.closes.find(listed_targets(deals, deals.announced_on, market), deals.as_of, PRICE_HOLDS_DAYS)
    held = _closes_held(deals, series, market)
    # A failed deal's last fall is no split.
    ended_on = deals.resolved_on.where(deals.status == "failed")[held.deal].to_numpy()
    splits = possible_splits(held[~(held.day >= ended_on)]).reindex(deals.index)
    last = held.groupby("deal").last().reindex(deals.index)
    # Holders were paid the last offer, even if the files told of it only afterwards.
    payment = _cash_payment(latest_terms(deals, market), series, market)
    payment = payment.where(deals.resolved_on - last.day <= LONGEST_SUSPENSION)
    is_borne_out = _is_near(last.value, payment)
    # A last close may stand well under the offer, as before a close vote or where prices stop early.
    has_reached_offer = _is_near(held.groupby("deal").value.max().reindex(deals.index), payment)
    stops_early = (deals.resolved_on - last.day > WEEK) & (last.value < payment)
    is_paid = is_borne_out | has_reached_offer | stops_early | _is_near(last.value / splits.growth, payment)
    notes = splits.note.mask(is_borne_out)
    is_in_doubt = payment.notna() & ~is_paid & notes.isna()
    notes = notes.mask(is_in_doubt, "sold at the last close, which is far from the cash offer")
    payments = pd.DataFrame({"deal": deals.index, "day": deals.resolved_on, "value": payment})[is_paid]
    # A position that was bought on the deal's last day keeps that day's close as its cost.
    is_replaced = held.deal.isin(payments.deal) & (held.day == deals.resolved_on[held.deal].to_numpy())
    is_replaced &= held.deal.duplicated()
    held = pd.concat([held.loc[~is_replaced, list(payments)], payments])
    return held.sort_values(["deal", "day"], kind="stable", ignore_index=True), notes


def hedges(deals: pd.DataFrame, held: pd.DataFrame, market: Market) -> pd.Series:
    """For each row `held`, the worth of the bidder's shares that the position will be paid in, which are sold short.

    It is 0 for a deal whose first exchange ratio is not known, or whose bidder has no close on the day of purchase.
    """
    prices = market.closes
    eve = deals.announced_on - DAY
    targets = prices.find(listed_targets(deals, deals.announced_on, market), deals.as_of, PRICE_HOLDS_DAYS)
    bidders = prices.find(parties(deals, "bidder", deals.announced_on), deals.announced_on, PRICE_HOLDS_DAYS)
    target_shares, bidder_shares = (
        prices.last_close(each, eve, PRICE_HOLDS_DAYS).shares for each in (targets, bidders)
    )
    ratio = first_terms(deals).exchange_ratio * target_shares / bidder_shares
    close = prices.last_close(bidders[deals.index.get_indexer(held.deal)], held.day, PRICE_HOLDS_DAYS)
    worth = held.deal.map(ratio) * close.close_usd * close.shares
    is_hedged = worth.notna().groupby(held.deal).transform("first")
    return worth.groupby(held.deal).ffill().where(is_hedged, 0)


def _closes_held(deals: pd.DataFrame, series: Array, market: Market) -> pd.DataFrame:
    """A failed deal is sold at the first close after its end, so it takes the fall.

    One that completes, unless for cash alone, is sold the day before, as the merged company may take the ticker.
    """
    end = deals.resolved_on.fillna(deals.presumed_on).fillna(market.priced_on)
    end = end.mask((deals.status == "completed") & ~is_for_cash(deals), end - DAY)
    held = market.closes.paths(series, deals.as_of, end.mask(deals.status == "failed", end + LONGEST_SUSPENSION))
    days_past_end = (held.day > end[held.deal].to_numpy()).groupby(held.deal).cumsum()
    is_bought_in_time = held.groupby("deal").day.transform("first") <= (deals.as_of + WEEK)[held.deal].to_numpy()
    breaks_so_far = (held.groupby("deal").day.diff() > LONGEST_SUSPENSION).groupby(held.deal).cumsum()
    return held[is_bought_in_time & (days_past_end <= 1) & (breaks_so_far == 0)]


def _cash_payment(deals: pd.DataFrame, series: Array, market: Market) -> pd.Series:
    """What a completed cash deal paid, in the units of its path of closes. Missing for any other deal."""
    eve = market.closes.last_close(series, deals.announced_on - DAY, PRICE_HOLDS_DAYS)
    currency = deals.offer_currency.fillna(eve.currency).fillna("USD")
    growth = market.rates.growth(currency, deals.announced_on, deals.resolved_on)
    # Where all prices stop before the end, a failed deal is spared its fall, so a completed one is not paid either.
    trading_days = market.trading_days
    days_near_end = trading_days.searchsorted(deals.resolved_on, "right")
    days_near_end -= trading_days.searchsorted(deals.resolved_on - WEEK)
    is_paid = (deals.status == "completed") & is_for_cash(deals) & (days_near_end > 0) & ~lacks_currency(deals, eve)
    return (deals.offer_price_usd * growth * eve.shares).where(is_paid)


def _is_near(value: pd.Series, payment: pd.Series) -> pd.Series:
    return (value / payment).between(1 / NEAR_THE_OFFER, NEAR_THE_OFFER)
