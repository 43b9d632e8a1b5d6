"""An analyst's clicks, in a real browser, against a real webserver and daemon."""

import json
import subprocess

import dagster as dg
import psutil
import pytest
from deal_pipeline.orchestration.history import open_instance
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline_tests.browser import open_page
from deal_pipeline_tests.homes import ONE_LOGIT, PROGRAM, command, free_port, home_of, made_up_deals, wait_for

expect.set_options(timeout=60_000)
FORECASTS = "/assets/completion/forecasts"


@pytest.fixture
def ui(tmp_path):
    home, port = home_of(tmp_path / "a home [1]", f"first_year = 2016\n{ONE_LOGIT}", deals=made_up_deals()), free_port()
    command("run", home, "--years", "2017:2017")
    with subprocess.Popen([PROGRAM, "ui", home, "--port", str(port)], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert f"127.0.0.1:{port}" in server.stdout.readline()
            with open_page() as page, open_instance(home) as instance:
                page.set_default_timeout(60_000)
                yield home, f"http://127.0.0.1:{port}", page, instance
                assert page.outside == []
        finally:
            server.terminate()


def test_materialise_a_year_backfill_a_range_and_change_a_recipe(ui):
    home, url, page, instance = ui

    def launch(button):
        before = instance.get_runs_count()
        page.get_by_role("dialog").get_by_role("button", name=button).click()
        wait_for(lambda: instance.get_runs_count() > before and instance.get_runs(limit=1)[0].is_finished)
        assert instance.get_runs(limit=1)[0].status == dg.DagsterRunStatus.SUCCESS

    def choose(years, count, where=FORECASTS):
        page.goto(url + where)
        page.get_by_role("button", name="Materialize").first.click()
        dialog = page.get_by_role("dialog")
        # The box is cleared when the years arrive, which is when it starts to suggest them.
        box = dialog.get_by_placeholder("ex: 2016")
        box.fill(years)
        box.press("Enter")
        expect(dialog.get_by_text(count)).to_be_visible()

    def years_forecast():
        return sorted(sql(home, "SELECT DISTINCT year FROM forecasts").year)

    page.goto(f"{url}/runs")
    expect(page.get_by_text("refresh").first).to_be_visible()
    choose("2020", "1 partition")
    launch("Launch 1 run")
    assert years_forecast() == [2017, 2020]
    choose("[2018...2019]", "2 partitions", "/locations/deal_pipeline/asset-groups/completion")
    launch("Launch backfill")
    wait_for(lambda: instance.get_backfills()[0].status.value == "COMPLETED_SUCCESS")
    assert years_forecast() == [2017, 2018, 2019, 2020]

    page.goto(url + FORECASTS)
    expect(menu := page.get_by_role("button", name="Materialize").first).to_be_enabled()
    menu.locator("xpath=following::button[1]").click()
    page.get_by_text("Open launchpad").click()
    # Until the years arrive, the box is a stand-in with no sort button, and what is typed into it is lost.
    expect(page.get_by_role("img", name="sort_by_alpha")).to_be_visible()
    page.get_by_placeholder("Partition", exact=True).fill("2020")
    page.get_by_role("menuitem", name="2020").click()
    # The year's tag comes with its config, which would overwrite ours.
    expect(page.get_by_role("dialog").get_by_text("partition: 2020")).to_be_visible()
    recipe = {"study": "completion", "name": "mine", "model": "network", "parameters": {"epochs": 1}}
    config = {"resources": {"home": {"config": {"path": str(home), "recipes": [recipe]}}}}
    page.locator(".CodeMirror").last.evaluate("(box, text) => box.CodeMirror.setValue(text)", json.dumps(config))
    launch("Materialize")
    assert "mine" in set(sql(home, "SELECT recipe FROM scores WHERE year = 2020").recipe)
    # The run's process and its torch workers end with it, or a daily refresh would leave some behind each day.
    (started,) = instance.all_logs(instance.get_runs(limit=1)[0].run_id, dg.DagsterEventType.RUN_START)
    wait_for(lambda: not psutil.pid_exists(started.dagster_event.pid), 60)

    page.goto(f"{url}/assets/site")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="/reports/index.html").first.click()
    expect(opened.value.get_by_role("heading", name="Forecasts")).to_be_visible()
