"""A feed-forward classifier, with an LSTM branch when it is given a sequence."""

import math
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from deal_pipeline.learning.nets.common import DEVICE, Array, Weights, adam, descend, load, start, tensor, weights_of
from deal_pipeline.learning.nets.losses import loss_of

ACTIVATIONS = {"relu": nn.ReLU, "elu": nn.ELU, "selu": nn.SELU}
STEPS_PER_EPOCH = 16
# An epoch counts as better only if it cuts the error by this share.
MIN_GAIN = 1e-3
# A new LSTM's states barely vary. Unscaled, the other branch overfits and stops training before they count.
LSTM_GAIN = 3


class Classifier(nn.Module):
    def __init__(self, inputs: int, options: dict[str, Any]) -> None:
        super().__init__()
        units = options["lstm_units"]
        activation = ACTIVATIONS[options["activation"]]
        first, *later = options["layers"]
        self.flat = nn.Sequential(nn.Linear(inputs, first), activation())
        self.lstm = nn.LSTM(1, units, batch_first=True) if units else None
        widths = [first + units, *later]
        hidden = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), activation())]
        self.head = nn.Sequential(*hidden, nn.Linear(widths[-1], 1))
        self.partial = options["output"] == "partial-sigmoid"
        self.shift = math.log(options["n"])
        self.majority_sign = 1 if options["majority"] else -1

    def forward(self, flat: Tensor, sequence: Tensor) -> Tensor:
        hidden = self.flat(flat)
        if self.lstm is not None:
            states = self.lstm(sequence[:, :, None])[0]
            hidden = torch.cat([hidden, LSTM_GAIN * (states.mean(dim=1) + states[:, -1])], dim=1)
        x: Tensor = self.head(hidden)[:, 0]
        # 1 / (1 + n e^-x) is the sigmoid of x - log n.
        return self.majority_sign * (x - self.shift) if self.partial else x


def train(flat: Array, sequence: Array, truth: Array, weight: Array, options: dict[str, Any]) -> Weights:
    """The weights of the best epoch. Training stops after `patience` epochs with no gain."""
    start(options["seed"])
    network = Classifier(flat.shape[1], options).to(DEVICE)
    optimiser = adam(network, options["learning_rate"], options["weight_decay"])
    data = [tensor(each) for each in (flat, sequence, truth, weight)]
    name = "squared" if network.partial else options["loss"]

    def loss(rows: Tensor) -> Tensor:
        x, steps, y, w = (each.index_select(0, rows.to(DEVICE)) for each in data)
        return loss_of(name, network(x, steps), y, w, options["alpha"], options["beta"], options["gamma"])

    order = torch.randperm(len(truth))
    held_out = max(1, len(truth) // 10)
    best_error = math.inf
    best_weights = weights_of(network)
    best_epoch = 0
    for epoch in range(options["epochs"]):
        if network.partial:
            order = torch.randperm(len(truth))
        training = order[held_out:]
        for rows in training[torch.randperm(len(training))].chunk(STEPS_PER_EPOCH):
            descend(optimiser, loss(rows))
        with torch.no_grad():
            # A redrawn tenth is too noisy to compare across epochs, so the paper takes the error on all rows.
            error = float(loss(order if network.partial else order[:held_out]))
        if error < best_error * (1 - MIN_GAIN):
            best_error = error
            best_weights = weights_of(network)
            best_epoch = epoch
        elif epoch - best_epoch >= options["patience"]:
            break
    return best_weights


def log_odds(flat: Array, sequence: Array, weights: Weights, options: dict[str, Any]) -> Array:
    """Each row's log-odds under these weights."""
    start()
    network = Classifier(flat.shape[1], options)
    load(network, weights)
    with torch.no_grad():
        values: Array = network(tensor(flat), tensor(sequence)).cpu().numpy()
    return values
