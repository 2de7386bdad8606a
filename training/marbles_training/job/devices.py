"""What a run that needs torch can know before importing it, which is slow."""

import importlib.util

from marbles_agents.policy import require_torch

from .config import text


def read_device(value: object, name: str) -> str:
    return text(value, name).lower()


def check_torch(who: str, device: str) -> None:
    """Refuse a run that cannot have torch or its device, before it has a folder."""
    if not importlib.util.find_spec("torch"):
        require_torch(who)
    if device != "cpu":
        from .torch_setup import find_device

        find_device(device)
