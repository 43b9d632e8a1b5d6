"""Steps that a recipe names by their import path."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import roc_auc_score

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.registry import make_step
from deal_pipeline.settings.studies import recipe
from deal_pipeline.training.recipes import Predictor, Rows, fit_model, prepare
from deal_pipeline_tests.learning.samples import sample

BAYES = "sklearn.naive_bayes:GaussianNB"


class Rule(BaseEstimator):
    """Reads one column by its name, in its own units."""

    def __init__(self, slope=1.0):
        self.slope = slope

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        probability = 1 / (1 + np.exp(-self.slope * X["scaled"].to_numpy()))
        return np.column_stack([1 - probability, probability])


def fitted(**steps):
    X, y = sample(600, gaps=0.05)
    X = X.drop(columns=X.filter(like="@").columns)
    chosen = recipe(**steps)
    rows = Rows(X, y, np.linspace(0, 5, len(y)), np.ones(len(y)))
    levels = {}
    for level in ("imputed", "reduced", "resampled"):
        levels[level], rows = prepare(level, chosen, rows, seed=0)
    (model,) = fit_model(chosen, rows, 0, None).steps
    return Predictor(chosen, list(X), levels["imputed"].steps, levels["reduced"].steps, model)


@pytest.mark.parametrize(
    "steps",
    [
        {"model": BAYES, "half_life_years": 2},
        {"model": "sklearn.svm:LinearSVC"},
        {"model": "logit", "imputer": "sklearn.impute:KNNImputer"},
        {"model": "logit", "reducer": {"name": "sklearn.decomposition:PCA", "n_components": 2}},
        {"model": "logit", "selector": {"name": "sklearn.feature_selection:SelectFromModel", "estimator": {"name": "sklearn.svm:LinearSVC"}}},
        {"model": "logit", "sampler": "imblearn.combine:SMOTEENN"},
    ],
    ids=str,
)  # fmt: skip
def test_an_imported_step_learns_and_gets_shap_values_by_feature(steps):
    predictor = fitted(**steps)
    unseen, truth = sample(150, seed=1, gaps=0.05)
    log_odds = predictor.log_odds(predictor.imputed(unseen))
    values = predictor.contributions(unseen, unseen[:4])
    sizes = values.abs().mean()
    assert roc_auc_score(truth, log_odds) > 0.8
    assert values.sum(axis=1).to_numpy() == pytest.approx(log_odds)
    assert sizes.filter(["signal", "echo", "scaled"]).sum() > 5 * sizes.get("noise", 0)


def test_a_raw_model_gets_named_columns_and_keeps_its_order_where_it_is_all_but_certain():
    X = pd.DataFrame({"scaled": [-300.0, -200, -3, 0, 2, 30, 800], "kind": list("abcabca")})
    model = make_step("model", {"name": f"{__name__}:Rule", "raw": True}).fit(X, X.scaled > 0)
    log_odds = model.decision_function(X)
    assert log_odds[2:5] == pytest.approx([-3, 0, 2])
    assert (np.diff(log_odds) > 0).all() and np.abs(log_odds).max() < 20


@pytest.mark.parametrize("path", ["under_sampling:RandomUnderSampler", "over_sampling:SMOTE", "combine:SMOTETomek"])
def test_an_imported_sampler_leaves_real_rows_as_they_are_and_knows_each_row_s_source(path):
    X, y = sample(gaps=0.05)
    sampler = make_step("sampler", {"name": f"imblearn.{path}"})
    made, labels = sampler.fit_resample(X, y)
    sources = X.iloc[sampler.sources_].reset_index(drop=True)
    assert labels.mean() == 0.5
    pd.testing.assert_frame_equal(made[labels == 0], sources[labels == 0], check_dtype=False)
    pd.testing.assert_frame_equal(made[["flag", "kind"]], sources[["flag", "kind"]])
    assert made.signal.dropna().duplicated().mean() < 0.05


def test_the_seed_reaches_an_imported_step_unless_it_has_its_own():
    spec = {"name": "sklearn.tree:DecisionTreeClassifier"}
    assert make_step("model", spec, seed=7).estimator.random_state == 7
    assert make_step("model", spec | {"random_state": 1}, seed=7).estimator.random_state == 1


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ({"model": "no_such_module:Model"}, "cannot import no_such_module:Model.*PYTHONPATH"),
        ({"model": "sklearn.naive_bayes:Gausian"}, "no attribute 'Gausian'"),
        ({"model": "collections:OrderedDict"}, "not an estimator's class"),
        ({"model": "sklearn.decomposition:PCA"}, "cannot be a model"),
        ({"model": {"name": BAYES, "smoothing": 1}}, "'smoothing'"),
        ({"model": "sklearn.neighbors:KNeighborsClassifier", "half_life_years": 1}, "takes no sample_weight"),
        ({"model": "logit", "imputer": "sklearn.preprocessing:StandardScaler"}, "is no imputer"),
        ({"model": {"name": f"{__name__}:Rule", "raw": True}}, "must give two probabilities"),
    ],
)
def test_a_step_that_cannot_serve_is_named(steps, words):
    with pytest.raises(PipelineError, match=words):
        fitted(**steps).model.decision_function(sample(gaps=0.2)[0].iloc[:, :6])
