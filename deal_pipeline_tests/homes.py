"""Made-up homes, and ways to run them."""

import os
import socket
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import dagster as dg
import numpy as np
import pandas as pd

from deal_pipeline import loading
from deal_pipeline.api import sql
from deal_pipeline.orchestration import launch
from deal_pipeline.orchestration.home import Home, years_with_data
from deal_pipeline.orchestration.jobs import Pipeline
from deal_pipeline.orchestration.lineage import REFRESH
from deal_pipeline.orchestration.runs import Requester
from deal_pipeline.orchestration.tags import COMMAND_LINE
from deal_pipeline.schema import TABLES
from deal_pipeline.simulation.files import write_market
from deal_pipeline.simulation.market import Size
from deal_pipeline.studies import STUDIES
from deal_pipeline.training.folds import Fold
from deal_pipeline.warehouse.store import Store

PROGRAM = Path(sys.executable).with_name("deal-pipeline")
TODAY = date(2024, 6, 30)
SMALL = Size(companies=450, deals_a_year=220, years=4)
INDEX_HEADERS = {"name": "Company Name", "note": "Form Type", "occurred_on": "Date Filed"}
ONE_LOGIT = "".join(
    f'[studies.{study}]\ndefault_recipes = false\nrecipes.logit = {{ imputer = "median", model = {{ name = "logit", c = 0.03 }} }}\n'
    for study in STUDIES
)


def settle(home):
    """Makes the user's files look long finished, so that no run waits for them."""
    for path in [*(home / "raw").rglob("*"), *home.glob("pipeline.toml")]:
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
        if "source" in rows:
            filings = rows[rows.source == "filings"].rename(columns=INDEX_HEADERS)[list(INDEX_HEADERS.values())]
            filings.to_csv(home / "raw/events/filings.csv", index=False)
            rows = rows[rows.source == "user"]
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


def upstream(nodes, assets):
    """The assets, and all that they cannot do without."""
    inputs = {each.asset for asset in assets for each in nodes[asset].inputs if not each.is_optional}
    return set(assets) | (upstream(nodes, inputs) if inputs else set())


def build(home, *assets, years=None, as_of=TODAY, instance=None, job=REFRESH):
    """Asks Dagster for some assets and all that they need, and gives the home as that leaves it."""
    pipeline = Pipeline(home, years_with_data(home, as_of).start)
    instance = instance or dg.DagsterInstance.ephemeral()
    requester = Requester(home, as_of, instance, pipeline.nodes, pipeline.job, job, COMMAND_LINE, lambda *_: None)
    wanted = upstream(pipeline.nodes, assets)
    requester.read_files()
    years = range(min(years), max(years) + 1) if years else years_with_data(home, as_of)
    requester.build_other_years(wanted, years)
    requester.request(wanted, years)
    return Home(home, pipeline.nodes, as_of)


def stored_years(home, asset):
    return Store(home).years(f"studies/{asset}")


def examples_in(home, study="completion", **options):
    build(home, f"{study}/examples", **options)
    return loading.all_examples(stored_years(home, f"{study}/examples"))


def folds_in(home, study="completion", **options):
    """By year, the folds that have enough history."""
    build(home, f"{study}/split", **options)
    return stored_years(home, f"{study}/split").read(Fold)


def forecast(home, study="completion", **options):
    build(home, f"{study}/forecasts", **options)
    return stored_years(home, f"{study}/forecasts").frame()


def report(home, *studies, **options):
    """Builds these studies, by default `completion`, and the site. Gives what the command line would say."""
    studies = list(studies or ["completion"])
    ends = [f"{study}/{stage}" for study in studies for stage in ("report", "published")]
    return "\n".join(launch.summary_of(build(home, *ends, "site", **options), studies).lines)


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
