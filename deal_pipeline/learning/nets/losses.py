"""Losses on the log-odds of the rare class."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def loss_of(
    name: str, log_odds: Tensor, truth: Tensor, weight: Tensor, alpha: float, beta: float, gamma: float
) -> Tensor:
    """The named loss over a batch of weighted rows."""
    if name in ("f1", "tversky"):
        chance = torch.sigmoid(log_odds)
        hits = (weight * chance * truth).sum()
        false_alarms = (weight * chance).sum() - hits
        misses = (weight * truth).sum() - hits
        # F1 is Tversky's index with both errors at a half.
        if name == "f1":
            alpha = beta = 0.5
        return 1 - hits / (hits + alpha * false_alarms + beta * misses + 1e-7)
    if name == "squared":
        errors = (torch.sigmoid(log_odds) - truth) ** 2
    else:
        errors = binary_cross_entropy_with_logits(log_odds, truth, reduction="none")
        if name == "focal":
            class_weight = alpha * truth + (1 - alpha) * (1 - truth)
            errors = class_weight * (1 - torch.exp(-errors)).clamp(min=1e-12) ** gamma * errors
    return (weight * errors).sum() / weight.sum()
