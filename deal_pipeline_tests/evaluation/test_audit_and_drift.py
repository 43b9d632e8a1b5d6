import numpy as np
import pandas as pd
import pytest

from deal_pipeline.evaluation import drift
from deal_pipeline.training.audit import audit
from deal_pipeline.training.matches import by_outcome

ROWS = 4000
random = np.random.default_rng(0)
YEAR = pd.Series(np.repeat(range(2010, 2018), ROWS // 8))
OUTCOME = pd.Series(random.random(ROWS) < 0.12).astype(float)
NOISE, CHANCE = pd.Series(random.normal(size=ROWS)), pd.Series(random.random(ROWS))
LEAKS = {
    "the outcome with noise": 3 * OUTCOME + NOISE,
    "the outcome in a category": OUTCOME.map({1: "dead", 0: "live"}).mask(CHANCE < 0.1, "other").astype("str"),
    "both ends mean the event": NOISE + OUTCOME * np.sign(NOISE) * 4,
    "missing after the event": NOISE.mask(CHANCE < 0.04 + 0.3 * OUTCOME),
    "filled only after the event": NOISE.where(CHANCE < 0.05 + 0.5 * OUTCOME),
    "a word added to a few": pd.Series(
        np.where((OUTCOME == 1) & (CHANCE < 0.05), "bid - withdrawn", "bid"), dtype="str"
    ),
    "set only without the event": ((OUTCOME == 0) & (CHANCE < 0.5)).astype(float),
    "filled in for old years": NOISE + 1.5 * OUTCOME * (YEAR < 2014),
}
HONEST = {
    "strong": NOISE + 1.3 * OUTCOME,
    "a strong flag": (CHANCE < 0.05 + 0.4 * OUTCOME).astype(float),
    "gaps at random": NOISE.mask(CHANCE < 0.4),
    "begins in later years": (NOISE + OUTCOME).where(YEAR >= 2014),
    "a name": pd.Series(range(ROWS)).astype("str"),
}


def test_planted_leaks_are_found_and_honest_strong_columns_pass():
    columns = pd.DataFrame(LEAKS | HONEST)
    assert set(audit(columns, OUTCOME, YEAR, list(columns))) == set(LEAKS)


def test_rare_random_gaps_raise_no_alarm():
    rare = (np.random.default_rng(1).random(ROWS) < 0.02).astype(float)
    columns = pd.DataFrame(np.random.default_rng(2).random((ROWS, 300))).add_prefix("c")
    assert audit(columns.mask(columns < 0.004), pd.Series(rare), YEAR) == {}


def test_drift_names_the_year_and_the_kind():
    odd = YEAR == 2013
    features = pd.DataFrame(
        {
            "steady": NOISE,
            "moved": NOISE + 1.2 * odd,
            "gappy": NOISE.mask(odd & (CHANCE < 0.5)),
            "kind": pd.Series("old", YEAR.index).mask(odd & (CHANCE < 0.2), "new"),
        }
    )
    found = {finding[:3] for finding in drift.shifts(features, YEAR)}
    assert found == {(2013, "moved", "distribution"), (2013, "gappy", "missingness"), (2013, "kind", "new categories")}


def test_drift_names_swapped_columns_even_in_the_first_year():
    size = np.tile(np.exp(5 + NOISE[:500]), 8)
    rows = pd.DataFrame(
        {
            "year": YEAR,
            "ticker": np.tile(range(500), 8),
            "assets": 2 * size + CHANCE,
            "debts": size + NOISE,
            "sales": 3 * size,
        }
    )
    rows.loc[YEAR == 2010, ["assets", "debts"]] = rows.loc[YEAR == 2010, ["debts", "assets"]].to_numpy()
    assert [finding[:2] for finding in drift.swapped_columns(rows)] == [(2010, "assets, debts")]


def test_drift_names_a_year_whose_forecasts_were_off():
    forecasts = pd.DataFrame({"year": YEAR, "outcome": OUTCOME, "probability": np.where(YEAR == 2015, 0.25, 0.12)})
    assert [finding[0] for finding in drift.miscalibrated(forecasts)] == [2015]


@pytest.mark.parametrize(("rate", "differs"), [(0.52, False), (0.8, True)])
def test_a_match_rate_that_depends_on_the_outcome_is_named(rate, differs):
    matches = pd.DataFrame({"link": "a", "year": 2020, "outcome": [1.0, 0.0], "rows": [100, 900], "rate": [rate, 0.5]})
    assert by_outcome(matches).differs.tolist() == [differs]
