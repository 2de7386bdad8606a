"""Adam's state, for torch's own update. `torch.optim.Adam` would import torch's compiler, which takes seconds."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from .tensors import Tensors


class Adam:
    """For one network's parameters, which checkpoints number from `first`."""

    def __init__(self, network: torch.nn.Module, first: int = 0) -> None:
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._state = {
            "step": [torch.zeros(()) for _ in self.parameters],
            "exp_avg": [torch.zeros_like(parameter) for parameter in self.parameters],
            "exp_avg_sq": [torch.zeros_like(parameter) for parameter in self.parameters],
        }
        self._stored = {
            f"adam{number}/{name}": value
            for name, values in self._state.items()
            for number, value in enumerate(values, first)
        }

    @torch.no_grad()
    def step(self, gradients: list[Tensor], learning_rate: float) -> None:
        adam(
            list(self.parameters),
            gradients,
            exp_avgs=self._state["exp_avg"],
            exp_avg_sqs=self._state["exp_avg_sq"],
            max_exp_avg_sqs=[],
            state_steps=self._state["step"],
            fused=all(parameter.is_cpu for parameter in self.parameters),
            amsgrad=False,
            beta1=0.9,
            beta2=0.99,
            lr=learning_rate,
            weight_decay=0,
            eps=1e-6,
            maximize=False,
        )

    def tensors(self) -> Tensors:
        return {name: value.cpu().numpy() for name, value in self._stored.items()}

    def restore(self, tensors: Tensors) -> None:
        for name in self._stored.keys() & tensors.keys():
            self._stored[name].copy_(torch.tensor(tensors[name]))
