"""The feed-forward network, as a scikit-learn style model."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from deal_pipeline.learning.classifier import Classifier
from deal_pipeline.learning.frames import Array, Encoder, Kinds, pooled_sequence
from deal_pipeline.learning.workers import in_torch_worker


class Network(Classifier):
    """The focal loss weighs events by `alpha` and other rows by 1 - `alpha`, and `gamma` discounts the easy ones.

    Tversky's loss weighs false alarms by `alpha` and misses by `beta`.
    The partial sigmoid, 1 / (1 + n e^-x) for the common class, always trains on squared error.
    With `lstm_units`, the sequence columns go through an LSTM that is trained with the rest.
    """

    search_space: ClassVar[dict[str, Any]] = {
        "layers": [(8,), (32,), (64,), (256,), (32, 16), (128, 8), (64, 64)],
        "activation": ["relu", "elu", "selu"],
        "loss": ["cross-entropy", "focal", "f1", "tversky"],
    }

    def __init__(
        self,
        layers: Sequence[int] = (64,),
        activation: Literal["relu", "elu", "selu"] = "relu",
        loss: Literal["cross-entropy", "focal", "f1", "tversky", "squared"] = "cross-entropy",
        output: Literal["sigmoid", "partial-sigmoid"] = "sigmoid",
        n: float = 1,
        alpha: Annotated[float, Field(le=1)] = 0.3,
        beta: float = 0.7,
        gamma: float = 2,
        lstm_units: int = 0,
        step: int = 5,
        learning_rate: float = 0.005,
        weight_decay: float = 0.3,
        epochs: int = 30,
        patience: int = 4,
        seed: int = 0,
    ) -> None:
        self.layers = layers
        self.activation = activation
        self.loss = loss
        self.output = output
        self.n = n
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.lstm_units = lstm_units
        self.step = step
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.epochs = epochs
        self.patience = patience
        self.seed = seed

    def _fit(self, X: pd.DataFrame, y: Array, weight: Array) -> None:
        self.sequence_ = Kinds.of(X).sequence if self.lstm_units else []
        self.encoder_ = Encoder(X.drop(columns=self.sequence_))
        self.spread_ = float(self._pooled(X).std() or 1) if self.sequence_ else 1.0
        self.options_ = self.get_params() | {
            "majority": int(y.mean() > 0.5),
            "lstm_units": self.lstm_units if self.sequence_ else 0,
        }
        self.weights_ = in_torch_worker("classifier.train", *self._inputs(X), y, weight, self.options_)

    def _pooled(self, X: pd.DataFrame) -> Array:
        return pooled_sequence(X, self.sequence_, self.step) if self.sequence_ else np.zeros((len(X), 0))

    def _inputs(self, X: pd.DataFrame) -> tuple[Array, Array]:
        return self.encoder_.encode(X), self._pooled(X) / self.spread_

    def _log_odds(self, X: pd.DataFrame) -> Array:
        log_odds = in_torch_worker("classifier.log_odds", *self._inputs(X), self.weights_, self.options_)
        return np.asarray(log_odds, dtype=float)
