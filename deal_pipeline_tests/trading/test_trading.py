"""Spreads and the backtest, against figures worked by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from deal_pipeline.evaluation.screens import ranked
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import quotes
from deal_pipeline.trading.backtest import daily_returns, performance
from deal_pipeline_tests.features.markets import closes, deal, market_of
from deal_pipeline_tests.trading.desk import backtest_at, sheet_row

BEFORE = {"2020-01-31": 35, "2020-02-28": 40}


def priced(now, prices=(), settings=None, odds=None, **terms):
    terms = {"target_ticker": "T", "offer_price_usd": 50, "currency": "USD"} | terms
    market = market_of(deals=[deal(1, "T", "2020-03-02", **terms)], prices=[*closes("T", BEFORE | now), *prices])
    return sheet_row(replace(market, as_of=pd.Timestamp("2020-06-30")), settings, **(odds or {}))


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


def test_the_expected_return_weighs_three_endings_at_their_payoffs():
    odds = {"probability": 0.5, "outbid_probability": 0.4, "outbid_payoff": 1.1, "break_payoff": 0.9}
    worth = 0.5 * 50 + 0.4 * 55 + 0.1 * 36
    assert priced({"2020-06-30": 48}, odds=odds).expected_return_pct == pytest.approx(100 * (worth / 48 - 1))
    mine = priced({"2020-06-30": 48}, settings=Arbitrage(break_prices={"1": 36}), odds=odds)
    assert mine.expected_return_pct == pytest.approx(100 * (worth / 48 - 1))


def test_a_price_just_above_the_offer_has_an_expected_return():
    row = priced({"2020-06-30": 50.5})
    assert row.implied_completion == 1 and row.expected_return_pct == pytest.approx(100 * (49 / 50.5 - 1))


@pytest.mark.parametrize(
    ("securities", "terms", "expected"), [(600, {}, 36), (100, {}, 40), (600, {"target_sic": "6770"}, 40)]
)
def test_the_break_price_moves_with_a_broad_market_unless_it_is_a_blank_cheque_s(securities, terms, expected):
    fall = {"2020-02-27": 22, "2020-02-28": 20, "2020-03-02": 18, "2020-06-30": 18, "2020-07-01": 20}
    others = [row for number in range(securities) for row in closes(f"M{number}", fall)]
    market = market_of("2020-06-30", prices=[*closes("T", BEFORE | {"2020-06-30": 48}), *others])
    bid = market_of(deals=[deal(1, "T", "2020-03-02", target_ticker="T", offer_price_usd=50, **terms)]).deals
    quoted = quotes(bid, pd.Series([market.as_of]), market, Arbitrage())
    assert quoted.break_price_usd[0] == pytest.approx(expected)


@pytest.mark.parametrize(("reaction", "offer"), [(49, 56.25), (41, 50)])
def test_a_ratio_is_inferred_and_says_so_where_the_price_bore_the_offer_out(reaction, offer):
    bidder = closes("B", {"2020-02-28": 80, "2020-06-30": 90})
    row = priced({"2020-03-03": reaction, "2020-06-30": 48}, bidder, bidder_ticker="B", has_stock=1, has_cash=0)
    assert row.offer_usd == offer and ("inferred" in row.price_note) == (offer > 50) == pd.notna(row.spread_pct)


def test_a_foreign_offer_moves_with_its_currency():
    # The euro stood at 1.1122 dollars on the announcement, and at 1.1198 on 30 June.
    in_euros = [
        each | {"currency": "EUR"} for each in closes("E", {"2020-02-28": 40, "2020-03-02": 47, "2020-06-30": 48})
    ]
    assert priced({}, in_euros, target_ticker="E").offer_usd == pytest.approx(50 * 1.1198 / 1.1122)


@pytest.mark.parametrize(
    ("now", "terms", "why"),
    [
        ({"2020-06-30": 52}, {}, "above the offer"),
        ({"2020-06-30": 40}, {}, "at or below the break price"),
        ({"2020-06-22": 48}, {}, "stale"),
        ({"2020-06-30": 48}, {"offer_price_usd": None, "currency": "XYZ"}, "unknown currency"),
        ({"2020-06-30": 48}, {"has_stock": 1}, "no exchange ratio"),
        ({"2020-06-30": 48}, {"target_ticker": "OTHER"}, "no price"),
    ],
)
def test_no_figure_comes_without_sound_prices(now, terms, why):
    row = priced(now, **terms)
    assert why in row.price_note and row[["implied_completion", "gap", "expected_return_pct"]].isna().all()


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


def traded(cost_bps, later=(), **changes):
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
    return backtest_at(market.deals.assign(**forecasts, **changes), market, Arbitrage(cost_bps=cost_bps), later)


def test_the_backtest_buys_after_the_announcement_takes_the_fall_and_leaves_the_successor():
    result = traded(0)
    assert result.trades.return_pct.tolist() == pytest.approx([10, -25])
    assert result.curves.iloc[-1, :3].tolist() == pytest.approx([1.05 * 0.75, 1.1, 1.1])
    assert result.rows[["deals", "lacked_prices"]].to_numpy().tolist() == [[2, 1], [1, 1], [1, 1], [1, 1]]


def test_new_odds_are_traded_at_the_next_close_and_not_at_their_own():
    def growth_if_cleared_on(day):
        cleared = {"deal_id": "2", "as_of": pd.Timestamp(day), "break_probability": 0.01}
        return traded(0, [cleared]).curves["Sell likely breaks"].iloc[-1]

    # The first is bought at 20 and sold at 15. The second comes too late to be bought.
    assert growth_if_cleared_on("2020-03-04") == pytest.approx(1.05 * 0.75)
    assert growth_if_cleared_on("2020-03-05") == pytest.approx(1.1)


def test_a_stake_that_changes_pays_costs_on_the_change_alone():
    held = pd.DataFrame({"deal": 0, "day": pd.to_datetime([4, 5, 6, 7], unit="D"), "value": 10.0, "hedge": 0})
    assert daily_returns(held, pd.Series([1, 2, 2, 2]), 100).tolist() == pytest.approx([-0.01, -0.005, 0, -0.01])


@pytest.mark.parametrize(("terms", "gain"), [({}, 2 / 48), ({"has_final_terms": 1}, -8 / 48)])
def test_a_stock_deal_is_hedged_at_its_first_ratio(terms, gain):
    days = ["2020-02-28", "2020-03-03", "2020-03-05"]
    prices = closes("T", dict(zip(days, [40, 48, 40], strict=True)))
    prices += closes("B", dict(zip(days, [100, 100, 80], strict=True)))
    terms = {"target_ticker": "T", "bidder_ticker": "B", "exchange_ratio": 0.5} | terms
    market = market_of(deals=[deal(1, "T", "2020-03-02", "completed", "2020-03-06", **terms)], prices=prices)
    forecasts = {"year": 2020, "as_of": market.deals.announced_on, "probability": 0.1, "band": "low", "outcome": 0}
    result = backtest_at(market.deals.assign(**forecasts), market, Arbitrage(cost_bps=0))
    assert result.curves["Hold all deals"].iloc[-1] == pytest.approx(1 + gain)
    assert result.trades.return_pct[0] == pytest.approx(-100 * 8 / 48)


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
    assert daily_returns(held.assign(hedge=0), pd.Series(1, held.index), 0).tolist() == pytest.approx([0, 0.05, 0])


def test_sharpe_and_drawdown():
    result = performance(pd.Series([0.02, -0.01] * 126))
    assert (result["sharpe"], result["max_drawdown_pct"]) == pytest.approx((np.sqrt(261) / 3, 1))


def test_idle_days_count_and_earn_nothing():
    held = pd.DataFrame(
        {"deal": [0, 0, 1, 1], "day": pd.to_datetime([4, 5, 18, 19], unit="D"), "value": [10, 11, 10, 11]}
    )
    assert daily_returns(held.assign(hedge=0), pd.Series(1, held.index), 0).tolist() == pytest.approx(
        [0, 0.1, *[0] * 9, 0.1]
    )
