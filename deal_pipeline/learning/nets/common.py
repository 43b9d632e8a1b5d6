"""Device, optimiser and weights, as every network here uses them."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim import AdamW

Array = NDArray[Any]
Weights = dict[str, Array]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def start(seed: int = 0) -> None:
    """Sets torch to one thread and this seed, so that results repeat."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def tensor(values: Array) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=DEVICE)


def weights_of(network: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load(network: nn.Module, weights: Weights) -> None:
    network.to(DEVICE).load_state_dict({name: tensor(value) for name, value in weights.items()})


def adam(network: nn.Module, rate: float, decay: float = 0) -> AdamW:
    """Adam with decoupled weight decay."""
    return AdamW(network.parameters(), rate, weight_decay=decay, fused=True)


def descend(optimiser: AdamW, loss: Tensor, keep_graph: bool = False) -> None:
    """One step down the loss, for the optimiser's own parameters alone."""
    optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"], retain_graph=keep_graph)
    optimiser.step()
