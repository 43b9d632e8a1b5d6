"""A user's column may have a name that the pipeline uses too."""

import pytest

from deal_pipeline.settings import parse_settings
from deal_pipeline.settings.renaming import READ_FROM_FILES, STUDIES_OF, WORKED_OUT
from deal_pipeline.training.plan import study_plan
from deal_pipeline_tests.ingest.reading import read, saved

NUMBER = {"kind": "number", "known": "announcement"}


@pytest.mark.parametrize(
    ("table", "name"), [(table, name) for table in STUDIES_OF for name in (*READ_FROM_FILES[table], *WORKED_OUT[table])]
)
def test_the_column_is_a_feature_and_settings_follow_it(table, name):
    study = STUDIES_OF[table][0]
    feature = NUMBER if table == "deals" else NUMBER | {"known": "snapshot"}
    options = {"allow": [name], "withhold": [name], "recipes": {"mine": {"model": {"name": "logit", "curved": [name]}}}}
    settings = parse_settings({table: {"features": {name: feature}}, "studies": {study: options}}, "test")
    plan = study_plan(settings, study)
    assert list(plan.users_features) == plan.settings.allow == plan.settings.withhold == [f"own_{name}"]
    assert plan.recipes["mine"].model["curved"] == [f"own_{name}"]


def test_the_column_is_read_from_its_header_in_its_unit_and_ours_is_left_alone(tmp_path):
    path = saved(tmp_path, "target_name,status,announced_on,Sort,first_offer_price_usd\nA,pending,2020-01-15,3,7\n")
    features = {"kind": NUMBER, "first_offer_price_usd": NUMBER}
    merged, _ = read(path, features=features, columns={"kind": "Sort"}, files={"*.csv": {"units": {"kind": 10}}})
    deal = merged.kept.iloc[0]
    assert (deal.own_kind, deal.kind, deal.own_first_offer_price_usd) == (30, "takeover", 7)
    assert merged.kept.first_offer_price_usd.isna().all()
