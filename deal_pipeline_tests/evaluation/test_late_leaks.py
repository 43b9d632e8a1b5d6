"""Leaks that show only after some years, and prices that hold only survivors."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deal_pipeline.api import sql
from deal_pipeline.evaluation import findings
from deal_pipeline.evaluation.track_record import FORECAST
from deal_pipeline.settings import Settings
from deal_pipeline.training.examples import examples_of
from deal_pipeline.training.folds import split
from deal_pipeline.training.plan import study_plan
from deal_pipeline_tests.features.markets import closes, market_of
from deal_pipeline_tests.homes import ONE_LOGIT, home_of, made_up_deals, report

PLAN = study_plan(Settings(), "completion")


def metrics(study, used, withheld_in):
    """Of forecasts that are perfect in 2018 and 2019, and know nothing in 2020."""
    year = np.repeat([2018, 2019, 2020], 100)
    outcome = np.arange(300) % 2 * 1.0
    probability = np.where(year < 2020, outcome, 0.5)
    rows = pd.DataFrame({"year": year, "id": range(300), "outcome": outcome, "probability": probability})
    rows["known_on"] = pd.Timestamp(2021, 6, 1)
    withheld = pd.DataFrame({"year": withheld_in, "feature": "fee"})
    deals = pd.DataFrame({"deal_id": rows.id, "ending": rows.outcome.map({1: "broke", 0: "completed"})})
    return findings.metrics(study_plan(Settings(), study), rows, pd.DataFrame(), used, withheld, deals)


@pytest.mark.parametrize("study", ["completion", "takeover"])
def test_years_that_used_a_later_leak_keep_their_rows_and_leave_the_headline(study):
    result = metrics(study, {2018: ["fee", "size"], 2019: ["fee"], 2020: ["size"]}, withheld_in=[2020])
    assert [result.roc_auc, result.brier] == [0.5, 0.25]
    assert result.rows.roc_auc.tolist() == result.rows.broken_roc_auc.tolist() == [0.5, 1, 1, 0.5]
    assert result.rows.rows.tolist() == [100] * 4
    assert result.rows.leaked.fillna("").tolist() == ["", "fee", "fee", ""]


def test_a_year_that_lacked_the_leaking_column_still_counts():
    result = metrics("takeover", {2018: ["size"], 2019: ["fee"], 2020: ["size"]}, withheld_in=[2020])
    assert result.roc_auc == 0.75


def test_with_a_leak_in_every_measured_year_there_is_no_headline():
    assert metrics("completion", {year: ["fee"] for year in (2018, 2019, 2020)}, withheld_in=[2021]).roc_auc is None


def test_the_page_and_the_summary_leave_out_the_years_before_a_leak_was_found(tmp_path):
    deals = made_up_deals()
    is_failed = deals.status == "failed"
    # A vendor began to mark its dead deals in 2018, and marked a few before.
    deals["marked"] = (is_failed & ((deals.announced_on.dt.year >= 2018) | (deals.index < 20))).astype(int)
    settings = ONE_LOGIT + '[deals.features]\nmarked = { kind = "flag", known = "announcement" }\n'
    summary = report(home_of(tmp_path, settings, deals=deals))
    found_in = sql(tmp_path, "FROM withheld").year.min()
    sound = sql(tmp_path, f"FROM forecasts WHERE year >= {found_in}")
    headline = sql(tmp_path, f"FROM metrics WHERE year IS NULL AND recipe = '{FORECAST}'").iloc[0]
    assert found_in > 2018
    assert headline.roc_auc == pytest.approx(roc_auc_score(sound.outcome, sound.probability))
    assert f"ROC AUC {headline.roc_auc:.3f}" in summary
    assert "used marked, which a later year" in (tmp_path / "reports/completion.html").read_text()


def fold_with_prices(share_of_bought, are_delisted, a_year):
    """The fold of 2019. The prices hold 60% of the targets whose deal failed, and this share of the others."""
    deals = made_up_deals(a_year, years=range(2016, 2020))
    deals["target_ticker"] = "T" + deals.deal_id
    random = np.random.default_rng(1)
    is_bought = deals.status == "completed"
    listed = deals[random.random(len(deals)) < np.where(is_bought, share_of_bought, 0.6)]
    days = pd.DataFrame({"traded_on": pd.date_range("2015-01-01", "2019-12-31", freq="7D")})
    prices = listed.merge(days, how="cross")
    if are_delisted:
        prices = prices[(prices.status == "failed") | (prices.traded_on <= prices.resolved_on)]
    prices = prices.assign(ticker=prices.target_ticker, close_usd=random.uniform(9, 11, len(prices)), currency="USD")
    examples = examples_of(PLAN, market_of(deals=deals, prices=prices), ["deals", "prices"])
    return split(PLAN, examples, 2019)


@pytest.mark.parametrize(
    ("are_delisted", "a_year", "words"), [(False, 50, "hold only survivors"), (True, 200, "may hold mostly survivors")]
)
def test_having_a_price_reaches_no_model_where_the_bought_are_missing(are_delisted, a_year, words):
    fold = fold_with_prices(0.35, are_delisted, a_year)
    assert "run_up_pct" not in fold.columns
    assert words in fold.withheld.set_index("feature").reason.run_up_pct


def test_prices_that_were_recorded_on_their_day_are_used():
    fold = fold_with_prices(0.6, are_delisted=True, a_year=100)
    assert "run_up_pct" in fold.columns
    assert fold.withheld.empty


def test_the_share_of_delisted_securities_uses_no_later_close():
    weeks = pd.date_range("2019-01-01", "2020-12-31", freq="7D")
    prices = [row for ticker in "ABC" for row in closes(ticker, dict.fromkeys(weeks, 10))]
    prices += closes("GONE", dict.fromkeys(weeks[weeks < "2019-10-01"], 10))
    on = pd.Series(pd.to_datetime(["2019-03-01", "2019-09-01", "2019-10-10", "2019-12-01", "2020-12-01"]))
    assert market_of(prices=prices).closes.delisted_pct(on) == pytest.approx([np.nan, 0, 0, 25, 0], nan_ok=True)
