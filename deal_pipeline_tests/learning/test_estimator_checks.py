"""scikit-learn's own checks, on one step of each class."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from deal_pipeline.learning.registry import STEPS, make_step

QUICK = {
    "gain": {"steps": 1},
    "mice": {"trees": 2},
    "network": {"layers": [8], "epochs": 2, "learning_rate": 0.05},
    **{name: {"trees": 10} for name in ("lightgbm", "random-forest", "xgboost", "catboost")},
}
ONE_OF_EACH_CLASS = {step: (kind, name) for kind, steps in STEPS.items() for name, (step, _) in steps.items()}
IMPORTED = [
    ("imputer", "sklearn.impute:SimpleImputer"),
    ("reducer", "sklearn.decomposition:PCA"),
    ("selector", "sklearn.feature_selection:SelectPercentile"),
    ("sampler", "imblearn.over_sampling:RandomOverSampler"),
    ("model", "sklearn.naive_bayes:GaussianNB"),
]
NOT_PROMISED = {"check_sample_weight_equivalence_on_dense_data": "weights are scaled to a mean of 1"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("kind", "name"), [*ONE_OF_EACH_CLASS.values(), ("sampler", "random-under"), *IMPORTED])
def test_a_step_passes_scikit_learn_s_checks(kind, name):
    step = make_step(kind, {"name": name} | QUICK.get(name, {}))
    results = check_estimator(step, expected_failed_checks=NOT_PROMISED)
    assert sum(result["status"] == "passed" for result in results) > 35
