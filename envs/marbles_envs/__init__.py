"""Tock and jokers as PettingZoo and batch environments. Imports without torch."""

from .aec import env
from .batch import BatchEnv, Step
from .cards import CARDS
from .errors import InputError
from .layout import ENCODING_VERSION, Action, Layout
from .rules import Rules, load_rules

__all__ = ["CARDS", "ENCODING_VERSION", "Action", "BatchEnv", "InputError", "Layout", "Rules", "Step", "env", "load_rules"]
