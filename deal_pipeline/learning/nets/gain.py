"""GAIN: a generator fills the gaps, and a discriminator tries to tell which cells it made."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from deal_pipeline.learning.nets.common import DEVICE, Adam, Array, Weights, load, start, tensor, weights_of

BATCH_ROWS = 128
HIDDEN = 64
# Observed cells hidden from the generator. Without them, copying its input is all it learns to do.
HIDDEN_SHARE = 0.2


def _network(columns: int) -> nn.Module:
    layers = nn.Linear(2 * columns, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(HIDDEN, columns)).to(DEVICE)


def _observed(block: Array) -> tuple[Tensor, Tensor]:
    values = tensor(block)
    return values.nan_to_num(), (~values.isnan()).float()


def train(block: Array, steps: int, hint_rate: float, alpha: float, seed: int) -> Weights:
    start(seed)
    values, observed = _observed(block)
    generator, discriminator = _network(block.shape[1]), _network(block.shape[1])
    improve_generator, improve_discriminator = Adam(generator, 0.003), Adam(discriminator, 0.003)
    for _ in range(steps):
        rows = torch.randint(len(values), (BATCH_ROWS,))
        x, known = values[rows], observed[rows]
        shown = known * (torch.rand_like(x) > HIDDEN_SHARE)
        made = generator(torch.cat([shown * x + (1 - shown) * 0.01 * torch.randn_like(x), shown], dim=1))
        hint = torch.where(torch.rand_like(x) < hint_rate, shown, 0.5)
        verdict = discriminator(torch.cat([shown * x + (1 - shown) * made, hint], dim=1))
        caught = ((1 - shown) * softplus(-verdict)).mean()
        improve_generator.descend(caught + alpha * (known * (made - x) ** 2).mean(), keep_graph=True)
        improve_discriminator.descend(binary_cross_entropy_with_logits(verdict, shown))
    return weights_of(generator)


def generate(block: Array, weights: Weights) -> Array:
    start()
    generator = _network(block.shape[1])
    load(generator, weights)
    with torch.no_grad():
        made: Array = generator(torch.cat(_observed(block), dim=1)).cpu().numpy()
    return made
