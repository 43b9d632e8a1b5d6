"""What the benchmarks share: a scratch copy of a home, and the AutoML peer."""

import json
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import pandas as pd

from deal_pipeline.settings import load_settings
from deal_pipeline.stages.build import Build
from deal_pipeline.stages.folds import Fold
from deal_pipeline.warehouse.files import digest

ROOT = Path(__file__).parents[1]
WORK = ROOT / "benchmarks" / ".work"
PEER = ROOT / ".venv-automl"
PEER_PACKAGES = ["autogluon.tabular[lightgbm,catboost]==1.6.3", "xgboost-cpu", "pyarrow"]


def fresh_copy(home: Path, name: str) -> Path:
    copy = WORK / name
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(home / "raw", copy / "raw")
    return copy


def build_of(home: Path) -> Build:
    return Build(home, load_settings(home), date.today())


def automl(fold: Fold) -> dict:
    """AutoGluon's scores and CPU seconds on a fold, given our own features. Kept, as a fit takes minutes."""
    labelled = fold.labelled
    columns = [name for name in fold.facts["columns"] if "@" not in name]
    sides = {
        "train": fold.features(labelled)[columns].assign(outcome=labelled.outcome.astype(int)),
        "test": fold.features(fold.test)[columns],
    }
    result = WORK / f"automl-{digest([pd.util.hash_pandas_object(rows).tolist() for rows in sides.values()])}.json"
    if not result.exists():
        if not PEER.exists():
            subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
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
