"""Rules as data: the cards and their powers, the options, the presets and what is refused."""

from .options import CHOICES, MAX_TURNS, OPTION_NAMES, RANGES, Rules, RulesLike, load_rules, rules_named_in
from .presets import GAMES, PRESETS

__all__ = [
    "CHOICES",
    "GAMES",
    "MAX_TURNS",
    "OPTION_NAMES",
    "PRESETS",
    "RANGES",
    "Rules",
    "RulesLike",
    "load_rules",
    "rules_named_in",
]
