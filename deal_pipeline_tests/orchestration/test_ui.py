"""An analyst's clicks, in a real browser, against a real webserver and daemon."""

import json
import subprocess
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager

import dagster as dg
import psutil
import pytest
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.orchestration.tags import REQUESTED_BY
from deal_pipeline_tests.browser import open_page
from deal_pipeline_tests.homes import PROGRAM, free_port, home_of, made_up_deals, wait_for
from deal_pipeline_tests.orchestration.runs import contents

expect.set_options(timeout=90_000)
DEALS = made_up_deals(years=range(2018, 2021))
REFRESH = "/locations/deal_pipeline/jobs/refresh"


class Desk:
    """A home under `deal-pipeline ui`, and a browser on it."""

    def __init__(self, home, url, page, instance):
        self.home, self.url, self.page, self.instance = home, url, page, instance

    def runs(self):
        return [run for run in self.instance.get_runs() if REQUESTED_BY not in run.tags]

    def launch(self, button):
        """Clicks the dialog's button, and gives the run's id."""
        before = len(self.runs())
        self.page.get_by_role("dialog").get_by_role("button", name=button).click()
        return wait_for(lambda: len(runs := self.runs()) > before and runs[0].run_id)

    def status_at_end(self, run_id):
        return wait_for(lambda: (run := self.instance.get_run_by_id(run_id)).is_finished and run).status

    def refresh(self, years, count, button):
        self.page.goto(self.url + REFRESH)
        self.page.get_by_role("button", name="Materialize all").click()
        dialog = self.page.get_by_role("dialog")
        # The box is cleared when the years arrive, which is when it starts to suggest them.
        box = dialog.get_by_placeholder("ex: 2018")
        box.fill(years)
        box.press("Enter")
        expect(dialog.get_by_text(count)).to_be_visible()
        return self.launch(button)

    def years_forecast(self):
        return sorted(sql(self.home, "SELECT DISTINCT year FROM forecasts").year)


@pytest.fixture
def desk(tmp_path):
    home, port = home_of(tmp_path / "a home [1]", deals=DEALS), free_port()
    # A file that never settles keeps the sensor from building the home before we do.
    (home / "raw/notes.txt").touch()
    with subprocess.Popen([PROGRAM, "ui", home, "--port", str(port)], stdout=subprocess.PIPE, text=True) as server:
        try:
            with unsettled(home / "raw/notes.txt"):
                assert f"127.0.0.1:{port}" in server.stdout.readline()
                with open_page() as page, open_instance(home) as instance:
                    page.set_default_timeout(90_000)
                    yield Desk(home, f"http://127.0.0.1:{port}", page, instance)
                    assert page.outside == []
        finally:
            started = psutil.Process(server.pid).children(recursive=True)
            server.terminate()
    assert psutil.wait_procs(started, 60)[1] == []


@contextmanager
def unsettled(path):
    stop = threading.Event()

    def touch():
        while not stop.wait(5):
            path.touch()

    threading.Thread(target=touch, daemon=True).start()
    yield
    stop.set()


def status_of(url, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.slow
def test_a_first_build_a_backfill_a_trial_a_killed_run_and_a_broken_file(desk):
    home, url, page, instance = desk.home, desk.url, desk.page, desk.instance
    assert status_of(f"{url}/reports/") == status_of(f"{url}/reports/..%2Fpipeline.toml") == 404
    assert status_of(f"{url}/server_info", Host="elsewhere.example") == 400

    assert (
        desk.status_at_end(desk.refresh("[2019...2020]", "2 partitions", "Launch backfill"))
        == dg.DagsterRunStatus.SUCCESS
    )
    assert desk.years_forecast() == [2019, 2020]
    page.goto(f"{url}/assets/site")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="/reports/index.html").first.click()
    expect(opened.value.get_by_role("heading", name="Forecasts")).to_be_visible()

    before = contents(home, "published", "reports", "warehouse/studies")
    page.goto(f"{url}/assets/trials/completion")
    expect(menu := page.get_by_role("button", name="Materialize").first).to_be_enabled()
    menu.locator("xpath=following::button[1]").click()
    page.get_by_text("Open launchpad").click()
    recipe = {"name": "mine", "model": "network", "parameters": {"epochs": 1}}
    config = {"ops": {"trials__completion": {"config": {"recipes": [recipe]}}}}
    expect(page.get_by_role("dialog").get_by_text("trials__completion").first).to_be_visible()
    page.locator(".CodeMirror").last.evaluate("(box, text) => box.CodeMirror.setValue(text)", json.dumps(config))
    trial = desk.launch("Materialize")
    page.goto(f"{url}/runs/{trial}")
    expect(page.get_by_text("ROC AUC of mine").first).to_be_visible()
    assert desk.status_at_end(trial) == dg.DagsterRunStatus.SUCCESS
    assert contents(home, "published", "reports", "warehouse/studies") == before
    # The run's process and its torch workers end with it, or a daily refresh would leave some behind each day.
    wait_for(lambda: not psutil.pid_exists(process_of(instance, trial)), 60)

    killed = desk.refresh("2020", "1 partition", "Launch 1 run")
    wait_for(lambda: instance.all_logs(killed, dg.DagsterEventType.STEP_START))
    psutil.Process(process_of(instance, killed)).kill()
    assert desk.status_at_end(killed) == dg.DagsterRunStatus.FAILURE

    home_of(home, deals=DEALS[:0])
    wait_for(lambda: len(instance.fetch_observations(dg.AssetKey(["files", "deals"]), 5).records) == 2)
    page.goto(f"{url}/assets/raw_deals")
    expect(page.get_by_text("Unsynced").first).to_be_visible()
    page.goto(f"{url}/runs/{desk.refresh('2020', '1 partition', 'Launch 1 run')}")
    # The page was opened before the run failed, and is not reloaded.
    expect(page.get_by_text("it has a header and no rows").first).to_be_visible()
    assert desk.years_forecast() == [2019, 2020]


def process_of(instance, run_id):
    (started,) = instance.all_logs(run_id, dg.DagsterEventType.RUN_START)
    return started.dagster_event.pid
