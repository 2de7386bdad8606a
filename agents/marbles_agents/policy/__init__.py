"""The network that scores moves, its files, and playing it with torch or ONNX."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .torch_agent import PolicyAgent, load_policy

__all__ = ["PolicyAgent", "load_policy"]


def __getattr__(name: str) -> Any:
    """These two import torch, which reading a file or playing an export must not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from .torch_agent import PolicyAgent, load_policy
    except Exception as error:
        switches = sorted(switch for switch in os.environ if switch.startswith(("TORCH", "PYTORCH")))
        if switches:
            error.add_note(f"Importing torch failed with {', '.join(switches)} set. Try it without.")
        raise
    return {"PolicyAgent": PolicyAgent, "load_policy": load_policy}[name]
