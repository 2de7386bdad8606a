"""Mixed precision: hidden layers in bfloat16, on hardware that has instructions for it."""

import torch
from torch import Tensor, nn


def wants_bfloat16(precision: str, device: torch.device) -> bool:
    """A CPU without the instructions emulates them many times slower than float32, so "auto" asks it."""
    if precision != "auto":
        return precision == "bfloat16"
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


class Bfloat16(nn.Module):
    """Runs a network under autocast. Its weights, and all that is worked out from its results, stay in float32."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        with torch.autocast(inputs[0].device.type, torch.bfloat16):
            result = self.network(*inputs)
        return result.float() if isinstance(result, Tensor) else tuple(part.float() for part in result)
