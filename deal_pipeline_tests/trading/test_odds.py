"""The model of an open deal: what it reads, what it learns, and how it explains itself."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from deal_pipeline.learning.endings import censoring_weights, chances, fit_with_priors
from deal_pipeline.settings import Arbitrage
from deal_pipeline.simulation.market import Size, simulate
from deal_pipeline.trading.evidence import PRICES, PRIORS, evidence_of
from deal_pipeline.trading.hazards import learn_hazards
from deal_pipeline.trading.judging import compare
from deal_pipeline.trading.odds import odds_on
from deal_pipeline.trading.payoffs import payoffs, usual_payoffs
from deal_pipeline.trading.rivals import rival_signals
from deal_pipeline.trading.signals import TERMS, past_signals, signals_on
from deal_pipeline_tests.features.markets import closes, deal, market_of
from deal_pipeline_tests.trading.desk import sheet_at

FIRST = {"first_probability": 0.15, "base_rate": 0.15}
BID_ON = pd.Timestamp("2022-03-01")
TODAY = "2022-05-02"
DAYS = pd.bdate_range("2022-01-03", TODAY)
CUTOFF = pd.Timestamp("2022-01-01")


@pytest.fixture(scope="module")
def history():
    """The signals and endings of a simulated market's deals."""
    tables = simulate(Size(900, 130, 3), pd.Timestamp("2022-12-31"))
    market = market_of(deals=tables["deals"], prices=tables["prices"].dropna(subset="ticker"))
    deals = market.deals.dropna(subset="announced_on")
    examples = pd.DataFrame({"id": deals.deal_id, "as_of": deals.announced_on, "year": deals.announced_on.dt.year})
    years = past_signals(examples, market).values()
    signals = pd.concat([each.rows for each in years], ignore_index=True).assign(**FIRST)
    return signals, pd.concat([each.endings for each in years])


def learned(signals, endings, withheld=()):
    fold = SimpleNamespace(columns=TERMS, base_rate=0.15, withheld=pd.DataFrame({"feature": list(withheld)}))
    return learn_hazards(fold, CUTOFF, signals, endings).model


@pytest.fixture(scope="module")
def model(history):
    return learned(*history)


def traded_at(level, noise=0.001, ticker="T"):
    """40 until the bid, and about this level after it."""
    wobble = (-1) ** np.arange(len(DAYS)) * np.where(DAYS < BID_ON, 0.01, noise)
    return closes(ticker, dict(zip(DAYS, np.where(DAYS < BID_ON, 40, level) * (1 + wobble), strict=True)))


def bid(**terms):
    return deal(1, "Target", BID_ON, **{"target_ticker": "T", "offer_price_usd": 50, "has_cash": 1} | terms)


def asked_about(*deals, prices=(), **tables):
    market = market_of(TODAY, deals=list(deals) or [bid()], prices=list(prices), **tables)
    return market.deals[:1].assign(year=2022, first_on=BID_ON, **FIRST), market


def odds_today(model, *deals, on=TODAY, **tables):
    deals, market = asked_about(*deals, **tables)
    odds, steps = odds_on(deals, pd.Series([pd.Timestamp(on)]), market, {2022: model}, Arbitrage())
    return odds.iloc[0], steps.set_index("step")


def signals_of(*deals, on=TODAY, **tables):
    deals, market = asked_about(*deals, **tables)
    return signals_on(deals, pd.DataFrame({"deal": [0], "on": pd.Timestamp(on)}), market, Arbitrage()).assign(**FIRST)


def test_day_0_is_the_first_forecast_whatever_the_day_s_close(model):
    odds, steps = odds_today(model, on=BID_ON, prices=traded_at(42))
    assert odds.failure_probability == pytest.approx(0.15) and list(steps.index) == ["first forecast"]


def test_doubtful_prices_raise_the_chance_of_a_break_and_the_steps_add_up(model):
    calm, _ = odds_today(model, prices=traded_at(49.7))
    unpriced, without = odds_today(model)
    wild, steps = odds_today(model, prices=traded_at(43, noise=0.02))
    assert 2 * calm.break_probability < unpriced.break_probability < wild.break_probability / 2
    assert list(steps.index) == ["first forecast", "time open", "prices"]
    assert steps.failure_change.sum() == pytest.approx(wild.failure_probability)
    assert steps.break_change.sum() == pytest.approx(wild.break_probability)
    # An absent source takes its own step away, and moves no other.
    pd.testing.assert_frame_equal(steps[:2], without)
    assert wild.as_of < wild.close_from < wild.expected_close_on < wild.close_by


def test_a_rival_s_bid_is_no_crash_and_counts_from_its_own_day(model):
    rival = deal(2, "Target", "2022-04-20", bidder_name="Rival", offer_price_usd=55)
    alone, _ = odds_today(model, prices=traded_at(49.7))
    contested, _ = odds_today(model, bid(), rival, prices=traded_at(49.7))
    assert contested.outbid_probability > 5 * alone.outbid_probability
    assert contested.expected_return_pct > alone.expected_return_pct
    assert "rival bids" not in odds_today(model, bid(), rival, on="2022-04-19")[1].index


def test_a_rival_s_failure_counts_from_when_it_was_told_and_a_same_day_record_is_no_rival():
    told_late = deal(2, "Target", "2022-03-10", "failed", "2022-03-20", bidder_name="Rival", presumed_on="2022-05-02")
    same_day = deal(3, "Target", "2022-03-15", "completed", "2022-03-15", bidder_name="Vehicle")
    market = market_of(deals=[bid(), told_late, same_day])
    asked = pd.DataFrame({"deal": 0, "on": pd.to_datetime(["2022-04-01", "2022-05-02"])})
    found = rival_signals(market.deals, asked, market)
    assert found[["has_later_bid", "rival_has_lost", "rival_has_won"]].to_numpy().tolist() == [[1, 0, 0], [0, 1, 0]]


def test_a_final_offer_is_known_today_and_on_no_earlier_day():
    prices = traded_at(48, noise=0)
    final = bid(has_final_terms=1)
    assert signals_of(final, prices=prices).spread_pct[0] == pytest.approx(100 / 24)
    assert signals_of(final, on="2022-04-29", prices=prices).spread_pct.isna().all()
    raised = bid(offer_price_usd=60, first_offer_price_usd=50)
    assert signals_of(raised, on="2022-04-29", prices=prices).spread_pct[0] == pytest.approx(100 / 24)


def test_with_no_deal_pending_there_are_no_odds(model):
    deals, market = asked_about(bid(status="completed", resolved="2022-04-01"), prices=traded_at(49))
    odds, steps = odds_on(deals[:0], deals.first_on[:0], market, {2022: model}, Arbitrage())
    assert odds.empty and steps.empty and sheet_at(market).empty


def test_a_blank_cheque_s_calm_says_nothing():
    evidence = evidence_of(signals_of(bid(target_sic="6770"), prices=traded_at(49.9)), np.zeros((1, 2)))
    assert not evidence[[name for name, prior in PRIORS.items() if prior.step == PRICES]].any(axis=None)


def test_a_target_that_tracks_its_bidder_is_calm():
    prices = traded_at(49, noise=0.02) + traded_at(98, noise=0.02, ticker="B")
    assert signals_of(bid(has_cash=0, has_stock=1, bidder_ticker="B"), prices=prices).volatility[0] < 1e-9
    assert signals_of(prices=prices).volatility[0] == pytest.approx(0.04, abs=0.001)


def test_nothing_after_the_cut_off_reaches_the_model(history, model):
    signals, endings = history
    is_late = endings.ending_known_on > CUTOFF
    other_endings = endings.assign(
        ending=endings.ending.mask(is_late, "broke"),
        resolved_on=endings.resolved_on.mask(is_late, CUTOFF + pd.Timedelta(days=999)),
        payoff=endings.payoff.mask(is_late, 0.6),
    )
    other = learned(signals[signals.as_of < CUTOFF], other_endings)
    pd.testing.assert_frame_equal(other.odds(signals), model.odds(signals))


def test_prices_that_hold_only_survivors_are_not_read(history):
    assert "prices" not in odds_today(learned(*history, ["run_up_pct"]), prices=traded_at(43, noise=0.02))[1].index


def test_without_end_dates_the_odds_stay_at_the_first_forecast(history):
    signals, endings = history
    undated = endings.assign(resolved_on=endings.resolved_on.where(endings.ending == "completed"))
    odds, _ = odds_today(learned(signals, undated), prices=traded_at(43, noise=0.02))
    assert odds.failure_probability == pytest.approx(0.15) and pd.isna(odds.expected_close_on)


def test_simulated_prices_lean_to_the_truth_and_do_not_give_it_away(history):
    signals, endings = history
    rows = signals[signals.day == 90].merge(endings, on="deal_id").dropna(subset=["ending", "rise"])
    rows = rows[(rows.ending != "outbid") & (rows.in_stock == 0)]
    assert 0.62 < roc_auc_score(rows.ending == "broke", -rows.rise) < 0.9


def test_payoffs_are_learned_from_the_week_after_each_failure():
    prices = closes("T", {"2022-02-28": 40, "2022-03-02": 49, "2022-04-05": 29})
    market = market_of(deals=[bid(status="failed", resolved="2022-04-01")], prices=prices)
    endings = market.deals.join(payoffs(market.deals, market))
    assert usual_payoffs(endings, pd.Timestamp("2022-04-07"))["broke"] == 1
    assert usual_payoffs(endings, pd.Timestamp("2022-04-08"))["broke"] == pytest.approx((10 + 29 / 40) / 11)


def test_deals_that_are_probably_over_come_last_with_their_evidence():
    deals = [
        bid(),
        deal(2, "Bought", BID_ON),
        deal(3, "Bought", "2022-03-10", "completed", "2022-04-20", bidder_name="Winner"),
        deal(4, "Live", BID_ON, target_ticker="L"),
        deal(5, "Long private", BID_ON, target_ticker="P"),
    ]
    prices = traded_at(49)[:50] + traded_at(49, ticker="L") + traded_at(49, ticker="P")[:5]
    sheet = sheet_at(market_of(TODAY, deals=deals, prices=prices))
    assert sheet.set_index("deal_id").probably_over.fillna("").to_dict() == {
        "4": "",
        "5": "",
        "1": "last traded on 2022-03-11",
        "2": "bought by Winner on 2022-04-20",
    }
    assert list(sheet.deal_id) == ["4", "5", "1", "2"] and sheet.note.iloc[-1].startswith("probably over: bought")
    assert sheet_at(market_of(TODAY, deals=[bid()], prices=traded_at(49)[:50])).probably_over.isna().all()


def event(kind, day, **columns):
    return {"name": "Target", "occurred_on": day, "kind": kind, "source": "user"} | columns


def test_each_event_is_a_step_from_its_own_day(model):
    events = [event("clearance", "2022-04-01"), event("late-filing", "2022-04-20"), event("picnic", "2022-04-01")]
    odds, steps = odds_today(model, events=events)
    assert steps.break_change["clearance"] < 0 < steps.break_change["late filing"] and len(steps) == 4
    assert steps.failure_change.sum() == pytest.approx(odds.failure_probability)
    assert list(odds_today(model, on="2022-04-19", events=events)[1].index)[2:] == ["clearance"]


def test_the_end_of_the_bid_that_a_deal_replaces_is_not_its_own(model):
    events = [event("termination", BID_ON), event("opposition", "2022-01-10")]
    assert len(odds_today(model, events=events)[1]) == 2


@pytest.mark.parametrize(
    ("days", "own", "is_missed"),
    [
        (DAYS, ["annual-report"], True),
        (DAYS[DAYS.month != 4], ["annual-report"], False),
        (DAYS, [], False),
    ],
    ids=["watched", "a hole in the index", "no filer"],
)
def test_a_missing_proxy_counts_only_where_it_would_have_been_seen(days, own, is_missed, model):
    events = [event("annual-report", day, name="Other", source="filings") for day in days]
    events += [event(kind, "2022-02-01", source="filings") for kind in own]
    assert ("no proxy or tender offer filed" in odds_today(model, events=events)[1].index) == is_missed


def test_a_filing_to_leave_ends_a_deal_only_if_the_shares_do_not_trade():
    def evidence(prices):
        market = market_of(TODAY, deals=[bid()], prices=prices, events=[event("deregistration", "2022-04-01")])
        return sheet_at(market).probably_over[0]

    assert evidence([]) == "filed to deregister on 2022-04-01" and pd.isna(evidence(traded_at(49)))
    assert "deregister" in evidence(traded_at(49)[:64] + traded_at(49, ticker="L")[:66])


def test_a_very_old_deal_is_probably_over_unless_it_shows_life():
    def evidence(**tables):
        return sheet_at(market_of(TODAY, deals=[bid() | {"announced_on": "2020-03-02"}], **tables)).probably_over[0]

    assert evidence().startswith("open for 791 days")
    assert pd.isna(evidence(events=[event("clearance", "2022-04-01")])) and pd.isna(evidence(prices=traded_at(49)))


def test_an_interval_resamples_whole_deals():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"deal_id": range(200), "outcome": random.integers(2, size=200), "chance": random.random(200)})
    once, thrice = (compare(each, {"ours": each.chance}).iloc[0] for each in (rows, pd.concat([rows] * 3)))
    assert thrice.roc_auc_low == pytest.approx(once.roc_auc_low) and thrice.deals == 200


@given(st.integers(0, 999), st.floats(-3, 3))
def test_no_data_turns_a_known_sign(seed, truth):
    random = np.random.default_rng(seed)
    X = random.normal(size=(400, 1))
    ending = (random.random((400, 1)) > chances(X * [truth, truth]).cumsum(axis=1)).sum(axis=1)
    weights = fit_with_priors(X, np.zeros((400, 2)), ending, np.ones(400), np.array([[0.5, -0.5]]), np.ones(1))
    assert weights[0, 0] >= 0 >= weights[0, 1]
    assert abs(truth) < 1.5 or abs(weights).max() > 0.4


def test_weights_undo_the_tilt_to_quick_endings():
    random = np.random.default_rng(0)
    is_slow = random.random(20_000) < 0.3
    days = np.where(is_slow, 200.0, 20.0)
    watched = random.integers(400, size=20_000)
    weight = censoring_weights(np.where(days <= watched, days, np.nan), watched, np.ones(20_000))
    assert np.average(is_slow, weights=weight) == pytest.approx(0.3, abs=0.01)
