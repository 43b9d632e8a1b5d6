import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import dagster as dg
import pytest

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.automation import year_tags
from deal_pipeline.orchestration.history import open_instance
from deal_pipeline.orchestration.jobs import definitions
from deal_pipeline_tests.homes import home_of, made_up_deals, settle, stored_forecasts


@pytest.fixture
def home(tmp_path):
    return home_of(tmp_path, deals=made_up_deals())


def test_the_lineage_graph_is_as_recorded(home):
    specs = definitions(home, []).resolve_all_asset_specs()
    lines = sorted(
        f"{spec.key.to_user_string()} <- {' '.join(sorted(dep.asset_key.to_user_string() for dep in spec.deps))}".strip()
        for spec in specs
    )
    assert lines == Path(__file__).with_name("lineage.txt").read_text().splitlines()
    assert all(spec.description and spec.group_name != "default" for spec in specs)


def test_tables_have_column_schemas_and_lineage(home):
    metadata = definitions(home, []).resolve_assets_def("company_ratios").metadata_by_key[dg.AssetKey("company_ratios")]
    sources = metadata["dagster/column_lineage"].deps_by_column["current_ratio"]
    assert {each.column_name for each in sources} == {"current_assets_musd", "current_liabilities_musd"}
    assert "current_ratio" in [column.name for column in metadata["dagster/column_schema"].columns]


def test_each_year_has_metadata_that_plots(built_home):
    with open_instance(built_home) as instance:
        records = instance.fetch_materializations(dg.AssetKey(["completion", "forecasts"]), 50).records
    by_year = {record.partition_key: record.asset_materialization.metadata for record in records}
    assert all(0 < by_year["2023"][name].value < 1 for name in ("base_rate", "roc_auc", "brier"))
    assert by_year["2023"]["rows"].value > 200 and "a forecast needs" in by_year["2020"]["reason"].value


@pytest.mark.parametrize("name", ["plain", "deals [2024]", "no. #1", "100% 数据"])
def test_whatever_the_home_is_called_its_history_stays_in_it_and_telemetry_is_off(name, tmp_path):
    with open_instance(home_of(tmp_path / name)) as instance:
        assert not instance.telemetry_enabled and instance.get_runs_count() == 0
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name / "dagster/history/runs.db").exists()


@pytest.mark.parametrize("name", ["why?", "a%20b"])
def test_a_home_whose_history_would_land_outside_it_is_refused(name, tmp_path):
    with pytest.raises(PipelineError, match="Rename"):
        open_instance(home_of(tmp_path / name))


def materialise(home, years, *assets):
    job = definitions(home, []).resolve_job_def("refresh")
    return job.execute_in_process(
        asset_selection=[dg.AssetKey(name.split("/")) for name in assets], tags=year_tags(*years), raise_on_error=False
    )


def test_one_late_asset_builds_the_earlier_years_that_it_needs(home):
    assert materialise(home, (2020, 2020), "completion/forecasts").success
    assert set(stored_forecasts(home).year) == {2020}
    assert len(list(home.glob("warehouse/studies/completion/scores/*.parquet"))) == 4


def test_a_reversed_range_fails(home):
    assert not materialise(home, (2020, 2018), "completion/examples").success


def test_checks_name_what_they_find(tmp_path):
    deals = made_up_deals().assign(fee=lambda rows: (rows.status == "failed") * 1)
    home = home_of(tmp_path, 'deals.features.fee = { kind = "flag", known = "announcement" }', deals=deals)
    checks = {
        each.check_name: each
        for each in materialise(home, (2020, 2020), "valid_deals", "completion/split").get_asset_check_evaluations()
    }
    assert checks["expectations"].passed
    assert checks["is_fresh"].description == "deals ends on 2020-12-31"
    assert not checks["no_leaks"].passed and checks["no_leaks"].description.startswith("fee is withheld in 2020")


def test_the_new_year_appears_on_1_january(home):
    defs, new_year = definitions(home, []), datetime(2031, 1, 1, 6, tzinfo=UTC)
    assert defs.resolve_job_def("refresh").partitions_def.get_partition_keys(new_year)[-1] == "2031"
    assert defs.resolve_schedule_def("daily_refresh")(
        dg.build_schedule_context(scheduled_execution_time=new_year)
    ).tags == year_tags(1990, 2031)


def test_a_refresh_starts_only_when_a_changed_file_has_settled(home):
    defs, context = definitions(home, []), dg.build_sensor_context()

    def starts():
        return isinstance(defs.resolve_sensor_def("raw_files_changed")(context), dg.RunRequest)

    assert not starts()
    (home / "raw/deals/new.csv").write_text("half a file")
    assert [starts(), starts()] == [False, False]
    assert isinstance(defs.resolve_schedule_def("daily_refresh")(dg.build_schedule_context()), dg.SkipReason)
    settle(home)
    assert [starts(), starts(), starts()] == [False, True, False]


def test_a_failed_run_is_posted_to_the_webhook(tmp_path):
    notices = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server, dg.DagsterInstance.ephemeral() as instance:
        threading.Thread(target=server.handle_request, daemon=True).start()
        settings = f'operations.failure_webhook = "http://127.0.0.1:{server.server_port}/"'
        defs = definitions(home_of(tmp_path, settings, deals=made_up_deals().drop(columns="status")), [])
        result = defs.resolve_job_def("refresh").execute_in_process(
            instance=instance, asset_selection=[dg.AssetKey("valid_deals")], partition_key="2020", raise_on_error=False
        )
        context = dg.build_run_status_sensor_context(
            "notify_of_failure", result.get_run_failure_event(), instance, result.dagster_run
        )
        defs.resolve_sensor_def("notify_of_failure")(context.for_run_failure())
    assert notices[0]["run_id"] == result.run_id and "no column gives status" in notices[0]["text"]
