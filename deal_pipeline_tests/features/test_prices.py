"""Which closes are a target's, and the premium, spread and run-up that they give."""

import numpy as np
import pandas as pd
import pytest

from deal_pipeline.features.deals import deal_features
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline_tests.features.markets import closes, deal, market_of

EVE = "2016-06-22"


def features(prices, lag_days=0, **terms):
    terms = {"target_ticker": "T", "offer_price_usd": 10} | terms
    market = market_of(deals=[deal(1, "Target Inc", "2016-06-23", **terms)], prices=prices)
    return deal_features(market.deals, lag_days, market).iloc[0]


@pytest.mark.parametrize(
    ("ticker", "same", "other"),
    [
        ("QZ US Equity", "QZ UN Equity", "QZ/ LN Equity"),
        ("QZ/ LN Equity", "QZ.L", "QZ US Equity"),
        ("WXC.L", "WXC LN", "WXCL"),
        ("QZ.B", "QZ-B", "QZB"),
        ("QZ.B", "QZ/B US Equity", "QZ"),
        ("QXA", "QXA.US", "QXA.DE"),
    ],
)
def test_a_security_is_a_symbol_on_an_exchange(ticker, same, other):
    terms = {"target_ticker": ticker, "offer_currency": "USD"}
    assert features(closes(same, {EVE: 8}) + closes(other, {EVE: 5}), **terms).premium_pct == pytest.approx(25)
    assert np.isnan(features(closes(other, {EVE: 5}), **terms).premium_pct)


def test_a_name_matches_without_the_name_of_its_shares():
    prices = closes("NEW", {EVE: 8}, name="Target Inc. Class A Common Stock")
    assert features(prices).premium_pct == pytest.approx(25)


def test_a_close_with_no_currency_gives_no_premium_to_a_foreign_offer():
    prices = closes("T", {EVE: 8}, currency=None)
    assert features(prices).premium_pct == pytest.approx(25)
    assert np.isnan(features(prices, offer_currency="EUR").premium_pct)
    assert np.isnan(features(prices, target_country="DE").premium_pct)


def in_dollars(pounds, day):
    return pounds * ExchangeRates().dollars_per_unit(pd.Series(["GBP"]), pd.Series([pd.Timestamp(day)]))[0]


def test_a_premium_and_a_spread_in_pounds_do_not_move_with_the_pound():
    by_day = {day: in_dollars(close, day) for day, close in {EVE: 8, "2016-07-22": 9.5}.items()}
    row = features(closes("T", by_day, currency="GBP"), 31, offer_price_usd=in_dollars(10, "2016-06-23"))
    assert [row.premium_pct, row.spread_pct] == pytest.approx([25, 100 * 0.5 / 9.5])


PRICES = closes("T", {EVE: 8, "2016-07-22": 9})


def test_a_final_offer_gives_no_premium_or_spread():
    row = features(PRICES, 31, has_final_terms=1, premium_pct=25)
    assert row[["premium_pct", "spread_pct"]].isna().all()


@pytest.mark.parametrize("stated", [None, 50])
def test_a_raised_offer_gives_the_premium_and_spread_of_the_first(stated):
    row = features(PRICES, 31, offer_price_usd=12, first_offer_price_usd=10, premium_pct=stated)
    assert [row.premium_pct, row.spread_pct, row.log_offer_price] == pytest.approx([25, 100 / 9, 1])


def test_a_split_is_no_run_up_and_no_spread():
    prices = closes("T", {"2016-05-23": 16}) + closes("T", {EVE: 8, "2016-07-22": 4.5}, split_factor=2)
    row = features(prices, 31)
    assert [row.run_up_pct, row.spread_pct] == pytest.approx([0, 100 / 9])


@pytest.mark.parametrize("next_close", [0.08, 8])
def test_an_absurd_close_is_skipped_whatever_comes_after_it(next_close):
    prices = closes("T", {"2016-06-21": 8, EVE: 0.08, "2016-06-23": next_close})
    assert features(prices).premium_pct == pytest.approx(25)
