import shutil
from datetime import date

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from deal_pipeline.api import sql
from deal_pipeline.stages.forecasting import EXPLANATIONS, FORECASTS
from deal_pipeline_tests.homes import (
    ONE_LOGIT,
    TODAY,
    build_all,
    forecast,
    home_of,
    made_up_deals,
    plan_in,
    stored_forecasts,
)


def rebuilt(home, as_of=TODAY):
    plan = plan_in(home, as_of=as_of)
    for stage in (FORECASTS, EXPLANATIONS):
        stage.ensure(plan, plan.years)
    return {(asset.split("/")[-1], slot) for asset, slot in plan.build.built}


def test_nothing_new_builds_nothing_even_on_a_later_day(tmp_path):
    home = home_of(tmp_path, deals=made_up_deals())
    build_all(home)
    assert build_all(home_of(home, deals=made_up_deals()), date(2025, 1, 1)).built == set()


def test_an_old_deal_that_resolves_now_changes_its_label_and_only_folds_that_can_know(tmp_path):
    deals = made_up_deals()
    deals.loc[300, ["status", "resolved_on"]] = "pending", pd.NaT
    rebuilt(home_of(tmp_path, deals=deals))
    deals.loc[300, ["status", "resolved_on"]] = "failed", pd.Timestamp("2019-12-31")
    built = rebuilt(home_of(tmp_path, deals=deals))
    assert {slot for stage, slot in built if stage == "models"} == {2020}
    assert ("forecasts", 2018) in built and ("forecasts", 2017) not in built
    assert sql(tmp_path, "SELECT outcome FROM forecasts WHERE id = 'D300'").outcome[0] == 1


def test_the_order_of_a_file_s_rows_changes_nothing(tmp_path):
    rebuilt(home_of(tmp_path, deals=made_up_deals()))
    assert {stage for stage, _ in rebuilt(home_of(tmp_path, deals=made_up_deals()[::-1]))} == {
        "raw_deals",
        "valid_deals",
    }


def test_other_code_or_libraries_reuse_nothing(tmp_path, monkeypatch):
    everything = rebuilt(home_of(tmp_path, deals=made_up_deals()))
    monkeypatch.setattr("deal_pipeline.stages.build.code_version", lambda: "another")
    assert rebuilt(tmp_path) == everything


def test_a_removed_file_leaves_no_stale_rows_and_keeps_the_record(tmp_path):
    build_all(home_of(tmp_path, deals=made_up_deals()))
    (tmp_path / "raw/deals/deals.csv").unlink()
    build_all(tmp_path)
    for view in ("deals", "forecasts", "scores", "contributions", "deal_sheet", "rejects"):
        assert sql(tmp_path, f"FROM {view}").empty
    assert len(sql(tmp_path, "FROM published")) == 600
    assert not [path for path in (tmp_path / "reports").rglob("*.*") if b"Target 200" in path.read_bytes()]


EDITS = st.one_of(
    st.tuples(st.sampled_from(["flip", "drop", "revalue", "run"]), st.integers(2016, 2020)),
    st.tuples(st.sampled_from(["recipe", "as of", "truncate"]), st.integers(2018, 2020)),
)


@settings(max_examples=4)
@given(st.lists(EDITS, min_size=3, max_size=6))
def test_after_any_edits_and_partial_runs_the_result_is_a_fresh_build_s(tmp_path_factory, edits):
    deals, options = made_up_deals(130), ONE_LOGIT
    home = home_of(tmp_path_factory.mktemp("edited"), deals=deals)
    forecast(home)
    for edit, year in edits:
        of_year = deals.announced_on.dt.year == year
        if edit == "flip":
            deals = deals.assign(status=deals.status.mask(of_year & (deals.index % 9 == 0), "failed"))
        elif edit == "drop" and not of_year.all():
            deals = deals[~of_year]
        elif edit == "revalue":
            deals = deals.assign(value_musd=deals.value_musd.mask(of_year, 7))
        elif edit == "recipe":
            options = ONE_LOGIT.replace("0.03", f"0.{year}")
        elif edit == "truncate":
            for path in home.glob(f"warehouse/**/{year}.parquet"):
                path.write_bytes(path.read_bytes()[:100])
        home_of(home, options, deals=deals)
        forecast(home, years=[year], as_of=date(year, 9, 30) if edit == "as of" else TODAY)
    fresh = tmp_path_factory.mktemp("fresh")
    shutil.copytree(home / "raw", fresh / "raw")
    for each in (home, home_of(fresh, options)):
        forecast(each)
    pd.testing.assert_frame_equal(stored_forecasts(home), stored_forecasts(fresh))
    for view in ("scores", "contributions", "deals"):
        pd.testing.assert_frame_equal(*(sql(each, f"FROM {view} ORDER BY ALL") for each in (home, fresh)))
