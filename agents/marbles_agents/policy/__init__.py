"""The network that scores moves, its files, and playing it with torch or ONNX. No other part needs torch."""

from .kind import load_policy, require_torch

__all__ = ["load_policy", "require_torch"]
