import json

import dagster as dg
import pytest

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline_tests.homes import home_of, made_up_deals
from deal_pipeline_tests.orchestration.runs import materialise


@pytest.mark.parametrize("name", ["plain", "deals [2024]", "no. #1", "100% 数据"])
def test_whatever_the_home_is_called_its_history_stays_in_it_and_telemetry_is_off(name, tmp_path):
    with open_instance(home_of(tmp_path / name)) as instance:
        assert not instance.telemetry_enabled and instance.get_runs_count() == 0
        assert type(instance.event_log_storage).__module__.startswith("dagster.")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name / "dagster/history/runs.db").exists()


@pytest.mark.parametrize("name", ["why?", "a%20b"])
def test_a_home_whose_history_would_land_outside_it_is_refused(name, tmp_path):
    with pytest.raises(PipelineError, match="Rename"):
        open_instance(home_of(tmp_path / name))


def test_a_user_s_own_dagster_yaml_is_kept_and_used(tmp_path):
    open_instance(home := home_of(tmp_path / "home [1]")).dispose()
    (home / "dagster/dagster.yaml").write_text(own := "# Mine\nrun_retries: {enabled: true}\n")
    with open_instance(home) as instance:
        assert instance.run_retries_enabled and not instance.telemetry_enabled
    assert (home / "dagster/dagster.yaml").read_text() == own


def test_the_run_history_of_format_1_opens_whole(tmp_path):
    home, folder = home_of(tmp_path, deals=made_up_deals(5)), tmp_path / "dagster"
    folder.mkdir()
    # Format 1 wrote Dagster's own tables, through a subclass of this storage.
    stock = {
        "module": "dagster._core.storage.event_log",
        "class": "SqliteEventLogStorage",
        "config": {"base_dir": str(folder / "events")},
    }
    with dg.DagsterInstance.local_temp(
        str(folder), {"event_log_storage": stock, "telemetry": {"enabled": False}}
    ) as instance:
        run_id = materialise(home, "raw_deals", instance=instance).run_id
        events = instance.all_logs(run_id)
    written = {
        "telemetry": {"enabled": False},
        "python_logs": {"python_log_level": "CRITICAL"},
        "event_log_storage": stock | {"module": "deal_pipeline.orchestration.history", "class": "EventLog"},
    }
    (folder / "dagster.yaml").write_text(json.dumps(written, indent=2))
    for _ in range(2):
        with open_instance(home) as instance:
            assert instance.all_logs(run_id) == events and instance.get_run_by_id(run_id).is_success
            assert instance.get_latest_materialization_event(dg.AssetKey("raw_deals")).run_id == run_id
