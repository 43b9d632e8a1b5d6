"""Spreads and the backtest, against figures worked by hand."""

import numpy as np
import pandas as pd
import pytest

from deal_pipeline.evaluation.screens import ranked
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import quotes, spreads
from deal_pipeline.trading.backtest import backtest, daily_returns, performance
from deal_pipeline_tests.features.markets import closes, deal, market_of

BEFORE = {"2020-01-31": 35, "2020-02-28": 40}


def priced(now, prices=(), settings=None, **terms):
    terms = {"target_ticker": "T", "offer_price_usd": 50, "currency": "USD"} | terms
    market = market_of(deals=[deal(1, "T", "2020-03-02", **terms)], prices=[*closes("T", BEFORE | now), *prices])
    quoted = quotes(market.deals, pd.Series([pd.Timestamp("2020-06-30")]), market, settings or Arbitrage())
    return quoted.join(spreads(quoted, pd.Series([0.1]), pd.Series([73]))).iloc[0]


def test_a_cash_deal():
    row = priced({"2020-06-30": 48})
    expected = {
        "break_price_usd": 40,
        "spread_pct": 100 * 2 / 48,
        "annualised_spread_pct": 5 * 100 * 2 / 48,
        "implied_completion": 0.8,
        "gap": 0.1,
        "expected_return_pct": 100 * 1 / 48,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_the_break_price_comes_before_the_first_rumour_unless_the_user_sets_it():
    assert priced({"2020-06-30": 48}, rumoured_on="2020-02-03").break_price_usd == 35
    assert priced({"2020-06-30": 48}, settings=Arbitrage(break_prices={"1": 30})).implied_completion == 0.9


def test_a_stock_deal_is_valued_by_its_exchange_ratio():
    row = priced(
        {"2020-06-30": 48},
        closes("B", {"2020-02-28": 80, "2020-06-29": 90}),
        bidder_ticker="B",
        exchange_ratio=0.5,
        cash_per_share_usd=7,
    )
    assert row.offer_usd == 52


def test_a_foreign_offer_moves_with_its_currency():
    # The euro stood at 1.1122 dollars on the announcement, and at 1.1198 on 30 June.
    in_euros = [
        each | {"currency": "EUR"} for each in closes("E", {"2020-02-28": 40, "2020-03-02": 47, "2020-06-30": 48})
    ]
    assert priced({}, in_euros, target_ticker="E").offer_usd == pytest.approx(50 * 1.1198 / 1.1122)


@pytest.mark.parametrize(
    ("now", "terms", "why"),
    [
        ({"2020-06-30": 51}, {}, "above the offer"),
        ({"2020-06-30": 40}, {}, "at or below the break price"),
        ({"2020-06-22": 48}, {}, "stale"),
        ({"2020-06-30": 48}, {"offer_price_usd": None, "currency": "XYZ"}, "unknown currency"),
        ({"2020-06-30": 48}, {"has_stock": 1}, "no exchange ratio"),
        ({"2020-06-30": 48}, {"target_ticker": "OTHER"}, "no price"),
    ],
)
def test_no_figure_comes_without_sound_prices(now, terms, why):
    row = priced(now, **terms)
    assert why in row.note and row[["implied_completion", "gap", "expected_return_pct"]].isna().all()


def test_ranks_bands_hit_rates_and_changes():
    rows = pd.DataFrame(
        {
            "year": [2020, 2020, 2021, 2021],
            "id": list("abab"),
            "industry": list("xxxy"),
            "probability": [0.3, 0.05, 0.12, 0.4],
            "base_rate": 0.1,
            "outcome": [1, 0, np.nan, np.nan],
        }
    )
    result = ranked(rows)
    assert result.band.tolist() == ["high", "low", "moderate", "high"]
    assert result[["rank", "industry_rank"]][2:].to_numpy().tolist() == [[2, 1], [1, 1]]
    assert result.iloc[3][["band_hit_rate", "change"]].tolist() == pytest.approx([1, 0.35])


def traded(cost_bps, **changes):
    days = ["2020-03-02", "2020-03-03", "2020-03-04", "2020-03-05", "2020-03-06", "2020-03-09"]
    prices = [
        *closes("G", dict(zip(days, [8, 9.9, 10, 11, 22], strict=False))),
        *closes("B", dict(zip(days, [16, 19, 20, 20, 15, 14], strict=True))),
    ]
    deals = [
        deal(1, "G", days[1], "completed", days[4], target_ticker="G", offer_price_usd=11),
        deal(2, "B", days[1], "failed", days[3], target_ticker="B", offer_price_usd=21),
        deal(3, "N", days[1], target_ticker="N"),
    ]
    market = market_of(deals=deals, prices=prices)
    forecasts = {
        "year": 2020,
        "as_of": market.deals.announced_on,
        "probability": [0.1, 0.6, 0.1],
        "band": ["low", "high", "low"],
        "outcome": [0, 1, np.nan],
    }
    return backtest(market.deals.assign(**forecasts, **changes), market, Arbitrage(cost_bps=cost_bps))


def test_the_backtest_buys_after_the_announcement_takes_the_fall_and_leaves_the_successor():
    result = traded(0)
    assert result.trades.return_pct.tolist() == pytest.approx([10, -25])
    assert result.curves.iloc[-1, :3].tolist() == pytest.approx([1.05 * 0.75, 1.1, 1.1])
    assert result.rows[["deals", "lacked_prices"]].to_numpy().tolist() == [[2, 1], [1, 1], [1, 1]]


def test_costs_are_paid_both_ways():
    assert traded(100).curves["Skip the riskiest"].iloc[-1] == pytest.approx(0.99 * (1.1 - 0.011))


def test_a_failure_with_no_end_date_is_held_until_it_is_presumed_over():
    ends = pd.to_datetime(["2020-03-06", None, None])
    result = traded(0, resolved_on=ends, presumed_on=pd.Timestamp("2020-03-06"), outcome_known_on=pd.Timestamp("2022"))
    assert result.trades.return_pct.tolist() == pytest.approx([10, -30]) and result.rows.undated[0] == 1


def test_a_position_with_no_close_on_a_day_stays_in_the_book():
    held = pd.DataFrame(
        {"deal": [0, 0, 0, 1, 1], "day": pd.to_datetime([4, 5, 6, 4, 6], unit="D"), "value": [10, 11, 11, 10, 10]}
    )
    assert daily_returns(held, pd.Series([1, 1]), 0).tolist() == pytest.approx([0, 0.05, 0])


def test_sharpe_and_drawdown():
    result = performance(pd.Series([0.02, -0.01] * 126))
    assert (result["sharpe"], result["max_drawdown_pct"]) == pytest.approx((np.sqrt(261) / 3, 1))


def test_idle_days_count_and_earn_nothing():
    held = pd.DataFrame(
        {"deal": [0, 0, 1, 1], "day": pd.to_datetime([4, 5, 18, 19], unit="D"), "value": [10, 11, 10, 11]}
    )
    assert daily_returns(held, pd.Series([1, 1]), 0).tolist() == pytest.approx([0, 0.1, *[0] * 9, 0.1])
