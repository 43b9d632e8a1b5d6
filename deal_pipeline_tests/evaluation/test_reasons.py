import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from deal_pipeline.evaluation.reasons import Attribution, top_reasons
from deal_pipeline.evaluation.wording import plain_label, plain_value
from deal_pipeline.features.companies import COMPANY_FEATURES
from deal_pipeline.features.deals import DEAL_FEATURES
from deal_pipeline.learning.classifier import BASE

CATALOGUE = COMPANY_FEATURES | DEAL_FEATURES


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("log_value", 3.0, "Deal value: $1,000m"),
        ("log_offer_price", 1.0, "Offer per share: $10.00"),
        ("log_largest_deal", 0.0, "Bidder's largest earlier deal: none"),
        ("return_1y_pct", -45.26, "1-year return: -45.3%"),
        ("target_tobins_q_in_industry", 12.4, "Tobin's Q: percentile 12 in industry"),
        ("sales_to_assets", -1e-9, "Sales to assets: 0"),
        ("is_hostile", 1.0, "Hostile: yes"),
    ],
)
def test_a_value_is_put_as_a_reader_would(name, value, words):
    assert f"{plain_label(CATALOGUE[name])}: {plain_value(name, CATALOGUE[name], value)}" == words


def test_an_input_and_its_ranks_are_one_reason_in_points_of_probability():
    shap_values = pd.DataFrame(
        {BASE: [0.0], "return_1y_pct_in_year": 0.5, "return_1y_pct_in_industry": np.log(3) - 0.5}
    )
    features = pd.DataFrame({"return_1y_pct": [-60.0], "return_1y_pct_in_year": 4.0, "return_1y_pct_in_industry": 20.0})
    reasons = top_reasons(shap_values, features, CATALOGUE)
    assert reasons.tolist() == ["▲ Returns +25.0 pt (1-year return: -60%, percentile 4 in market)"]


def test_a_missing_value_the_year_and_an_absence_of_history_are_never_reasons():
    values = {
        "log_value": np.nan,
        "payment": "not stated",
        "has_offer_price": 0.0,
        "deal_year": 2020,
        "years_since_bid": 6.0,
    }
    features = pd.DataFrame([values | {"is_hostile": 1.0}] * 2).assign(is_hostile=[1, np.nan])
    shap_values = pd.DataFrame([dict.fromkeys(values, 1.0) | {BASE: -5, "is_hostile": 0.1}] * 2)
    assert top_reasons(shap_values, features, CATALOGUE).tolist() == ["▲ Terms +1.0 pt (Hostile: yes)", ""]


@given(st.integers(0, 999), st.sampled_from([0, 0.01, 2]))
def test_the_start_and_the_themes_add_up_to_the_forecast(seed, scale):
    random = np.random.default_rng(seed)
    names = ["deal_year", "log_value", "stake_sought_pct", "insider_pct", "insider_pct_in_year"]
    shap_values = pd.DataFrame(random.normal(0, scale, (5, 5)), columns=names).assign(**{BASE: -3.0})
    features = pd.DataFrame(random.choice([1, 2, np.nan], (5, 5)), index=range(10, 15), columns=names)
    attribution = Attribution.of(shap_values, features, CATALOGUE)
    np.testing.assert_allclose(attribution.start + attribution.themes.sum(axis=1), expit(shap_values.sum(axis=1)))
