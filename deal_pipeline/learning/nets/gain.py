"""GAIN: a generator fills the missing values, and a discriminator tries to tell which cells it made."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from deal_pipeline.learning.nets.common import DEVICE, Array, Weights, adam, descend, load, start, tensor, weights_of

BATCH_ROWS = 128
HIDDEN = 64
LEARNING_RATE = 0.003
# Observed cells hidden from the generator. Without them, copying its input is all it learns to do.
HIDDEN_SHARE = 0.2


def _network(columns: int) -> nn.Module:
    layers = nn.Linear(2 * columns, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(HIDDEN, columns)).to(DEVICE)


def _observed(block: Array) -> tuple[Tensor, Tensor]:
    """The block with 0 for a missing value, and a mask with 1 for each observed one."""
    values = tensor(block)
    return values.nan_to_num(), (~values.isnan()).float()


def train(block: Array, steps: int, hint_rate: float, alpha: float, seed: int) -> Weights:
    """The generator's weights."""
    start(seed)
    values, observed = _observed(block)
    generator = _network(block.shape[1])
    discriminator = _network(block.shape[1])
    generator_optimiser = adam(generator, LEARNING_RATE)
    discriminator_optimiser = adam(discriminator, LEARNING_RATE)
    for _ in range(steps):
        rows = torch.randint(len(values), (BATCH_ROWS,))
        x = values[rows]
        known = observed[rows]
        shown = known * (torch.rand_like(x) > HIDDEN_SHARE)
        made = generator(torch.cat([shown * x + (1 - shown) * 0.01 * torch.randn_like(x), shown], dim=1))
        hint = torch.where(torch.rand_like(x) < hint_rate, shown, 0.5)
        verdict = discriminator(torch.cat([shown * x + (1 - shown) * made, hint], dim=1))
        adversarial_loss = ((1 - shown) * softplus(-verdict)).mean()
        reconstruction_loss = (known * (made - x) ** 2).mean()
        descend(generator_optimiser, adversarial_loss + alpha * reconstruction_loss, keep_graph=True)
        descend(discriminator_optimiser, binary_cross_entropy_with_logits(verdict, shown))
    return weights_of(generator)


def generate(block: Array, weights: Weights) -> Array:
    """The generator's estimate of every cell."""
    start()
    generator = _network(block.shape[1])
    load(generator, weights)
    with torch.no_grad():
        made: Array = generator(torch.cat(_observed(block), dim=1)).cpu().numpy()
    return made
