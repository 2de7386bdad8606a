"""The network that scores moves, its files, and playing it with torch or ONNX. No other part needs torch."""

from typing import Any

from .kind import TorchMissingError, load_policy, require_torch

__all__ = ["TorchMissingError", "load_policy", "require_torch"]


def __getattr__(name: str) -> Any:
    """`PolicyAgent` imports torch, which reading a file or playing an export must not."""
    if name != "PolicyAgent":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_torch("a policy")
    from .torch_agent import PolicyAgent

    return PolicyAgent
