"""Splits, bad ticks, currencies and other firms' prices. Each deal has a true spread or return of 60 / 58."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import quotes, spreads
from deal_pipeline_tests.features.markets import closes, deal, market_of
from deal_pipeline_tests.trading.desk import backtest_at

# The ECB's last rate for the rouble is of 1 March 2022.
DAYS = ["2022-02-28", "2022-03-02", "2022-03-10", "2022-03-17"]
TRUE = pytest.approx(100 * 2 / 58)


def path(*values, ticker="T", split=None, **columns):
    rows = closes(ticker, dict(zip(DAYS, values, strict=False)), **columns)
    if split:
        rows[2]["split_factor"] = split
    return rows


def bid(number=1, status="pending", **terms):
    terms = {"target_ticker": "T", "offer_price_usd": 60, "has_cash": 1, "currency": "USD"} | terms
    return deal(number, "Target", "2022-03-01", status, None if status == "pending" else DAYS[-1], **terms)


def quoted(prices, rates=None, **terms):
    market = replace(market_of(deals=[bid(**terms)], prices=prices), rates=ExchangeRates(rates))
    rows = quotes(market.deals, pd.Series([pd.Timestamp(DAYS[-1])]), market, Arbitrage())
    return rows.join(spreads(rows)).iloc[0]


def traded(prices, *deals):
    market = market_of(deals=list(deals) or [bid(status="completed")], prices=prices)
    forecasts = {"year": 2022, "as_of": market.deals.announced_on, "probability": 0.1, "band": "low", "outcome": 0}
    return backtest_at(market.deals.assign(**forecasts), market, Arbitrage())


@pytest.mark.parametrize("split", [1.25, 2, 0.5, 0.1])
def test_a_stated_split_changes_no_spread_or_return(split):
    prices = path(45, 58, 58 / split, 58 / split, split=split)
    row = quoted(prices)
    assert (row.spread_pct, row.break_price_usd) == (TRUE, pytest.approx(45 / split)) and pd.isna(row.warning)
    assert traded(prices).trades.return_pct[0] == TRUE
    assert traded(prices, bid()).trades.return_pct[0] == pytest.approx(0)


def test_a_bidder_s_split_changes_no_offer_in_shares():
    prices = path(45, 58, 58, 58) + path(120, 120, 60, 60, ticker="B", split=2)
    assert quoted(prices, bidder_ticker="B", exchange_ratio=0.5, has_cash=0).spread_pct == TRUE


@pytest.mark.parametrize("split", [1.25, 2, 0.5, 0.1])
def test_a_split_that_no_file_states_is_named_and_not_guessed(split):
    prices = path(45, 58, 58 / split, 58 / split)
    assert "possible split" in quoted(prices).warning and "2022-03-10" in quoted(prices).warning
    trade = traded(prices, bid()).trades.iloc[0]
    assert trade.return_pct == pytest.approx(100 / split - 100) and "possible split" in trade.note


def test_a_strategy_s_return_is_also_given_without_possible_splits():
    prices = path(45, 58, 290, 290) + path(45, 58, 58, 58, ticker="U")
    held = traded(prices, bid(), bid(2, target_ticker="U", target_name="Other")).rows.iloc[0]
    assert held["split"] == 1 and held.annual_return_without_splits_pct < 0 < held.annual_return_pct


@pytest.mark.parametrize(
    "values",
    [(45, 58, 59, 59.5), (45, 58, 0, 60), (45, 58, 0.58, 60), (45, 58, 29, 30), (45, 58, 116, 120), (45, 58, 58, 49)],
    ids=["plain", "a close of 0", "a bad tick", "a split", "a reverse split", "a close vote"],
)
def test_a_completed_cash_deal_pays_its_offer(values):
    assert traded(path(*values)).trades.return_pct[0] == TRUE


def test_a_leap_back_to_the_offer_is_no_split():
    trade = traded(path(45, 58, 22, 59.5)).trades.iloc[0]
    assert trade.return_pct == TRUE and pd.isna(trade.note)


def test_a_cash_offer_that_is_only_part_of_the_pay_is_not_booked():
    trade = traded(path(45, 58, 59, 60), bid(status="completed", offer_price_usd=17)).trades.iloc[0]
    assert trade.return_pct == TRUE and "far from the cash offer" in trade.note


@pytest.mark.parametrize("tick", [0, 0.58, 5800])
def test_a_lone_absurd_close_is_a_gap(tick):
    result = traded(path(45, 58, tick, 60))
    assert result.rows.max_drawdown_pct[0] == pytest.approx(0.2)
    latest = quoted(path(45, 58, 58, tick))
    assert (latest.price_usd, latest.priced_on) == (58, pd.Timestamp(DAYS[2]))


def test_a_crash_that_the_next_close_bears_out_is_a_loss():
    prices = path(45, 58, 58, 58) + closes("T", {"2022-03-18": 5.8, "2022-03-21": 5})
    assert traded(prices, bid(status="failed")).trades.return_pct[0] == pytest.approx(-90)


def test_a_failed_deal_is_not_sold_years_later():
    prices = path(45, 58, 60) + closes("T", {"2024-01-02": 200})
    assert traded(prices, bid(status="failed")).trades.return_pct[0] == TRUE


@pytest.mark.parametrize("status", ["completed", "failed"])
def test_a_position_is_not_held_through_years_with_no_prices(status):
    prices = path(45, 58, 60) + closes("T", {"2022-12-01": 30, "2022-12-02": 62})
    trade = traded(prices, bid(status=status, offer_price_usd=62) | {"resolved_on": "2022-12-02"}).trades.iloc[0]
    assert trade.return_pct == TRUE and trade.prices_end_early


def test_prices_that_never_reacted_are_not_the_target_s():
    prices = path(40, 40, 28, 28)
    assert traded(prices) is None and "never reacted" in quoted(prices).note


def test_a_close_with_no_currency_is_not_dollars_beside_a_foreign_offer():
    for values in ((45, 58, 58, 58), (4500, 5800, 5800, 5800)):
        row = quoted(path(*values, currency=None), offer_currency="GBP")
        assert "GBP" in row.note and np.isnan(row.spread_pct)


def test_an_old_rate_gives_no_spread_across_currencies_until_a_newer_one_is_supplied():
    prices = path(45, 58, 58, 58)
    row = quoted(prices, offer_currency="RUB")
    assert np.isnan(row.spread_pct) and "rates.csv" in row.note
    rates = b"Date,USD,RUB\n2022-03-01,1,100\n2022-03-16,1,80\n"
    assert quoted(prices, rates, offer_currency="RUB", offer_price_usd=48).spread_pct == TRUE


def test_a_spread_within_one_currency_needs_no_rate():
    row = quoted(path(45, 58, 58, 58, currency="RUB"), offer_currency="RUB")
    assert row.spread_pct == TRUE and "over a week old" in row.warning


def test_a_final_offer_gives_a_trade_no_expected_return():
    prices = path(45, 58, 58, 70)
    raised = traded(prices, bid(status="completed", offer_price_usd=70, first_offer_price_usd=60))
    assert raised.trades.implied_completion[0] == pytest.approx(13 / 15)
    assert raised.trades.return_pct[0] == pytest.approx(100 * 12 / 58)
    final = traded(prices, bid(status="completed", offer_price_usd=70, has_final_terms=1))
    assert final.trades[["implied_completion", "expected_return_pct"]].isna().all(axis=None)
    assert final.rows.deals[2] == 0 and np.isnan(final.rows.annual_return_pct[2])


def test_two_listings_are_one_position_and_a_stake_is_none():
    deals = [bid(1, bidder_name="Alpha"), bid(2, bidder_name="Beta"), bid(3, form="stake")]
    assert traded(path(45, 58, 58, 58), *deals).trades.bidder_name.tolist() == ["Alpha; Beta"]
