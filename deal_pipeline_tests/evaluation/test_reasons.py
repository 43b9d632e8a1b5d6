import pytest

from deal_pipeline.evaluation.reasons import in_words
from deal_pipeline.features.deals import DEAL_FEATURES


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("log_value", 3.0, "Deal value, $m: 1,000"),
        ("log_largest_deal", 0.0, "Bidder's largest earlier deal, $m: none"),
        ("years_since_bid", 6.0, "Years since the last bid: none in 6 years"),
        ("is_hostile", float("nan"), "Hostile: not known"),
    ],
)
def test_a_value_is_put_as_a_reader_would(name, value, words):
    assert in_words(name, DEAL_FEATURES[name], value) == words
