"""Real processes that are killed, starved or raced. The next run must reach the same forecasts by itself."""

import os
import resource
import shutil
import subprocess
import sys
import threading
import time

import dagster as dg
import pandas as pd
import pytest

from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.warehouse.files import data_files, file_digest
from deal_pipeline_tests.homes import (
    ONE_LOGIT,
    PROGRAM,
    command,
    forecast,
    free_port,
    home_of,
    made_up_deals,
    stored_forecasts,
    wait_for,
)

pytestmark = pytest.mark.xdist_group("faults")
ONE_STUDY = ["--study", "completion"]
DEALS = made_up_deals(years=range(2018, 2021))


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    forecast(home := home_of(tmp_path_factory.mktemp("calm"), deals=DEALS))
    return stored_forecasts(home)


@pytest.fixture
def home(tmp_path):
    return home_of(tmp_path, deals=DEALS)


def start(*arguments):
    return subprocess.Popen([PROGRAM, *arguments, *ONE_STUDY], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def irreplaceable(home):
    return {path: file_digest(path) for folder in ("raw", "published") for path in data_files(home / folder)}


def assert_no_half_file(home):
    for path in data_files(home):
        if path.suffix == ".parquet":
            pd.read_parquet(path)
        assert path.suffix != ".html" or path.read_text().endswith("</html>")


def assert_recovers(home, expected):
    kept = irreplaceable(home)
    command("run", home, *ONE_STUDY)
    pd.testing.assert_frame_equal(stored_forecasts(home), expected)
    assert kept.items() <= irreplaceable(home).items() and (home / "reports/index.html").exists()
    assert len(pd.read_parquet(home / "published").query("study == 'completion'")) == len(expected)


@pytest.mark.slow
def test_kills_at_several_points(home, expected):
    for sign in (
        "dagster/history/runs/*-*.db",
        "warehouse/valid_deals/*.parquet",
        "warehouse/studies/completion/models/*",
        "published/*",
    ):
        with start("run", home) as process:
            wait_for(lambda sign=sign: any(home.glob(sign)))
            process.kill()
        assert_no_half_file(home)
    assert_recovers(home, expected)
    with open_instance(home) as instance:
        assert {run.status for run in instance.get_runs()} == {dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE}


@pytest.mark.slow
def test_a_full_disk_a_truncated_file_and_a_deleted_warehouse(home, expected):
    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    assert "Error" in command("run", home, succeeds=False, preexec_fn=with_little_room).stderr
    assert_no_half_file(home)
    assert_recovers(home, expected)
    for path in (
        home / "warehouse/studies/completion/forecasts/2020.parquet",
        home / "warehouse/valid_deals/2019.parquet",
    ):
        path.write_bytes(path.read_bytes()[:500])
    assert_recovers(home, expected)
    shutil.rmtree(home / "warehouse")
    assert_recovers(home, expected)


@pytest.mark.slow
def test_two_runs_at_once_and_a_reader(home, expected):
    with start("run", home) as first, start("run", home) as second:
        while first.poll() is None or second.poll() is None:
            assert len(stored_forecasts(home)) % 150 == 0
            time.sleep(0.3)
    assert (first.returncode, second.returncode) == (0, 0)
    assert_recovers(home, expected)


def test_a_file_that_is_still_being_copied_is_not_read(home, expected):
    path = home / "raw/deals/deals.csv"
    lines = path.read_text().splitlines(keepends=True)

    def copy_slowly():
        with path.open("a") as file:
            for first in range(50, len(lines), 50):
                time.sleep(0.4)
                file.writelines(lines[first : first + 50])
                file.flush()

    path.write_text("".join(lines[:50]))
    threading.Thread(target=copy_slowly).start()
    assert len(forecast(home)) == len(expected)


@pytest.mark.slow
def test_two_dask_workers_give_the_local_forecasts_even_when_one_is_killed(tmp_path):
    from distributed import Client

    recipes = ONE_LOGIT.replace(
        "[studies.rumour]",
        'recipes.trees.model = { name = "lightgbm", trees = 1500 }\nrecipes.net = { model = "network", blend = false }\n[studies.rumour]',
    )
    local = forecast(home_of(tmp_path / "local", recipes, deals=made_up_deals()))
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address, loopback = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"],
    )
    parts = [["scheduler", "--port", str(port)], *[["worker", address, "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [subprocess.Popen([*dask, *part, *loopback], stderr=subprocess.DEVNULL) for part in parts]
    try:
        with Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            pids = client.run(os.getpid)
            home = home_of(
                tmp_path / "cluster", f'operations.dask_scheduler = "{address}"\n{recipes}', deals=made_up_deals()
            )
            with start("run", home) as run:
                wait_for(lambda: any(home.glob("warehouse/studies/completion/resampled/2020.json")))
                busy = wait_for(lambda: [worker for worker, tasks in client.processing().items() if tasks])[0]
                next(each for each in processes if each.pid == pids[busy]).kill()
            assert run.returncode == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert stored_forecasts(home).set_index("id").probability.to_dict() == pytest.approx(
        local.set_index("id").probability.to_dict(), abs=1e-9
    )


@pytest.mark.skipif(
    "TEST_POSTGRES_URL" not in os.environ, reason="TEST_POSTGRES_URL names no server; .ci/run starts one"
)
@pytest.mark.slow
def test_the_history_can_live_in_postgresql(home, expected):
    import psycopg2

    url = os.environ["TEST_POSTGRES_URL"]
    home_of(home, f'operations.postgres_url = "{url}"\n{ONE_LOGIT}')
    assert_recovers(home, expected)
    with psycopg2.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT DISTINCT status FROM runs JOIN run_tags USING (run_id) WHERE value = %s", [str(home)])
        assert cursor.fetchall() == [("SUCCESS",)]
    assert not list(home.glob("dagster/**/*.db")) and url not in (home / "dagster/dagster.yaml").read_text()
