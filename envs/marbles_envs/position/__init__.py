"""Positions as JSON, the names of holes, and whole turns in words."""

from .given import KEYS
from .json_form import read_position, write_position

__all__ = ["KEYS", "read_position", "write_position"]
