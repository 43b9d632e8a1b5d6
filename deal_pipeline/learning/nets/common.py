"""Device, optimiser and weights, as every network here uses them."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.adam import adam

Array = NDArray[Any]
Weights = dict[str, Array]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def start(seed: int = 0) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def tensor(values: Array) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=DEVICE)


def weights_of(network: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load(network: nn.Module, weights: Weights) -> None:
    network.to(DEVICE).load_state_dict({name: tensor(value) for name, value in weights.items()})


class Adam:
    """torch's fused Adam step. Its Optimizer class imports the compiler, which takes longer than a fit."""

    def __init__(self, network: nn.Module, rate: float, decay: float = 0) -> None:
        self.parameters: list[Tensor] = list(network.parameters())
        self.rate, self.decay = rate, decay
        self.means, self.squares = ([torch.zeros_like(each) for each in self.parameters] for _ in range(2))
        self.steps = [torch.zeros((), device=DEVICE) for _ in self.parameters]

    def descend(self, loss: Tensor, keep_graph: bool = False) -> None:
        gradients = list(torch.autograd.grad(loss, self.parameters, retain_graph=keep_graph))
        with torch.no_grad():
            adam(
                self.parameters, gradients, self.means, self.squares, [], self.steps,
                fused=True, decoupled_weight_decay=True, amsgrad=False, maximize=False,
                beta1=0.9, beta2=0.999, lr=self.rate, weight_decay=self.decay, eps=1e-8,
            )  # fmt: skip
