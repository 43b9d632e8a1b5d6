"""Every model's SHAP values against Shapley's formula, which needs nothing of a model but its scores."""

from itertools import combinations, product
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.blend import Blend
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.registry import STEPS, make_step
from deal_pipeline.learning.trees import LightGbm
from deal_pipeline.settings.studies import recipe
from deal_pipeline.training.forecasting import Forecaster
from deal_pipeline.training.recipes import Predictor

# Every combination is as common as any other, so a tree's shares of rows are those of independent columns.
GRID = pd.DataFrame(product([-1.0, 0.0, 2.0], [0.0, 1.0], ["a", "b", "c"]), columns=["size", "flag", "kind"])
TRAINING = pd.concat([GRID] * 100, ignore_index=True)
LOG_ODDS = 0.5 * TRAINING["size"] * (1 + TRAINING.flag) - TRAINING.flag + 0.8 * (TRAINING.kind == "b") - 0.3
OUTCOME = (np.random.default_rng(0).random(len(TRAINING)) < expit(LOG_ODDS)).to_numpy(int)
# A forest counts rows in each tree's own sample, XGBoost weighs them by curvature, and a network's values are sampled.
TOLERANCES = {"random-forest": 0.005, "xgboost": 0.06, "network": 0.06}


def shapley_values(predict):
    """For each row of the grid, against the whole grid, by trying every coalition of columns."""
    rows = GRID.loc[GRID.index.repeat(len(GRID))].reset_index(drop=True)
    background = pd.concat([GRID] * len(GRID), ignore_index=True)

    def worth(coalition):
        mixed = background.assign(**{name: rows[name] for name in coalition})
        return predict(mixed).reshape(len(GRID), -1).mean(axis=1)

    values = pd.DataFrame(0.0, GRID.index, GRID.columns)
    for name in GRID:
        others = GRID.columns.drop(name)
        for size in range(len(others) + 1):
            for coalition in combinations(others, size):
                gain = worth([*coalition, name]) - worth(coalition)
                values[name] += gain / comb(len(others), size) / GRID.shape[1]
    return values.assign(**{BASE: worth([])})


def fitted(model, reducer="none"):
    step = make_step("reducer", {"name": reducer})
    reducers = [step.fit(TRAINING)] if step else []
    inputs = step.transform(TRAINING) if step else TRAINING
    estimator = make_step("model", {"name": model}).fit(inputs, OUTCOME)
    return Predictor(recipe(model=model, reducer=reducer), list(GRID), [], reducers, estimator)


def assert_close(values, expected, tolerance):
    assert (expected[list(GRID)].abs().max() > 3 * tolerance).all()
    pd.testing.assert_frame_equal(values, expected, check_like=True, check_dtype=False, atol=tolerance, rtol=0)


@pytest.mark.parametrize(("model", "reducer"), [*product(STEPS["model"], ["none"]), ("logit", "pca+mca")])
def test_a_recipe_s_values_and_base_are_shapley_s(model, reducer):
    predictor = fitted(model, reducer)
    expected = shapley_values(predictor.log_odds)
    tolerance = TOLERANCES.get(model, 1e-5)
    assert_close(predictor.contributions(GRID, GRID), expected, tolerance)
    # With many rows, LightGBM's values come from our own look-up tables.
    assert_close(predictor.contributions(TRAINING[:360], GRID)[: len(GRID)], expected, tolerance)


def test_the_blend_s_values_and_base_are_shapley_s():
    members = {name: fitted(name) for name in ("logit", "lightgbm")}
    blend = Blend({"logit": 0.3, "lightgbm": 0.9}, intercept=-2)
    expected = shapley_values(lambda X: 0.3 * members["logit"].log_odds(X) + 0.9 * members["lightgbm"].log_odds(X) - 2)
    assert_close(Forecaster(blend, members, GRID, 0.1).explain(GRID), expected, 1e-5)


@pytest.mark.parametrize("factor", [-50, 1.01, np.nan])
def test_values_that_do_not_add_up_are_refused(factor, monkeypatch):
    true_shap = LightGbm._shap
    monkeypatch.setattr(LightGbm, "_shap", lambda model, inputs: factor * true_shap(model, inputs))
    with pytest.raises(PipelineError, match="do not add up"):
        fitted("lightgbm").contributions(GRID, GRID)
