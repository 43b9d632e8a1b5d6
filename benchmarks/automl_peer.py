"""One AutoGluon fit, run by the peer's own Python: TRAIN.parquet TEST.parquet RESULT.json."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

# Five-fold bagging of LightGBM, CatBoost, XGBoost, two forests and a logit, and their ensemble.
MODELS = {name: {} for name in ("GBM", "CAT", "XGB", "RF", "XT", "LR")}

if __name__ == "__main__":
    train, test = (pd.read_parquet(path) for path in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as folder:
        start = sum(os.times()[:4])
        predictor = TabularPredictor("outcome", eval_metric="roc_auc", path=folder, verbosity=0).fit(
            train,
            hyperparameters=MODELS,
            num_bag_folds=5,
            num_cpus=1,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        seconds = sum(os.times()[:4]) - start
        result = {"cpu_seconds": seconds, "scores": predictor.predict_proba(test)[1].tolist()}
    Path(sys.argv[3]).write_text(json.dumps(result))
