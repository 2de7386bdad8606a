"""`level:1` to `level:8`: opponents for people, in even steps from a beginner."""

from .ladder import LEVEL_NAMES, LEVELS, load_level

__all__ = ["LEVELS", "LEVEL_NAMES", "load_level"]
