"""What every registered step must do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.registry import STEPS, make_step
from deal_pipeline_tests.learning.samples import sample

APPLIED = [(kind, name) for kind, steps in STEPS.items() for name in steps if kind != "sampler"]


def output(step, X):
    return pd.DataFrame(step.transform(X) if hasattr(step, "transform") else step.predict_proba(X)).reset_index(
        drop=True
    )


@pytest.mark.parametrize(("kind", "name"), APPLIED)
def test_a_step_clones_pickles_repeats_itself_and_treats_rows_apart(kind, name):
    gaps = 0.15 if kind in ("imputer", "model") else 0
    (X, y), (unseen, _) = sample(gaps=gaps), sample(40, seed=1, gaps=gaps)
    unseen.loc[0, "kind"] = "never seen"
    step, before = make_step(kind, {"name": name}, seed=3), X.copy()
    result = output(step.fit(X, y), unseen)
    pd.testing.assert_frame_equal(X, before)
    assert np.isfinite(result.select_dtypes("number")).all(axis=None) and len(result) == 40
    pd.testing.assert_frame_equal(output(clone(step).fit(X, y), unseen), result)
    pd.testing.assert_frame_equal(output(pickle.loads(pickle.dumps(step)), unseen), result)
    pd.testing.assert_frame_equal(output(step, unseen[:1]), result[:1], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", STEPS["model"])
def test_a_model_learns_and_its_contributions_add_up(name):
    (X, y), (unseen, truth) = sample(800, gaps=0.05), sample(seed=1)
    model = make_step("model", {"name": name}).fit(X, y)
    assert roc_auc_score(truth, model.decision_function(unseen)) > 0.8
    if (values := model.contributions(unseen)) is not None:
        assert values.sum(axis=1).to_numpy() == pytest.approx(model.decision_function(unseen), abs=1e-4)
        assert values.signal.abs().mean() > values.noise.abs().mean()


@pytest.mark.parametrize("name", STEPS["sampler"])
def test_a_sampler_balances_repeats_itself_and_keeps_flags_whole(name):
    X, y = sample()
    sampler = make_step("sampler", {"name": name}, seed=3)
    made, labels = sampler.fit_resample(X, y)
    assert np.average(labels, weights=sampler.weights_) == pytest.approx(0.5, abs=0.03)
    assert set(made.flag) == {0, 1} and set(made.kind) == {"a", "b", "c"} and made.notna().all(axis=None)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(clone(sampler))).fit_resample(X, y)[0], made)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"name": "lightgmb"}, "Choose from"),
        ({"name": "logit", "tress": 1}, "no parameter 'tress'"),
        ({"name": "logit", "c": 0}, "above 0"),
        ({"name": "network", "loss": "hinge"}, "focal"),
    ],
)
def test_a_misspelt_step_is_named(spec, words):
    with pytest.raises(PipelineError, match=words):
        make_step("model", spec)
