import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics as library

from deal_pipeline.evaluation.metrics import leaderboard, measure, resamples, with_intervals
from deal_pipeline.evaluation.track_record import track_record


def scored(rows, seed=0):
    random = np.random.default_rng(seed)
    score = random.random(rows).round(2)
    return (random.random(rows) < score).astype(int), score


@given(st.integers(0, 1000), st.integers(0, 5))
def test_each_draw_gives_scikit_learn_s_weighted_metrics(seed, draw):
    (truth, score), weights = scored(120, seed), resamples(120, seed)
    of_scores = {
        "roc_auc": library.roc_auc_score,
        "pr_auc": library.average_precision_score,
        "brier": library.brier_score_loss,
    }
    of_flags = {
        "precision": library.precision_score,
        "recall": library.recall_score,
        "f1": library.f1_score,
        "mcc": library.matthews_corrcoef,
        "accuracy": library.accuracy_score,
        "g_mean": geometric_mean_score,
    }
    expected = {name: metric(truth, score, sample_weight=weights[:, draw]) for name, metric in of_scores.items()}
    expected |= {name: metric(truth, score >= 0.5, sample_weight=weights[:, draw]) for name, metric in of_flags.items()}
    assert measure(truth, score, 0.5, weights).loc[draw, list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)


def test_lift_is_the_top_hundred_s_hit_rate_over_the_base_rate():
    truth = np.arange(2000) % 40 == 0
    truth[:20] = True
    assert measure(truth, -np.arange(2000.0), 0, resamples(2000)).lift[0] == pytest.approx((22 / 100) / (69 / 2000))


def test_an_interval_is_as_wide_as_theory_says():
    truth, score = scored(4000)
    result = with_intervals(measure(truth, score, 0.5, resamples(4000)))
    assert result["realised_rate_high"] - result["realised_rate_low"] == pytest.approx(
        3.92 * np.sqrt(0.25 / 4000), rel=0.15
    )


def test_a_leaderboard_tells_noise_from_a_real_gap():
    (truth, score), noise = scored(1000), np.random.default_rng(1).normal(size=1000)
    scores = pd.DataFrame({"blind": noise, "good": score, "twin": score + noise / 100})
    board = leaderboard(truth, [scores], dict.fromkeys(scores, 0.5), "roc_auc")
    assert board.set_index("recipe").within_noise.to_dict() == {"good": True, "twin": True, "blind": False}


def test_a_year_s_threshold_comes_from_earlier_years():
    truth, score = scored(600)
    year = np.repeat([2020, 2021], 300)
    rows = pd.DataFrame({"year": year, "outcome": truth.astype(float), "known_on": pd.to_datetime(year.astype(str))})
    record = track_record(rows, pd.DataFrame({"a": score}), lambda year: pd.Timestamp(year, 1, 1), True).dropna(
        subset="year"
    )
    assert record.recall.isna().tolist() == [True, False]


def test_a_leaderboard_averages_seeds_and_one_lucky_seed_is_noise():
    truth = np.arange(1000) % 2
    perfect = truth.astype(float)
    useless = np.full(1000, 0.5)
    runs = [pd.DataFrame({"lucky": each, "steady": useless}) for each in (perfect, useless, useless, useless)]
    board = leaderboard(truth, runs, {"lucky": 0.5, "steady": 0.5}, "roc_auc").set_index("recipe")
    assert board.loc["lucky", ["roc_auc", "worst_seed", "best_seed"]].tolist() == [0.625, 0.5, 1]
    assert board.within_noise.all()


def test_the_lead_over_the_logit_has_a_paired_interval():
    random = np.random.default_rng(0)
    outcome = (random.random(600) < 0.2).astype(float)
    rows = pd.DataFrame({"year": 2020, "outcome": outcome, "known_on": pd.Timestamp(2021, 1, 1)})
    logit = outcome + random.normal(0, 1.5, 600)
    scores = pd.DataFrame({"forecast": logit + 0.1 * outcome, "logit": logit})
    table = track_record(rows, scores, lambda year: pd.Timestamp(year, 1, 1), pooled=True)
    forecast, baseline = (each for _, each in table[table.year.isna()].iterrows())
    assert forecast.lead_over_logit == pytest.approx(forecast.roc_auc - baseline.roc_auc)
    # The two intervals overlap, and yet the lead is sure.
    assert forecast.roc_auc_low < baseline.roc_auc and forecast.lead_over_logit_low > 0
