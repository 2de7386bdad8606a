"""Mixed precision: hidden layers in bfloat16, on hardware that has instructions for it."""

import torch
from torch import Tensor, nn

from marbles_agents.policy.network import Network


def wants_bfloat16(precision: str, device: torch.device, actor: nn.Module) -> bool:
    """For "auto", only where it is quicker: a CPU without the instructions emulates them many times slower than
    float32, and a user's own network does not pad its moves as `Network` does.
    """
    if precision != "auto":
        return precision == "bfloat16"
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)  # torch has no public way to ask
    return device.type == "cpu" and isinstance(actor, Network) and has_instructions()


class Bfloat16(nn.Module):
    """Runs a network under autocast. Its weights, and all that is worked out from its results, stay in float32."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        with torch.autocast(inputs[0].device.type, torch.bfloat16):
            result = self.network(*inputs)
        return result.float() if isinstance(result, Tensor) else tuple(part.float() for part in result)
