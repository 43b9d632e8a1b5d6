"""The schedule and the sensors, each tick followed by the run that it asks for."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pandas as pd
import pytest
import time_machine

from deal_pipeline.api import sql
from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.orchestration.jobs import definitions
from deal_pipeline_tests.homes import ONE_LOGIT, home_of, made_up_deals, settle, stored_forecasts
from deal_pipeline_tests.orchestration.runs import QUIET, built_years, materialise

DEALS = made_up_deals(years=range(2018, 2021))


def ticker(home, name, instance=None):
    """A function that ticks a sensor, and keeps its cursor as the daemon does."""
    defs, cursor = definitions(home), [None]

    def tick():
        context = dg.build_sensor_context(instance=instance, cursor=cursor[0], definitions=defs)
        result = defs.resolve_sensor_def(name).evaluate_tick(context)
        cursor[0] = result.cursor
        return result

    return tick


@pytest.mark.slow
def test_the_daily_tick_builds_a_new_home_and_takes_in_the_new_year_on_1_january(tmp_path):
    new_year = DEALS[:1].assign(
        deal_id="NEW", status="pending", announced_on=pd.Timestamp("2021-01-01"), resolved_on=pd.NaT
    )
    instance = dg.DagsterInstance.ephemeral()

    def tick(now):
        context = dg.build_schedule_context(scheduled_execution_time=now, repository_def=defs.get_repository_def())
        (request,) = defs.resolve_schedule_def("daily_refresh").evaluate_tick(context).run_requests
        assets = [key.to_user_string() for key in request.asset_selection]
        assert materialise(home, *assets, job="refresh", instance=instance, tags=request.tags).success
        return assets

    with time_machine.travel(eve := datetime(2020, 12, 31, 6, tzinfo=UTC)) as clock:
        home = home_of(tmp_path, f"first_year = 2018\n{ONE_LOGIT}", deals=pd.concat([DEALS, new_year]))
        defs = definitions(home)
        tick(eve)
        before = stored_forecasts(home)
        assert set(before.year) == {2019, 2020} and (home / "reports/index.html").exists()
        assert {asset for asset in tick(eve) if not asset.startswith("raw_")} == {"site"}
        clock.move_to(morning := datetime(2021, 1, 1, 6, tzinfo=UTC))
        tick(morning)
    after = stored_forecasts(home)
    assert (
        after.id[after.year == 2021].tolist() == ["NEW"] and built_years(instance, "completion/forecasts")[-1] == 2021
    )
    assert after.probability[after.year < 2021].tolist() == before.probability.tolist()
    assert "NEW" in set(sql(home, "FROM deal_sheet").deal_id)


def test_the_sensor_acts_on_the_files_of_its_first_tick_once_they_have_settled(tmp_path):
    tick = ticker(home := home_of(tmp_path, deals=DEALS), "raw_files_changed")
    assert [len(tick().run_requests) for _ in range(2)] == [1, 0]
    (home / "raw/deals/new.csv").write_text("half a file")
    assert [len(tick().run_requests) for _ in range(2)] == [0, 0]
    assert isinstance(
        definitions(home).resolve_schedule_def("daily_refresh")(dg.build_schedule_context()), dg.SkipReason
    )
    settle(home)
    assert [len(tick().run_requests) for _ in range(3)] == [0, 1, 0]


def test_the_sensor_leaves_a_built_home_alone_until_its_settings_change(refreshed):
    tick = ticker(settle(refreshed), "raw_files_changed")
    assert tick().skip_message == "The home is up to date with its files"
    home_of(refreshed, f"seed = 1\n{ONE_LOGIT}")
    assert [len(tick().run_requests) for _ in range(2)] == [0, 1]


def test_an_edited_file_is_observed_with_a_version_that_its_table_was_not_read_from(refreshed):
    with open_instance(refreshed) as instance:
        tick = ticker(refreshed, "watch_files_and_runs", instance)
        assert tick().asset_events == []
        home_of(refreshed, deals=DEALS[1:])
        (observed,) = tick().asset_events
        read = instance.get_latest_materialization_event(dg.AssetKey("raw_deals")).asset_materialization
        (first,) = instance.fetch_observations(observed.asset_key, 5).records
    assert observed.asset_key.path == ["files", "deals"]
    read_from = read.tags["dagster/input_data_version/files/deals"]
    assert first.asset_observation.tags["dagster/data_version"] == read_from != observed.tags["dagster/data_version"]


@contextmanager
def webhook(*statuses):
    """A server that answers with these statuses in turn, and then accepts. It gives its settings and what it accepted."""
    answers, accepted = list(statuses), []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status := answers.pop(0) if answers else 204)
            self.send_header("Location", "/moved")
            self.end_headers()
            accepted.extend([notice] if status == 204 else [])

        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f'operations.failure_webhook = "http://127.0.0.1:{server.server_port}/"\n', accepted
        server.shutdown()


def test_one_notice_names_the_file_and_is_sent_until_it_is_delivered_through_a_redirect(tmp_path):
    with webhook(500, 302) as (settings, accepted), open_instance(home_of(tmp_path)) as instance:
        home = home_of(tmp_path, f"first_year = 2020\n{settings}", deals=DEALS[:0])
        failed = materialise(home, years=[2020], instance=instance)
        tick = ticker(home, "notify_of_failure", instance)
        assert "will be sent again" in tick().skip_message and not accepted
        tick(), tick()
    assert [notice["run_id"] for notice in accepted] == [failed.run_id]
    assert accepted[0]["text"].endswith(
        "raw/deals/deals.csv: it has a header and no rows. Export it again, or remove it"
    )


@pytest.mark.parametrize(("typo", "cause"), [("sed = 1", "sed: Extra inputs"), ("[deals", "not valid UTF-8 TOML")])
def test_a_typo_in_the_settings_sends_a_notice_and_another_s_job_does_not(typo, cause, tmp_path):
    @dg.job(name="refresh")
    def theirs():
        dg.op(name="divide")(lambda: 1 / 0)()

    with webhook() as (settings, accepted), open_instance(home_of(tmp_path)) as instance:
        home = home_of(tmp_path, settings + typo, deals=DEALS)
        theirs.execute_in_process(QUIET, instance, raise_on_error=False)
        materialise(home, "raw_deals", instance=instance)
        ticker(home, "notify_of_failure", instance)()
    assert len(accepted) == 1 and cause in accepted[0]["text"]
