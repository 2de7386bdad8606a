"""Rules as data: the cards, the options and the presets."""

from .options import CHOICES, MAX_TURNS, PRESETS, Rules, RulesLike, load_rules, rules_named_in

__all__ = ["CHOICES", "MAX_TURNS", "PRESETS", "Rules", "RulesLike", "load_rules", "rules_named_in"]
