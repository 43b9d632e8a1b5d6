"""What one click builds, refuses and leaves alone."""

import json
import os
import shutil

import dagster as dg
import pytest

from deal_pipeline.api import sql
from deal_pipeline.orchestration.jobs import definitions
from deal_pipeline.orchestration.lineage import key_of
from deal_pipeline.orchestration.tags import REQUESTED_BY, years_of
from deal_pipeline_tests.homes import ONE_LOGIT, build, command, forecast, home_of, made_up_deals, stored_forecasts
from deal_pipeline_tests.orchestration.runs import built_years, checks_of, contents, materialise, why

DEALS = made_up_deals(years=range(2018, 2021))
EVERYTHING = ("warehouse", "published", "reports")


def test_an_asset_whose_inputs_are_missing_builds_nothing_and_says_what_to_run(tmp_path):
    home = home_of(tmp_path, deals=DEALS)
    build(home, "completion/split")
    before = contents(home, *EVERYTHING)
    message = why(materialise(home, "completion/forecasts", years=[2020]))
    assert "completion/models (2018 to 2020)" in message and "completion/split" not in message
    assert message.endswith(f"the job `refresh`, or run: deal-pipeline run {home} --study completion")
    assert contents(home, *EVERYTHING) == before


@pytest.mark.parametrize("change", [{"deals": DEALS.assign(value_musd=7)}, {"settings": f"seed = 1\n{ONE_LOGIT}"}])
def test_after_a_change_a_summary_alone_refuses_and_deletes_nothing(change, refreshed):
    before = contents(refreshed, *EVERYTHING)
    home_of(refreshed, **change)
    assert "completion/forecasts (2018 to 2020)" in why(materialise(refreshed, "completion/metrics"))
    assert contents(refreshed, *EVERYTHING) == before


@pytest.mark.slow
def test_the_same_bytes_get_the_same_data_version_in_another_process(refreshed):
    def versions():
        with dg.DagsterInstance.local_temp(str(refreshed / "dagster")) as instance:
            # These two hold the time of the first run.
            timed = {dg.AssetKey(["desk", "changes"]), dg.AssetKey("site")}
            events = instance.get_latest_materialization_events(set(instance.get_asset_keys()) - timed)
        return {key: event.asset_materialization.tags["dagster/data_version"] for key, event in events.items() if event}

    before = versions()
    shutil.rmtree(refreshed / "warehouse")
    command("run", refreshed, env=os.environ | {"PYTHONHASHSEED": "2"})
    assert versions() == before and len(set(before.values())) > 20


@pytest.mark.slow
def test_a_backfill_asks_dagster_for_the_earlier_years_and_publishes_nothing_from_part_of_a_build(tmp_path):
    home, instance = home_of(tmp_path, deals=made_up_deals()), dg.DagsterInstance.ephemeral()
    backfill = materialise(home, years=[2018, 2019], instance=instance)
    assert backfill.success and sorted(set(stored_forecasts(home).year)) == [2017, 2018, 2019]
    asked = instance.get_runs(dg.RunsFilter(tags={REQUESTED_BY: backfill.run_id}))
    assert [years_of(run) for run in asked] == [range(0), range(2016, 2018), range(2016, 2021), range(0)]
    assert built_years(instance, "completion/forecasts") == [2016, 2017, 2018, 2019]
    assert contents(home, "published") == {} and sql(home, "FROM screens").empty
    assert "Not built for all its years yet" in (home / "reports/index.html").read_text()
    assert materialise(home, years=[2020], instance=instance).success
    assert len(sql(home, "FROM published WHERE study = 'completion'")) == 600 and instance.get_runs_count() == 6


@pytest.mark.slow
def test_the_command_line_says_which_years_a_partial_run_lacks(tmp_path):
    home = home_of(tmp_path, deals=DEALS)
    said = command("run", home, "--years", "2019", "--study", "completion").stdout
    assert "nothing is published or reported until these years are built too: 2020" in said
    assert set(stored_forecasts(home).year) == {2019} and contents(home, "published") == {}
    assert "Not built for all its years yet" in (home / "reports/index.html").read_text()


def test_a_reversed_range_fails(tmp_path):
    home = home_of(tmp_path, deals=DEALS)
    result = materialise(
        home,
        "raw_deals",
        "valid_deals",
        tags={"dagster/asset_partition_range_start": "2020", "dagster/asset_partition_range_end": "2018"},
    )
    assert "backwards" in why(result)


def test_a_trial_is_measured_beside_the_standing_recipes_and_changes_nothing_else(refreshed):
    before = contents(refreshed, *EVERYTHING)
    recipes = [
        {"name": "same", "imputer": "median", "model": "logit", "parameters": {"c": 0.03}},
        {"name": "blind", "model": "logit", "features": "bidder"},
    ]
    result = materialise(
        refreshed, "trials/completion", config={"ops": {"trials__completion": {"config": {"recipes": recipes}}}}
    )
    rows = sql(refreshed, "FROM trials").set_index(["trial", "against"])
    standing = sql(refreshed, "FROM metrics WHERE year IS NULL").set_index("recipe").roc_auc
    assert rows.against_roc_auc["blind"].to_dict() == pytest.approx(standing.to_dict())
    assert rows.loc[("same", "logit"), ["gain", "gain_low", "gain_high"]].tolist() == [0, 0, 0]
    assert rows.gain_low["blind", "forecast"] < rows.gain["blind", "forecast"] < rows.gain_high["blind", "forecast"] < 0
    (event,) = result.asset_materializations_for_node("trials__completion")
    assert event.metadata["ROC AUC of same"].value == pytest.approx(standing["logit"])
    assert {
        path: hashed for path, hashed in contents(refreshed, *EVERYTHING).items() if "trials" not in path.parts
    } == before


def test_materialising_every_asset_starts_no_experiment_or_trial(refreshed):
    job = definitions(refreshed).resolve_implicit_global_asset_job_def()
    assets = [key.to_user_string() for key in job.asset_layer.executable_asset_keys]
    assert materialise(refreshed, *assets, years=[2018, 2020]).success
    assert sql(refreshed, "FROM experiment_results").empty and sql(refreshed, "FROM trials").empty


@pytest.mark.parametrize(("as_of", "cause"), [("2999-01-01", "is in the future"), ("30/6/2020", "such as 2024-06-30")])
def test_the_launchpad_takes_no_future_date_and_no_other_folder(as_of, cause, tmp_path):
    home = home_of(tmp_path, deals=DEALS)
    assert cause in why(materialise(home, "raw_deals", config={"resources": {"home": {"config": {"as_of": as_of}}}}))
    with pytest.raises(dg.DagsterInvalidConfigError, match="path"):
        materialise(home, "raw_deals", config={"resources": {"home": {"config": {"path": "data"}}}})


@pytest.mark.parametrize(
    ("deals", "cause"),
    [
        (DEALS[:0], "a header and no rows"),
        (DEALS.assign(value_musd=-5, stake_sought_pct=250, form="banana"), "'banana'"),
    ],
)
def test_a_bad_table_fails_its_check_and_nothing_is_stored_or_built_on_it(deals, cause, refreshed):
    before = contents(refreshed, *EVERYTHING)
    result = materialise(home_of(refreshed, deals=deals), years=[2018, 2020])
    assert why(result).startswith("raw/deals/deals.csv") and cause in why(result)
    check = checks_of(result)["raw_deals", "expectations"]
    assert not check.passed and cause in check.description
    assert "raw_deals" in why(materialise(refreshed, "valid_deals", years=[2020]))
    assert contents(refreshed, *EVERYTHING) == before
    assert materialise(refreshed, "raw_companies", "valid_companies", years=[2020]).success


def test_an_export_that_lost_rows_is_stopped_until_its_size_is_accepted(refreshed):
    before = contents(refreshed, *EVERYTHING)
    home_of(refreshed, deals=DEALS[:300])
    for _ in range(2):
        message = why(materialise(refreshed, "raw_deals"))
        assert "deals.csv has 300 rows, and had 450" in message and "`accepted_rows = 300` under [deals]" in message
    assert contents(refreshed, *EVERYTHING) == before
    (refreshed / "raw/deals/deals.csv").rename(refreshed / "aside.csv")
    assert materialise(refreshed, "raw_deals").success
    (refreshed / "aside.csv").rename(refreshed / "raw/deals/renamed.csv")
    assert "renamed.csv) has 300 rows" in why(materialise(refreshed, "raw_deals"))
    assert materialise(home_of(refreshed, f"deals.accepted_rows = 300\n{ONE_LOGIT}"), "raw_deals").success


def test_a_record_that_has_gone_stops_the_run_and_one_of_an_unbuilt_study_is_still_shown(refreshed):
    (refreshed / "published").rename(refreshed / "aside")
    # As an earlier version of the code would have left it.
    path = refreshed / "warehouse/studies/completion/published/all.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"code_version": "earlier"}))
    assert "has lost batch 1" in why(materialise(refreshed, "completion/published"))
    (refreshed / "aside").rename(refreshed / "published")
    shutil.rmtree(refreshed / "warehouse/studies")
    assert materialise(refreshed, "site").success
    assert '"values":["completion"]' in (refreshed / "reports/record.html").read_text()


def test_checks_name_what_they_find_whichever_year_was_built_last(tmp_path):
    deals = DEALS.assign(fee=(DEALS.status == "failed") * 1, value_musd=DEALS.value_musd.mask(DEALS.index == 3, -5))
    home = home_of(tmp_path, 'deals.features.fee = { kind = "flag", known = "announcement" }', deals=deals)
    build(home, "completion/split")
    checks = checks_of(materialise(home, "raw_deals", "valid_deals", "completion/split", years=[2018]))
    (finding,) = checks["raw_deals", "expectations"].metadata["findings"].records
    assert checks["raw_deals", "expectations"].passed and "row 5: '-5.0'" in finding.data["finding"]
    assert checks["valid_deals", "is_fresh"].description == "deals ends on 2020-12-31"
    no_leaks = checks["completion/split", "no_leaks"]
    assert not no_leaks.passed and no_leaks.description.startswith("fee is withheld in 2019 to 2020")


def test_a_run_logs_what_it_built(tmp_path):
    instance = dg.DagsterInstance.ephemeral()
    build(home_of(tmp_path, deals=DEALS), "valid_deals", instance=instance)
    assert "Built 2018 to 2020" in [entry.user_message for entry in instance.all_logs(instance.get_runs()[0].run_id)]
    assert instance.get_latest_materialization_event(key_of("valid_deals"))


def test_a_failure_that_nobody_foresaw_names_its_step_and_keeps_its_traceback(tmp_path, monkeypatch):
    monkeypatch.setattr("deal_pipeline.training.folds.eventual_rate", lambda *_: 1 / 0)
    with pytest.raises(
        Exception, match=r"completion/split: ZeroDivisionError: division by zero\n.*--traceback"
    ) as raised:
        forecast(home_of(tmp_path, deals=DEALS))
    assert "in split" in raised.value.__notes__[0]
