"""Made-up homes, and ways to run them."""

import os
import socket
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from deal_pipeline.api import sql
from deal_pipeline.schema import TABLES
from deal_pipeline.settings import load_settings
from deal_pipeline.simulation.files import write_market
from deal_pipeline.simulation.market import Size
from deal_pipeline.stages import findings, publishing, reporting
from deal_pipeline.stages.build import Build
from deal_pipeline.stages.forecasting import EXPLANATIONS, FORECASTS
from deal_pipeline.stages.plan import plan_of
from deal_pipeline.studies import STUDIES

PROGRAM = Path(sys.executable).with_name("deal-pipeline")
TODAY = date(2024, 6, 30)
SMALL = Size(companies=450, deals_a_year=220, years=4)
ONE_LOGIT = "".join(
    f'[studies.{study}]\ndefault_recipes = false\nrecipes.logit = {{ imputer = "median", model = {{ name = "logit", c = 0.03 }} }}\n'
    for study in STUDIES
)


def settle(home):
    """Makes the raw files look long finished, so that no run waits for them."""
    for path in (home / "raw").rglob("*"):
        os.utime(path, (time.time() - 600,) * 2)
    return home


def simulated_home(home, size=SMALL, settings="", **options):
    write_market(home, size, TODAY, **options)
    (home / "pipeline.toml").write_text(settings)
    return settle(home)


def home_of(home, settings=ONE_LOGIT, **tables):
    home.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        (home / "raw" / name).mkdir(parents=True, exist_ok=True)
        rows.to_csv(home / "raw" / name / f"{name}.csv", index=False)
    (home / "pipeline.toml").write_text(settings)
    return settle(home)


def made_up_deals(a_year=150, years=range(2016, 2021), seed=0):
    """Hostile bids fail far more often."""
    random, count = np.random.default_rng(seed), a_year * len(years)
    announced = pd.to_datetime(np.repeat(years, a_year).astype(str)) + pd.to_timedelta(
        random.integers(0, 365, count), "D"
    )
    hostile = random.random(count) < 0.25
    return pd.DataFrame(
        {
            "deal_id": [f"D{number}" for number in range(count)],
            "target_name": [f"Target {number}" for number in range(count)],
            "bidder_name": [f"Bidder {number % 97}" for number in range(count)],
            "status": np.where(random.random(count) < np.where(hostile, 0.55, 0.1), "failed", "completed"),
            "announced_on": announced,
            "resolved_on": announced + pd.to_timedelta(random.integers(10, 200, count), "D"),
            "value_musd": random.lognormal(5, 1, count).round(1),
            "is_hostile": hostile.astype(int),
        }
    )


def typed(table, rows):
    return pd.DataFrame(rows).reindex(columns=TABLES[table].names).astype(TABLES[table].dtypes)


def plan_in(home, name="completion", as_of=TODAY):
    return plan_of(Build(home, load_settings(home), as_of), name)


def forecast(home, study="completion", years=None, as_of=TODAY):
    """Builds a study's forecasts without Dagster, and returns them."""
    plan = plan_in(home, study, as_of)
    FORECASTS.ensure(plan, years or plan.years)
    return findings.forecast_rows(plan)


def build_all(home, as_of=TODAY):
    build = Build(home, load_settings(home), as_of)
    for plan in (plan_of(build, name) for name in STUDIES):
        if not plan.skipped():
            EXPLANATIONS.ensure(plan, plan.years)
            publishing.published(plan)
            reporting.study_report(plan)
    reporting.site(build)
    return build


def stored_forecasts(home):
    return sql(home, "SELECT study, year, id, probability, outcome FROM forecasts ORDER BY ALL")


def command(*arguments, succeeds=True, **options):
    result = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, **options)
    assert (result.returncode == 0) == succeeds, result.stderr
    assert "Traceback" not in result.stderr
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
