"""The logit's standard errors, against a formula and against the spread of repeated samples."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from deal_pipeline.learning.linear import Logit
from deal_pipeline_tests.learning.samples import sample


def test_a_flag_has_the_log_odds_ratio_and_woolf_s_standard_error():
    counts = np.array([300, 40, 120, 50])
    X = pd.DataFrame({"flag": np.repeat([0.0, 0, 1, 1], counts)})
    y = np.repeat([0, 1, 0, 1], counts)
    flag = Logit(c=1e8).fit(X, y).coefficients(X, y).loc["flag"]
    assert flag.coefficient / flag.scale == pytest.approx(np.log(50 / 120 / (40 / 300)), rel=1e-3)
    assert flag.std_error / flag.scale == pytest.approx(np.sqrt((1 / counts).sum()), rel=1e-3)


@pytest.mark.parametrize("balanced", [False, True])
def test_with_weights_and_repeated_firms_errors_match_the_spread_over_samples(balanced):
    random = np.random.default_rng(0)
    firms = np.repeat(np.arange(400), 3)
    X = pd.DataFrame({"size": random.normal(size=400)[firms]})
    weight = random.uniform(0.1, 1, 400)[firms]
    found = []
    for _ in range(100):
        y = random.random(400)[firms] < expit(0.5 * X["size"] - 1.5)
        found.append(Logit(c=1e4, balanced=balanced).fit(X, y, weight).coefficients(X, y, weight, firms).loc["size"])
    found = pd.DataFrame(found)
    assert found.std_error.mean() == pytest.approx(found.coefficient.std(), rel=0.15)


def test_terms_are_named_and_a_rare_level_with_no_event_is_not_significant():
    X, y = sample()
    X = X[["signal", "kind"]].assign(kind=X.kind.mask(X.index.isin(np.flatnonzero(y == 0)[:12]), "rare"))
    table = Logit(quadratic=["signal"]).fit(X, y).coefficients(X, y)
    assert set(table.index) == {"(intercept)", "signal", "signal^2", "kind=a", "kind=b", "kind=c", "kind=rare"}
    assert table.p_value["signal"] < 1e-6 and table.p_value["kind=rare"] > 0.05
