"""The activist grid as a researcher would write it: plain library calls with default settings.

Each imputation and resampling is done once. Run as: ROWS.pickle RESULT.json.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from deal_pipeline.learning.imputers import Gain

IMPUTERS = {
    "mean": SimpleImputer,
    "knn": KNNImputer,
    # Two rounds, as ours has; the default of ten would cost five times as much.
    "mice": lambda: IterativeImputer(LGBMRegressor(verbose=-1), max_iter=2, skip_complete=True),
    # No library has GAIN, so the baseline gets ours.
    "gain": Gain,
}
SAMPLERS = [None, RandomOverSampler(shrinkage=1), SMOTE(), BorderlineSMOTE(), ADASYN()]
BOOSTERS = {
    "xgboost": XGBClassifier,
    "lightgbm": lambda: LGBMClassifier(verbose=-1),
    "catboost": lambda: CatBoostClassifier(verbose=0, allow_writing_files=False, thread_count=1),
}
MODELS = BOOSTERS | {
    "logit": LogisticRegression,
    "random-forest": RandomForestClassifier,
    "network": lambda: MLPClassifier((100, 50)),
}


def imputed(make, sides, periods, groups):
    """Within each category of variables, with the year."""
    parts = []
    for group in groups:
        train, test = (side[group].join(period) for side, period in zip(sides, periods, strict=True))
        imputer = make()
        parts.append(
            [np.asarray(each)[:, : len(group)] for each in (imputer.fit_transform(train), imputer.transform(test))]
        )
    return [np.hstack(side) for side in zip(*parts, strict=True)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    np.random.seed(0)
    train, y, test, truth, groups = pd.read_pickle(sys.argv[1])
    periods = [
        pd.DataFrame({str(year): 1.0 * (side.year == year) for year in train.year.unique()}) for side in (train, test)
    ]
    scaler = StandardScaler().set_output(transform="pandas").fit(train.drop(columns="year"))
    sides = [scaler.transform(side.drop(columns="year")) for side in (train, test)]
    results = []

    def try_models(models, X, labels, unseen):
        results.extend(
            (name, roc_auc_score(truth, make().fit(X, labels).predict_proba(unseen)[:, 1]))
            for name, make in models.items()
        )

    try_models(BOOSTERS, sides[0], y, sides[1])
    for make in IMPUTERS.values():
        X, unseen = imputed(make, sides, periods, groups)
        for sampler in SAMPLERS:
            try_models(MODELS, *(sampler.fit_resample(X, y) if sampler else (X, y)), unseen)
    Path(sys.argv[2]).write_text(json.dumps(results))
