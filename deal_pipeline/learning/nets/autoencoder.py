"""An LSTM that squeezes a sequence into a few numbers, and one that rebuilds it from them."""

import torch
from torch import Tensor, nn

from deal_pipeline.learning.nets.common import DEVICE, Array, Weights, adam, descend, load, start, tensor, weights_of

BATCH_ROWS = 128
LEARNING_RATE = 0.02


class Autoencoder(nn.Module):
    def __init__(self, units: int) -> None:
        super().__init__()
        self.encoder = nn.LSTM(1, units, batch_first=True)
        self.decoder = nn.LSTM(units, 2 * units, batch_first=True)
        self.output = nn.Linear(2 * units, 1)

    def embed(self, sequence: Tensor) -> Tensor:
        last: Tensor = self.encoder(sequence[:, :, None])[0][:, -1]
        return last

    def forward(self, sequence: Tensor) -> Tensor:
        repeated = self.embed(sequence)[:, None].expand(-1, sequence.shape[1], -1)
        # Rebuilding backwards starts with the steps that the encoder saw last.
        rebuilt: Tensor = self.output(self.decoder(repeated)[0])[:, :, 0].flip(1)
        return rebuilt


def train(sequences: Array, units: int, steps: int, seed: int) -> Weights:
    """The weights of an autoencoder that is trained on squared error."""
    start(seed)
    network = Autoencoder(units).to(DEVICE)
    data = tensor(sequences)
    optimiser = adam(network, LEARNING_RATE)
    for _ in range(steps):
        batch = data[torch.randint(len(data), (BATCH_ROWS,))]
        descend(optimiser, ((network(batch) - batch) ** 2).mean())
    return weights_of(network)


def embed(sequences: Array, units: int, weights: Weights) -> Array:
    """Each sequence as `units` numbers."""
    start()
    network = Autoencoder(units)
    load(network, weights)
    with torch.no_grad():
        return network.embed(tensor(sequences)).cpu().numpy()
