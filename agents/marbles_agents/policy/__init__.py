"""The network that scores moves, its files, and playing it with torch or ONNX. No other part needs torch."""

from .kind import TorchMissingError, load_policy, require_torch

__all__ = ["TorchMissingError", "load_policy", "require_torch"]
