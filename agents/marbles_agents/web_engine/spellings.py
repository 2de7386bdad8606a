"""The ways in which a position may spell one set of rules, so that JavaScript can tell them from others."""

from contextlib import suppress
from typing import Any

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import PRESETS


def all_options(rules: Rules) -> dict[str, Any]:
    """All that a spelling may say beside its preset, with the pack as `copies` and `jokers`."""
    options = {name: value for name, value in rules.options().items() if name not in ("preset", "decks")}
    return options | {"copies": rules.copies, "jokers": rules.jokers, "format_version": 1}


def needed_options(rules: Rules) -> list[dict[str, Any]]:
    """For each preset of the same game, that preset and the options that a spelling must lay over it."""
    return [_needed(rules, preset) for preset in PRESETS if PRESETS[preset]["game"] == rules.game]


def _needed(rules: Rules, preset: str) -> dict[str, Any]:
    options, usual_cards = all_options(rules), load_rules(preset).options()["cards"]

    def is_default(name: str) -> bool:
        with suppress(InputError):
            return load_rules(preset, **{key: value for key, value in options.items() if key != name}) == rules
        return False

    needed = {name: value for name, value in options.items() if not is_default(name)}
    if "cards" in needed:
        needed["cards"] = {card: powers for card, powers in options["cards"].items() if powers != usual_cards[card]}
    return {"preset": preset} | needed
