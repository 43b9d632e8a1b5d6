"""An analyst's clicks, in a real browser, against a real webserver and daemon."""

import json
import subprocess

import dagster as dg
import pytest
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline.orchestration.history import open_instance
from deal_pipeline_tests.browser import open_page
from deal_pipeline_tests.homes import ONE_LOGIT, PROGRAM, command, free_port, home_of, made_up_deals, wait_for

expect.set_options(timeout=60_000)
FORECASTS = "/assets/completion/forecasts"


@pytest.fixture
def ui(tmp_path):
    home, port = home_of(tmp_path, f"first_year = 2016\n{ONE_LOGIT}", deals=made_up_deals()), free_port()
    command("run", home, "--years", "2017:2017")
    with subprocess.Popen(
        [PROGRAM, "ui", home, "--port", str(port)], stdout=subprocess.PIPE, text=True
    ) as server:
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
        page.get_by_role("button", name=button).last.click()
        wait_for(lambda: instance.get_runs_count() > before and instance.get_runs(limit=1)[0].is_finished)
        assert instance.get_runs(limit=1)[0].status == dg.DagsterRunStatus.SUCCESS

    def choose(years):
        page.goto(url + FORECASTS)
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("dialog").get_by_role("textbox").first.fill(years)
        page.keyboard.press("Enter")

    def years_forecast():
        return sorted(sql(home, "SELECT DISTINCT year FROM forecasts").year)

    page.goto(f"{url}/runs")
    expect(page.get_by_text("refresh").first).to_be_visible()
    choose("2020")
    launch("Launch")
    assert years_forecast() == [2017, 2020]
    choose("[2018...2019]")
    launch("Launch")
    assert years_forecast() == [2017, 2018, 2019, 2020]

    page.goto(f"{url}/locations/deal_pipeline/jobs/refresh/playground")
    recipe = {"study": "completion", "name": "mine", "model": "lightgbm", "parameters": {"trees": 10}}
    choose("2020")
    page.get_by_role("button", name="Edit config").click()
    config = {"resources": {"home": {"config": {"path": str(home), "recipes": [recipe]}}}}
    page.locator(".CodeMirror").last.evaluate(
        "(box, text) => box.CodeMirror.setValue(text)", json.dumps(config)
    )
    page.get_by_role("button", name="Apply").click()
    launch("Launch")
    assert "mine" in set(sql(home, "SELECT recipe FROM scores WHERE year = 2020").recipe)

    page.goto(f"{url}/assets/site")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="/reports/index.html").first.click()
    expect(opened.value.get_by_role("heading", name="Forecasts")).to_be_visible()
