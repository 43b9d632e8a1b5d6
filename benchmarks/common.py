"""What the benchmarks share: a scratch copy of a home, and the AutoML peer."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.experiments.comparing import experiment_plan
from deal_pipeline.loading import all_examples
from deal_pipeline.settings import Settings
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.plan import Plan
from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.store import Store, Years

PROGRAM = Path(sys.executable).with_name("deal-pipeline")
ROOT = Path(__file__).parents[1]
WORK = ROOT / "benchmarks" / ".work"
PEER = ROOT / ".venv-automl"
# AutoGluon has no release for Python 3.14.
PEER_PYTHON = "python3.13"
PEER_PACKAGES = ["autogluon.tabular[lightgbm,catboost]==1.6.3", "xgboost-cpu", "pyarrow"]


def fresh_copy(home: Path, name: str) -> Path:
    copy = WORK / name
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(home / "raw", copy / "raw")
    return copy


def after_run(home: Path, *studies: str) -> Path:
    options = [word for study in studies for word in ("--study", study)]
    subprocess.run([PROGRAM, "run", home, *options], check=True, stdout=sys.stderr)
    return home


def stored(home: Path, asset: str) -> Years:
    return Store(home).years(f"studies/{asset}")


def grid_plan() -> Plan:
    experiment = EXPERIMENTS["activist-grid"]
    return experiment_plan(Settings(), experiment, experiment.design(1, False))


def activism_examples(home: Path, name: str) -> Examples:
    """From a run on a scratch copy of the home."""
    return all_examples(stored(after_run(fresh_copy(home, name), "activism"), "activism/examples"))


def automl(fold: Fold) -> dict:
    """AutoGluon's scores and CPU seconds on a fold, given our own features. Kept, as a fit takes minutes."""
    labelled = fold.labelled
    columns = [name for name in fold.columns if "@" not in name]
    sides = {
        "train": fold.labelled_features[columns].assign(outcome=labelled.outcome.astype(int)),
        "test": fold.features[columns],
    }
    result = WORK / f"automl-{digest([pd.util.hash_pandas_object(rows).tolist() for rows in sides.values()])}.json"
    if not result.exists():
        WORK.mkdir(exist_ok=True)
        if not PEER.exists():
            subprocess.run([PEER_PYTHON, "-m", "venv", PEER], check=True)
            subprocess.run([PEER / "bin/pip", "install", "--quiet", *PEER_PACKAGES], check=True)
        paths = [result.with_suffix(f".{side}.parquet") for side in sides]
        for path, rows in zip(paths, sides.values(), strict=True):
            rows.astype(dict.fromkeys(rows.select_dtypes("str"), object)).to_parquet(path)
        subprocess.run([PEER / "bin/python", ROOT / "benchmarks/automl_peer.py", *paths, result], check=True)
    return json.loads(result.read_text())


def print_table(rows: list[dict]) -> None:
    """As Markdown."""
    table = pd.DataFrame(rows).fillna("").astype(str)
    for cells in (list(table), ["---"] * table.shape[1], *table.to_numpy()):
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
