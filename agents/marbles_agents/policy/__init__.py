"""Policies, and masters on a user's own network: their files, and playing them. No other part needs torch."""

from .kind import load_policy, require_torch

__all__ = ["load_policy", "require_torch"]
