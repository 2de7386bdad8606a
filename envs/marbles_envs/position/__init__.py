"""Positions as JSON, the names of holes, and whole turns in words."""

from .json_form import KEYS, read_position, write_position

__all__ = ["KEYS", "read_position", "write_position"]
