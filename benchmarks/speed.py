"""Our time and memory beside a baseline's, on the same rows and cores."""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import PROGRAM, ROOT, WORK, activism_examples, automl, fresh_copy, grid_plan, print_table, stored
from sklearn.impute import KNNImputer
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from deal_pipeline.api import sql
from deal_pipeline.features.percentiles import PAPER_FEATURES
from deal_pipeline.learning.frames import Scaler
from deal_pipeline.learning.neighbours import fill_from_neighbours
from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.simulation.files import write_market
from deal_pipeline.simulation.market import SIZES
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.folds import Fold, split
from deal_pipeline.warehouse.store import Store

GRID_YEAR = 2021
BACKFILL = """mutation { launchPartitionBackfill(backfillParams: {
    allPartitions: true,
    selector: {
        partitionSetName: "refresh_partition_set",
        repositorySelector: {repositoryLocationName: "deal_pipeline", repositoryName: "__repository__"}
    }
}) { ... on LaunchBackfillSuccess { backfillId } } }"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    gigabytes: float

    def row(self, work: str, **more: str) -> dict:
        return {
            "work": work,
            "wall s": f"{self.wall:.{2 if self.wall < 10 else 0}f}",
            "CPU s": f"{self.cpu:.{2 if self.cpu < 10 else 0}f}",
            "peak GB": f"{self.gigabytes:.2f}",
            **more,
        }


def timed(*command: object, **environment: str) -> Cost:
    """A process with all that it starts."""
    start, cpu, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    ) as process:
        while True:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.05):
                    sys.exit(f"failed: {command}")
                return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - cpu, peak / 1e9)


def grid(home: Path) -> None:
    home = fresh_copy(home, "grid")
    from_raw = timed(PROGRAM, "experiment", home, "activist-grid", "--years", GRID_YEAR)
    shutil.rmtree(home / "warehouse/experiments")
    from_tables = timed(PROGRAM, "experiment", home, "activist-grid", "--years", GRID_YEAR)
    plan = grid_plan()
    examples = Store(home).stored("experiments/activist-grid/examples").read(Examples)
    fold = split(plan, examples, GRID_YEAR)
    tested = examples.rows.query("year == @GRID_YEAR").dropna(subset="outcome")
    groups = [
        [name for name in group if name in fold.columns]
        for group in plan.resolved_recipes["knn / none / logit"].imputer["groups"]
    ]
    pd.to_pickle(
        (
            fold.labelled_features,
            fold.labelled.outcome.astype(int),
            examples.features_of(tested, fold.columns).assign(year=GRID_YEAR),
            tested.outcome,
            groups,
        ),
        home / "rows.pickle",
    )
    # One thread, as idle OpenMP threads spin and would add to the baseline's CPU time.
    theirs = timed(
        sys.executable,
        ROOT / "benchmarks/notebook_grid.py",
        home / "rows.pickle",
        home / "result.json",
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
    )
    print_table(
        [
            from_raw.row("activist-grid from raw files, with its page", ratio=f"{theirs.cpu / from_raw.cpu:.1f}x"),
            from_tables.row("the same, with the tables built", ratio=f"{theirs.cpu / from_tables.cpu:.1f}x"),
            theirs.row("plain library calls, from ready rows"),
        ]
    )
    results = sql(
        home, "SELECT split_part(recipe, ' / ', 3) AS model, avg(roc_auc) AS ours FROM experiment_results GROUP BY 1"
    )
    baseline = (
        pd.DataFrame(json.loads((home / "result.json").read_text()), columns=["model", "baseline"])
        .groupby("model")
        .mean()
    )
    print_table(results.join(baseline, on="model").sort_values("model").round(3).to_dict("records"))


def knn(home: Path) -> None:
    values = activism_examples(home, "knn").features[:17_000][PAPER_FEATURES].dropna(axis=1, how="all").to_numpy()
    values, results = Scaler(values).scale(values), []
    with threadpool_limits(1):
        for impute in (lambda: fill_from_neighbours(values, values, 5), lambda: KNNImputer().fit_transform(values)):
            start = time.process_time()
            results.append((impute(), time.process_time() - start))
    (ours, our_seconds), (theirs, their_seconds) = results
    same = (np.abs(ours - theirs) < 1e-4)[np.isnan(values)].mean()
    print_table(
        [
            {
                "rows x columns": values.shape,
                "our CPU s": f"{our_seconds:.2f}",
                "KNNImputer": f"{their_seconds:.1f}",
                "ratio": f"{their_seconds / our_seconds:.1f}x",
                "same values": f"{same:.2%}",
            }
        ]
    )


def study(home: Path) -> None:
    home = fresh_copy(home, "study")
    ours = timed(PROGRAM, "run", home, "--study", "activism")
    folds = stored(home, "activism/split")
    forecasts = stored(home, "activism/forecasts")
    peer = [(automl(folds[year].read(Fold)), forecasts[year].frame()) for year in range(2019, 2022)]
    seconds = sum(result["cpu_seconds"] for result, _ in peer)
    our_auc = np.mean([roc_auc_score(rows.outcome, rows.probability) for _, rows in peer])
    their_auc = np.mean([roc_auc_score(rows.outcome, result["scores"]) for result, rows in peer])
    print_table(
        [
            ours.row(
                "activism from raw files: 6 folds and the report",
                **{"ROC AUC": f"{our_auc:.3f}", "ratio": f"{seconds / ours.cpu:.1f}x"},
            ),
            {
                "work": "AutoGluon's fits alone: 3 of those folds",
                "CPU s": f"{seconds:.0f}",
                "ROC AUC": f"{their_auc:.3f}",
            },
        ]
    )


def commands(home: Path) -> None:
    home = fresh_copy(home, "commands")
    full, again = (timed(PROGRAM, "run", home) for _ in range(2))
    rows = [full.row("run"), again.row(f"run with nothing new ({again.wall / full.wall:.1%} of a full run)")]
    (one := home / "one.csv").write_text(
        "target_name,bidder_name,status,announced_on,value_musd\nAlpha,Beta,pending,2022-12-20,500\n"
    )
    small = {
        "--help": [],
        "sql": [home, "SELECT count(*) FROM forecasts"],
        "inspect": [one, "--table", "deals"],
        "score": [home, one],
    }
    rows += [
        min((timed(PROGRAM, name, *rest) for _ in range(3)), key=lambda cost: cost.wall).row(name)
        for name, rest in small.items()
    ]
    first_pending = sql(home, "SELECT deal_id FROM deal_sheet LIMIT 1").deal_id[0]
    rows.append(timed(PROGRAM, "what-if", home, first_pending, "--event", "clearance").row("what-if"))
    # The first tick fills in this year's partitions.
    ticks = [timed(sys.executable, ROOT / "benchmarks/scheduled_refresh.py", home) for _ in range(2)]
    rows.append(ticks[-1].row("a scheduled refresh with nothing new"))
    add_a_day(home, one.read_text())
    daily = timed(PROGRAM, "run", home)
    print_table([*rows, daily.row(f"run with a day's rows ({daily.cpu / full.cpu:.0%} of a full run's CPU time)")])


def add_a_day(home: Path, new_deal: str) -> None:
    """Adds files of one more day's closes, 500 headlines and a deal."""
    last = sql(home, "SELECT ticker, name, close_usd FROM prices WHERE traded_on = (SELECT max(traded_on) FROM prices)")
    last.assign(traded_on="2022-12-31").to_csv(home / "raw/prices/day.csv", index=False)
    news = last[["name"]].head(500).assign(published_at="2022-12-30 09:00", headline=last.name + " profit rises")
    news.to_csv(home / "raw/news/day.csv", index=False)
    (home / "raw/deals/day.csv").write_text(new_deal)


def experiments(home: Path) -> None:
    home = fresh_copy(home, "experiments")
    print_table([timed(PROGRAM, "experiment", home, name).row(name) for name in ("deal-networks", "partial-sigmoid")])


def backfill(home: Path) -> None:
    """From the request that the UI's button sends until the last run ends: a new home, then one with nothing new."""
    home, rows = fresh_copy(home, "backfill"), []
    # Files that have only just come keep the sensor from starting a refresh of its own first.
    for path in (home / "raw").rglob("*"):
        path.touch()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/graphql",
        json.dumps({"query": BACKFILL}).encode(),
        {"Content-Type": "application/json"},
    )
    with subprocess.Popen([PROGRAM, "ui", home, "--port", str(port)], stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            with open_instance(home) as instance:
                for work in ("UI backfill of every year", "the same with nothing new"):
                    start = time.perf_counter()
                    started = json.load(urllib.request.urlopen(request))["data"]["launchPartitionBackfill"]
                    while (status := instance.get_backfill(started["backfillId"]).status.value) == "REQUESTED":
                        time.sleep(0.5)
                    rows.append({"work": work, "wall s": f"{time.perf_counter() - start:.0f}", "status": status})
        finally:
            server.terminate()
    print_table(rows)


def scale(home: Path) -> None:
    costs = {}
    for size in ("papers", "ten-times"):
        shutil.rmtree(WORK / "scale", ignore_errors=True)
        write_market(WORK / "scale", SIZES[size], date.today())
        costs[size] = timed(PROGRAM, "run", WORK / "scale")
    print_table(
        [
            cost.row(f"run on the simulated size {size}", ratio=f"{cost.cpu / costs['papers'].cpu:.1f}x")
            for size, cost in costs.items()
        ]
    )


PARTS = {part.__name__: part for part in (grid, knn, study, commands, experiments, backfill, scale)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="the US market's home; it is copied, not changed")
    parser.add_argument("--only", choices=PARTS, action="append", help="one part; may be repeated")
    options = parser.parse_args()
    for name in options.only or PARTS:
        PARTS[name](options.home)
