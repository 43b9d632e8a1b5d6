"""Our own steps against a library, or against figures worked out from their formula."""

import numpy as np
import pandas as pd
import prince
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.impute import KNNImputer
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from deal_pipeline.learning.blend import at_base_rate, fit_weights
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.imputers import PERIOD, Constant, Knn
from deal_pipeline.learning.linear import Logit
from deal_pipeline.learning.neighbours import fill_from_neighbours
from deal_pipeline.learning.network import Network
from deal_pipeline.learning.reducers import Reducer
from deal_pipeline.learning.registry import STEPS, make_step
from deal_pipeline.learning.samplers import Sampler
from deal_pipeline.learning.shapley import sampled_shap
from deal_pipeline.learning.survival import eventual_rate
from deal_pipeline.learning.trees import ROWS_WORTH_TABLES, LightGbm
from deal_pipeline.learning.tuning import best_parameters
from deal_pipeline_tests.learning.samples import sample


@given(st.integers(0, 10**6), st.integers(8, 700), st.integers(1, 7), st.sampled_from([0.1, 0.5, 0.8]))
def test_knn_gives_scikit_learn_s_values(seed, count, k, gaps):
    random = np.random.default_rng(seed)
    donors, rows = (random.normal(size=(size, 6)).astype(np.float32) for size in (count, 30))
    donors[1:][random.random((count - 1, 6)) < gaps] = rows[random.random((30, 6)) < gaps] = np.nan
    expected = KNNImputer(n_neighbors=k).fit(donors.astype(float)).transform(rows.astype(float))
    # Single precision can swap two donors that are all but equally near.
    assert np.mean(np.abs(fill_from_neighbours(rows, donors, k) - expected) > 1e-4) <= 0.02


@pytest.mark.parametrize("name", ["knn", "mice", "gain"])
def test_a_learned_imputer_beats_the_mean_on_related_columns(name):
    (X, _), (whole, _) = sample(1000, gaps=0.1), sample(seed=1)
    filled = make_step("imputer", {"name": name}).fit(X).transform(whole.assign(echo=np.nan))
    assert (filled.echo - whole.echo).std() < 0.7 * whole.echo.std()
    assert filled.signal.to_numpy() == pytest.approx(whole.signal, abs=1e-6)


def test_an_imputer_within_groups_ignores_other_groups():
    X = sample(gaps=0.1)[0].assign(**{PERIOD: 2020})
    imputer, rows = Knn(groups=[["echo", "noise"]]).fit(X), X.assign(echo=np.nan)
    pd.testing.assert_series_equal(imputer.transform(rows).echo, imputer.transform(rows.assign(signal=9.0)).echo)


def test_knn_breaks_ties_alike_on_any_number_of_threads():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 4, (5000, 8)) / 0.7).add_prefix("x").mask(random.random((5000, 8)) < 0.2)
    imputer = Knn().fit(X)
    filled = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            filled.append(imputer.transform(X[:600]))
    pd.testing.assert_frame_equal(*filled)


def test_sparse_columns_are_dropped_by_name():
    X = sample()[0].assign(empty=np.nan, sparse=lambda rows: rows.noise.where(rows.index < 100))
    assert Constant().fit(X).dropped_ == Reducer(pca=2).fit(X).dropped_ == ["empty", "sparse"]


def test_pca_keeps_a_share_of_variance():
    reducer = Reducer(pca=0.9).fit(X := sample()[0][["signal", "echo", "scaled", "noise"]])
    assert list(reducer.transform(X)) == ["pca_0", "pca_1"]
    assert reducer.shares_["pca"] == pytest.approx(np.linalg.eigvalsh(X.corr())[::-1] / 4, abs=0.01)


def test_mca_places_rows_where_prince_does():
    X = sample()[0][["flag", "kind"]]
    expected = prince.MCA(2, engine="scipy").fit_transform(X.astype(str)).abs().to_numpy()
    assert Reducer(mca=2).fit_transform(X).abs().to_numpy() == pytest.approx(expected, abs=1e-4)


def test_the_autoencoder_keeps_a_sequence_s_level():
    X = sample()[0]
    days = X.filter(like="@").add(3 * X.signal, axis=0)
    embedding = Reducer(autoencoder=5).fit_transform(days)
    assert embedding.shape[1] == 5 and embedding.corrwith(X.signal).abs().max() > 0.9


@pytest.mark.parametrize("name", STEPS["selector"])
def test_a_selector_finds_the_signal(name):
    selected = make_step("selector", {"name": name, "count": 2}).fit(*sample(2000)).columns_
    assert set(selected) <= {"signal", "echo", "scaled"}


@pytest.mark.parametrize("name", STEPS["selector"])
def test_a_selector_that_keeps_every_column_changes_nothing(name):
    X, y = sample()
    pd.testing.assert_frame_equal(make_step("selector", {"name": name, "count": 99}).fit_transform(X, y), X)


@pytest.mark.parametrize("real_values", [True, False])
def test_new_rows_take_real_values_unless_told_otherwise(real_values):
    X, y = sample()
    made = Sampler("rose", real_values=real_values).fit_resample(X, y)[0][len(y) :]
    assert made.signal.isin(X.signal[y == 1].astype("float32")).all() == real_values
    assert not made.duplicated().any()


def test_many_rows_are_resampled_in_blocks_to_the_same_effect():
    X, y = sample(45_000)
    made, labels = Sampler("smote").fit_resample(X, y)
    assert labels.mean() == 0.5 and made.signal[len(y) :].mean() == pytest.approx(X.signal[y == 1].mean(), abs=0.03)


@pytest.mark.parametrize("method", ["smote", "borderline-smote", "adasyn"])
@pytest.mark.parametrize(("positives", "words"), [(1, "skipped"), (4, "SMOTE|neighbours")])
def test_with_few_positives_a_sampler_adapts_and_says_so(method, positives, words):
    sampler = Sampler(method)
    sampler.fit_resample(sample()[0], (np.arange(400) < positives).astype(int))
    assert any(word in sampler.note_ for word in words.split("|"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cross-entropy", -(np.log(0.8) + np.log(0.6)) / 2),
        ("focal", -(0.3 * 0.2**2 * np.log(0.8) + 0.7 * 0.4**2 * np.log(0.6)) / 2),
        ("f1", 1 - 2 * 0.8 / (2 * 0.8 + 0.4 + 0.2)),
        ("tversky", 1 - 0.8 / (0.8 + 0.3 * 0.4 + 0.7 * 0.2)),
        ("squared", (0.2**2 + 0.4**2) / 2),
    ],
)
def test_losses(name, expected):
    import torch

    from deal_pipeline.learning.nets.losses import loss_of

    loss = loss_of(name, torch.logit(torch.tensor([0.8, 0.4])), torch.tensor([1.0, 0.0]), torch.ones(2), 0.3, 0.7, 2)
    assert float(loss) == pytest.approx(expected, abs=1e-5)


def test_the_partial_sigmoid_is_one_over_one_plus_n_e_to_the_minus_x():
    X, y = sample()
    network = Network(layers=[3], output="partial-sigmoid", n=1).fit(X, y)
    x = -network.decision_function(X)
    network.options_["n"] = 5
    assert network.predict_proba(X)[:, 0] == pytest.approx(1 / (1 + 5 * np.exp(-x)), abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "f1", "activation": "elu"},
        {"loss": "tversky", "activation": "selu"},
        {"loss": "focal", "lstm_units": 4},
    ],
)
def test_each_kind_of_network_learns(options):
    unseen, truth = sample(seed=1)
    assert roc_auc_score(truth, Network(**options).fit(*sample(800)).decision_function(unseen)) > 0.78


def test_tuning_finds_that_less_shrinkage_recalls_more():
    X, y = sample()
    best = best_parameters(Logit(), (X, y, np.ones(len(y))), sample(seed=1), "recall", 8, set(), 0)
    assert best["c"] > 0.03


@given(st.integers(0, 1000), st.integers(1, 9), st.booleans(), st.sampled_from([0, 0.2]))
def test_our_tree_shap_is_the_library_s(seed, depth, random_splits, gaps):
    model = LightGbm(12, depth=depth, min_leaf_rows=3, feature_share=0.6, random_splits=random_splits, seed=seed)
    X, y = sample(seed=seed, gaps=gaps)
    model.fit(X, y | (X.kind == "a").to_numpy())
    unseen = sample(ROWS_WORTH_TABLES, seed + 1, gaps=0.2)[0].replace({"kind": {"c": "new"}})
    explainer = shap.TreeExplainer(model.booster_)
    expected = explainer.shap_values(model.encoder_.encode(unseen))
    assert model.contributions(unseen)[BASE].to_numpy() == pytest.approx(explainer.expected_value, abs=1e-9)
    assert model.contributions(unseen).to_numpy()[:, :-1] == pytest.approx(expected, abs=1e-9)
    assert model.contributions(unseen[:3]).to_numpy()[:, :-1] == pytest.approx(expected[:3], abs=1e-9)


def test_sampled_shap_is_exact_for_pairwise_effects():
    rows, background = (
        pd.DataFrame({"a": [2.0], "b": [3.0], "c": [5.0]}),
        pd.DataFrame({"a": [0.0], "b": [0.0], "c": [1.0]}),
    )
    values = sampled_shap(lambda X: (X.a * X.b + X.c).to_numpy(), rows, background)
    assert values.iloc[0].tolist() == [3, 3, 4, 1]


def test_the_blend_favours_the_better_model_and_meets_the_base_rate():
    X, y = sample(5000)
    scores = pd.DataFrame({"good": 2 * X.signal, "bad": X.noise})
    weights = fit_weights(scores, y, np.ones(len(y)), np.zeros(len(y)))
    assert weights == pytest.approx({"good": 1, "bad": 0}, abs=0.15)
    assert expit(at_base_rate(weights, scores, np.ones(len(y)), 0.07).log_odds(scores)).mean() == pytest.approx(0.07)


@pytest.fixture(scope="module")
def censored():
    """A fifth fail, after 30 days on average; the rest complete in 100 to 200 days. Many are still open."""
    random = np.random.default_rng(0)
    fails, watched = random.random(6000) < 0.2, random.integers(1, 400, 6000)
    days = np.ceil(np.where(fails, random.exponential(30, 6000), random.uniform(100, 200, 6000)))
    return np.minimum(days, watched), np.where(days <= watched, fails, np.nan)


def test_the_eventual_rate_is_not_fooled_by_failures_coming_sooner(censored):
    days, outcome = censored
    assert np.nanmean(outcome) > 0.25
    assert eventual_rate(days, outcome, np.ones(len(days))) == pytest.approx(0.2, abs=0.015)
