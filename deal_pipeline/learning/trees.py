"""Boosted trees and a forest. Events are rare and noisy, so the defaults are small, shallow and shrunk."""

from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from deal_pipeline.learning.classifier import BASE, Classifier
from deal_pipeline.learning.frames import Array, TreeEncoder
from deal_pipeline.learning.tree_shap import MAX_DEPTH, tree_shap

BINS = 31
# With fewer rows, LightGBM's own SHAP is done before the look-up tables are built.
ROWS_WORTH_TABLES = 300
Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]


class Booster(Classifier):
    """What the tree libraries share: their parameters, the encoding of categories, and exact SHAP values."""

    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": (0.02, 0.3),
        "depth": [2, 3, 4, 6],
        "l2": (1.0, 100.0),
        "feature_share": (0.15, 1.0),
    }

    def __init__(
        self,
        trees: int = 100,
        learning_rate: float = 0.06,
        depth: Depth = 4,
        l2: float = 20,
        feature_share: float = 0.3,
        seed: int = 0,
    ) -> None:
        self.trees = trees
        self.learning_rate = learning_rate
        self.depth = depth
        self.l2 = l2
        self.feature_share = feature_share
        self.seed = seed

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        self.encoder_ = TreeEncoder(X)
        self.booster_ = self._train(self._inputs(X), y, weight)

    def _inputs(self, X: pd.DataFrame) -> Any:
        return self.encoder_.encode(X)

    def _train(self, inputs: Any, y: Array, weight: Array) -> Any:
        raise NotImplementedError

    def _shap(self, inputs: Any) -> Array:
        """A column a feature, and last the base value: the trees' mean output over their training rows."""
        raise NotImplementedError

    def _shap_values(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self._shap(self._inputs(X)), columns=[*self.encoder_.names, BASE])


class LightGbm(Booster):
    """`random_splits` draws each threshold at random, which smooths the fit."""

    def __init__(
        self,
        trees: int = 100,
        learning_rate: float = 0.06,
        depth: Depth = 4,
        l2: float = 20,
        feature_share: float = 0.3,
        min_leaf_rows: int = 30,
        random_splits: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__(trees, learning_rate, depth, l2, feature_share, seed)
        self.min_leaf_rows = min_leaf_rows
        self.random_splits = random_splits

    def _options(self) -> dict[str, Any]:
        return {
            "learning_rate": self.learning_rate,
            "feature_fraction": self.feature_share,
            "extra_trees": self.random_splits,
        }

    def _train(self, inputs: Array, y: Array, weight: Array) -> Any:
        import lightgbm

        options = self._options() | {
            "objective": "binary",
            "max_depth": self.depth,
            "num_leaves": min(2**self.depth, 64),
            "lambda_l2": self.l2,
            "min_data_in_leaf": self.min_leaf_rows,
            "max_bin": BINS,
            "bin_construct_sample_cnt": 5_000,
            "feature_pre_filter": False,
            "cat_smooth": 50,
            "cat_l2": 50,
            "seed": self.seed,
            "num_threads": 1,
            "force_col_wise": True,
            "deterministic": True,
            "verbose": -1,
        }
        data = lightgbm.Dataset(inputs, y, weight=weight, categorical_feature=self.encoder_.category_places)
        return lightgbm.train(options, data, self.trees)

    def _log_odds(self, X: pd.DataFrame) -> Array:
        return np.asarray(self.booster_.predict(self._inputs(X), raw_score=True, num_threads=1))

    def _shap(self, inputs: Array) -> Array:
        if len(inputs) < ROWS_WORTH_TABLES:
            return np.asarray(self.booster_.predict(inputs, pred_contrib=True, num_threads=1))
        base = self.booster_.predict(inputs[:1], pred_contrib=True, num_threads=1)[0, -1]
        return np.column_stack([tree_shap(self.booster_, inputs), np.full(len(inputs), base)])


class Forest(LightGbm):
    """A random forest of histogram trees: LightGBM's forest mode, which averages log-odds."""

    search_space: ClassVar[dict[str, Any]] = {"depth": [4, 6, 10], "min_leaf_rows": [5, 20, 60]}

    def __init__(
        self, trees: int = 100, depth: Depth = 10, feature_share: float = 0.25, min_leaf_rows: int = 20, seed: int = 0
    ) -> None:
        super().__init__(
            trees,
            learning_rate=1,
            depth=depth,
            l2=3,
            feature_share=feature_share,
            min_leaf_rows=min_leaf_rows,
            seed=seed,
        )

    def _options(self) -> dict[str, Any]:
        return {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.3, "feature_fraction": self.feature_share}

    def _log_odds(self, X: pd.DataFrame) -> Array:
        return np.asarray(super()._log_odds(X) / self.booster_.num_trees())

    def _shap(self, inputs: Array) -> Array:
        return np.asarray(super()._shap(inputs) / self.booster_.num_trees())


class XgBoost(Booster):
    def _inputs(self, X: pd.DataFrame) -> Any:
        import xgboost

        types = ["q"] * len(self.encoder_.numeric) + ["c"] * len(self.encoder_.levels)
        return xgboost.DMatrix(self.encoder_.encode(X), feature_types=types, enable_categorical=True, nthread=1)

    def _train(self, inputs: Any, y: Array, weight: Array) -> Any:
        import xgboost

        inputs.set_info(label=y, weight=weight)
        options = {
            "objective": "binary:logistic",
            "eta": self.learning_rate,
            "max_depth": self.depth,
            "lambda": self.l2,
            "colsample_bytree": self.feature_share,
            "max_bin": BINS,
            "seed": self.seed,
            "nthread": 1,
        }
        return xgboost.train(options, inputs, self.trees)

    def _log_odds(self, X: pd.DataFrame) -> Array:
        return np.asarray(self.booster_.predict(self._inputs(X), output_margin=True), dtype=float)

    def _shap(self, inputs: Any) -> Array:
        return np.asarray(self.booster_.predict(inputs, pred_contribs=True), dtype=float)


class CatBoost(Booster):
    def _inputs(self, X: pd.DataFrame) -> pd.DataFrame:
        frame = pd.DataFrame(self.encoder_.encode(X))
        for place in self.encoder_.category_places:
            frame[place] = frame[place].fillna(-1).astype(int)
        return frame

    def _train(self, inputs: Any, y: Array, weight: Array) -> Any:
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(
            iterations=self.trees,
            learning_rate=self.learning_rate,
            depth=self.depth,
            l2_leaf_reg=self.l2,
            rsm=self.feature_share,
            border_count=BINS,
            one_hot_max_size=255,
            leaf_estimation_iterations=1,
            bootstrap_type="No",
            boost_from_average=True,
            random_seed=self.seed,
            thread_count=1,
            allow_writing_files=False,
        )
        return model.fit(inputs, y, sample_weight=weight, cat_features=self.encoder_.category_places, silent=True)

    def _log_odds(self, X: pd.DataFrame) -> Array:
        return np.asarray(self.booster_.predict(self._inputs(X), prediction_type="RawFormulaVal", thread_count=1))

    def _shap(self, inputs: Any) -> Array:
        from catboost import Pool

        pool = Pool(inputs, cat_features=self.encoder_.category_places)
        return np.asarray(self.booster_.get_feature_importance(pool, type="ShapValues", thread_count=1))
