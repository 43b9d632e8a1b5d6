"""Pending deals that are probably over, though the deals file does not say so yet."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS, listed_targets
from deal_pipeline.trading.arbitrage import LOOKS_BACK_DAYS
from deal_pipeline.trading.event_signals import EVENT_KINDS, SAME_NEWS, target_events
from deal_pipeline.trading.rivals import rivals
from deal_pipeline.trading.today import today_of

# Shares may be halted for a while, or too thin to trade.
LONGEST_HALT = pd.Timedelta(days=30)
# About one US deal in a hundred has lasted longer.
VERY_OLD_DAYS = 540
LONG_SILENCE = pd.Timedelta(days=180)
LEAVING = {"delisting": "filed to delist on ", "deregistration": "filed to deregister on "}


def _day(dates: pd.Series) -> pd.Series:
    return dates.dt.strftime("%Y-%m-%d").astype("str")


def _last_traded_on(deals: pd.DataFrame, on: pd.Series, market: Market) -> pd.Series:
    """For the shares that were trading when the bid came."""
    targets = listed_targets(deals, deals.announced_on, market)
    series = market.closes.find(targets, deals.announced_on, PRICE_HOLDS_DAYS)
    return market.closes.last_close(series, on, LOOKS_BACK_DAYS).traded_on


def _filings_to_leave(events: pd.DataFrame) -> pd.Series:
    """By deal, its target's first filing of each such kind since the bid, unless an annual report has followed."""
    reported_on = events.occurred_on[events.kind == "annual-report"].groupby(events.deal).max().reindex(events.deal)
    filed = events[events.kind.isin(list(LEAVING)) & ~(events.occurred_on < reported_on.to_numpy())]
    filed = filed.drop_duplicates(["deal", "kind"]).set_index("deal")
    return filed.kind.map(LEAVING).astype("str") + _day(filed.occurred_on)


def _long_silent(deals: pd.DataFrame, events: pd.DataFrame, market: Market) -> pd.Series:
    is_recent = events.kind.isin(EVENT_KINDS) & (events.occurred_on > today_of(market) - LONG_SILENCE)
    days = (today_of(market) - deals.announced_on).dt.days
    days = days[(days > VERY_OLD_DAYS) & ~deals.index.isin(events.deal[is_recent])]
    return "open for " + days.astype("str") + " days, with no spread and no event in six months"


def probably_over(pending: pd.DataFrame, has_spread: pd.Series, market: Market) -> pd.Series:
    """The evidence that each deal has ended; missing where there is none."""
    asked = pd.DataFrame({"deal": pending.index, "on": market.priced_on}, pending.index)
    winners = rivals(pending, asked, market).query("status == 'completed'").drop_duplicates("row").set_index("row")
    last_traded_on = _last_traded_on(pending, asked.on, market)
    # Where all the prices stop, no target has.
    silence = min(market.priced_on, market.trading_days.max()) - last_traded_on
    has_stopped = silence > LONGEST_HALT
    events = target_events(pending, market)
    events = events[(events.after_bid > SAME_NEWS) & (events.occurred_on <= today_of(market))]
    # A company whose shares still trade has filed only for its bonds or warrants.
    is_not_trading = events.deal.isin(pending.index[last_traded_on.isna() | has_stopped])
    is_not_trading |= events.occurred_on >= last_traded_on.where(silence > pd.Timedelta(0))[events.deal].to_numpy()
    evidence = [
        _filings_to_leave(events[is_not_trading]),
        "bought by " + winners.bidder_name.fillna("another bidder") + " on " + _day(winners.ended_on),
        "last traded on " + _day(last_traded_on[has_stopped]),
        _long_silent(pending[~has_spread], events, market),
    ]
    return pd.concat(evidence).groupby(level=0).agg("; ".join).reindex(pending.index).astype("str")
