"""The network that scores moves, its files, and playing it with torch or ONNX."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .torch_agent import PolicyAgent, load_policy

__all__ = ["PolicyAgent", "load_policy"]


def __getattr__(name: str) -> Any:
    """These two import torch, which reading a file or playing an export must not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import torch_agent

    return getattr(torch_agent, name)
