"""Revised terms and newer closes and events: what today sees of them, and what earlier days do."""

from dataclasses import replace

import pandas as pd
import pytest

from deal_pipeline.ingest.revisions import REVISION_TYPES
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.payoffs import payoffs
from deal_pipeline.trading.signals import signals_on
from deal_pipeline.trading.today import today_of
from deal_pipeline_tests.features.markets import closes, deal, market_of
from deal_pipeline_tests.trading.desk import backtest_at, sheet_row

BID_ON = pd.Timestamp("2022-03-01")
PRICES = closes("T", {"2022-02-28": 40} | dict.fromkeys(pd.bdate_range("2022-03-02", "2022-04-29"), 48))


def market_with(*revisions, through="2022-04-29", events=(), **terms):
    bid = deal(1, "Target", BID_ON, **{"target_ticker": "T", "offer_price_usd": 50, "has_cash": 1} | terms)
    rows = pd.DataFrame([("1", *each, "fixes.csv") for each in revisions], columns=list(REVISION_TYPES))
    market = market_of(through, deals=[bid], prices=PRICES, events=list(events))
    return replace(market, revisions=rows.astype(REVISION_TYPES))


def signals(market, *days):
    asked = pd.DataFrame({"deal": 0, "on": pd.to_datetime(days)})
    return signals_on(market.deals.assign(year=2022, first_on=BID_ON), asked, market, Arbitrage())


def test_each_day_has_the_revisions_known_by_then_and_today_has_them_all():
    market = market_with(
        ("offer_price_usd", "54", "2022-04-01"),
        ("is_hostile", "1", "2022-04-01"),
        ("offer_price_usd", "60", "2022-05-10"),
    )
    rows = signals(market, "2022-03-31", "2022-04-01", "2022-04-28", "2022-04-29")
    assert rows.offer_usd.tolist() == [50, 54, 54, 60]
    # No close has followed the last raise, so it is not read as doubt.
    assert rows.spread_pct.tolist() == pytest.approx([100 / 24, 12.5, 12.5, 12.5])
    assert rows.is_hostile.fillna(0).tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(("known_on", "is_flagged"), [("2022-04-29", False), ("2022-04-30", True)])
def test_the_sheet_has_the_revised_offer_and_says_if_no_close_has_followed(known_on, is_flagged):
    row = sheet_row(market_with(("offer_price_usd", "60", known_on)))
    assert (row.spread_pct, row.revised_on) == (pytest.approx(25), pd.Timestamp(known_on))
    assert (f"revised on {known_on}, after the last close" in str(row.price_note)) == is_flagged


def test_an_offer_that_the_files_dispute_gives_no_spread():
    row = sheet_row(market_with(), conflicts=pd.DataFrame({"key": ["1"], "column": "offer_price_usd"}))
    assert row.price_note == "the files disagree on the offer" and pd.isna(row.spread_pct)


def test_the_backtest_buys_on_the_offer_of_the_day_and_is_paid_the_last():
    def trade(*revisions):
        market = market_with(*revisions, status="completed", resolved="2022-04-29")
        deals = market.deals.assign(year=2022, as_of=BID_ON, probability=0.1, band="low", outcome=0.0)
        return backtest_at(deals, market, Arbitrage()).trades.iloc[0], payoffs(market.deals, market).payoff[0]

    plain, _ = trade()
    raised, payoff = trade(("offer_price_usd", "54", "2022-03-03"))
    at_once, _ = trade(("offer_price_usd", "54", "2022-03-02"))
    assert plain.expected_return_pct == raised.expected_return_pct < at_once.expected_return_pct
    assert (raised.return_pct, payoff, raised.target_ticker) == (pytest.approx(12.5), pytest.approx(1.08), "T")


@pytest.mark.parametrize(
    ("deals_end", "event_on", "today"),
    [
        ("2022-04-20", "2022-04-01", "2022-04-29"),
        ("2022-04-20", "2022-05-16", "2022-05-16"),
        ("2022-03-10", "2022-05-16", "2022-04-14"),
    ],
)
def test_today_follows_the_closes_and_the_events_for_35_days(deals_end, event_on, today):
    event = {"name": "Target", "occurred_on": event_on, "kind": "clearance", "source": "user"}
    market = market_with(through=deals_end, events=[event])
    assert today_of(market) == pd.Timestamp(today)
    row = signals(market, today).iloc[0]
    assert pd.notna(row.days_since_clearance) == (event_on <= today)
    assert row.spread_pct == sheet_row(market).spread_pct == pytest.approx(100 / 24)
