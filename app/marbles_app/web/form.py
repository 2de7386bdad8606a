"""The set-up form: which games, tables and house rules there are. `Rules` alone says what is valid."""

import re
from collections.abc import Iterator
from typing import Any

from marbles_envs import CARDS, InputError, Rules, load_rules
from marbles_envs.render.geometry import COLOURS
from marbles_envs.render.rulebook import power_words
from marbles_envs.rules import CHOICES, GAMES, OPTION_NAMES, RANGES
from marbles_envs.rules.powers import MOST_POWERS, SWEEPS
from marbles_envs.util import typed

from .labels import CHOICE_LABELS, LABELS, card_label, in_labels, value_words

CARDS_HELP = (
    f"Give each card up to {MOST_POWERS} powers, with commas between them: out (from base), a count such as 11, a "
    "backward one such as -4, sweep 13, steps (a seven among any marbles), split (a seven between two), swap, leap or "
    "wild. A card with none cannot be played."
)
_TYPED_POWER = re.compile(r"sweep[\s_-]*\d+|[^\s,;]+", re.IGNORECASE)


def page_rules(value: object) -> Rules:
    """Rules that came from a page. Only a mapping is taken, since text could be a path. A list may be typed as text."""
    if not isinstance(value, dict):
        raise InputError('rules must be an object, such as {"preset": "tock"}')
    options = typed.keyed(value, "option", ("preset", *OPTION_NAMES))
    if isinstance(options.get("deals"), str):
        options["deals"] = options["deals"].replace(",", " ").split()
    if isinstance(options.get("cards"), dict):
        cards = options["cards"].items()
        options["cards"] = {card: _TYPED_POWER.findall(text) if isinstance(text, str) else text for card, text in cards}
    if options.get("decks") == "":
        del options["decks"]
    try:
        return load_rules(options)
    except InputError as error:
        raise InputError(in_labels(str(error))) from None


def page_spelling(rules: Rules) -> dict[str, Any]:
    """A game and its table, with only the options that differ from the game's own there."""
    short = {"preset": rules.game, "players": rules.players, "teams": rules.teams}
    spelling = rules.spelling()
    return short | (spelling if isinstance(spelling, dict) else {})


def house_rules(rules: Rules) -> list[str]:
    """A line for each thing that differs from the standard game at this table."""
    changes = page_spelling(rules)
    options = [f"{label}: {value_words(name, changes[name])}" for name, label in LABELS.items() if name in changes]
    cards = {card: ", or ".join(map(power_words, powers)) for card, powers in changes.get("cards", {}).items()}
    return options + [f"{card_label(card)}: {words or 'no move'}" for card, words in cards.items()]


def game_label(rules: Rules) -> str:
    return rules.game.replace("-", " ").title()


def _traits(rules: Rules) -> str:
    """What sets a game apart, in a few words."""
    powers = {power for card, copies in zip(rules.cards, rules.pack, strict=True) if copies for power in card}
    traits = {
        "no passing": rules.passing == "none",
        "a short cut through the centre": rules.centre,
        "a draw each turn": not rules.deals,
        "leaps": "leap" in powers,
        "guards": rules.guard != "none",
        "an exchange": rules.exchange,
        "wild cards": "wild" in powers,
        "sweeps": powers & SWEEPS.keys(),
    }
    return ", ".join(trait for trait, applies in traits.items() if applies).capitalize()


def presets() -> list[dict[str, str]]:
    """Each game. The other presets are tables of these."""
    return [
        {"preset": rules.game, "label": game_label(rules), "about": _traits(rules)} for rules in map(load_rules, GAMES)
    ]


def table_in_words(rules: Rules) -> str:
    if rules.team_size == 1:
        return f"{rules.players} players, each for themselves"
    sides = "couples" if rules.team_size == 2 else f"teams of {rules.team_size}"
    return f"{rules.players} players, {rules.teams} {sides}"


def _tables(game: str) -> Iterator[dict[str, Any]]:
    for players in range(2, len(COLOURS) + 1):
        for teams in range(2, players + 1):
            try:
                rules = load_rules(game, players=players, teams=teams)
            except InputError:
                continue
            yield {"players": players, "teams": teams, "label": table_in_words(rules)}


def _option(rules: Rules, name: str) -> dict[str, Any]:
    choices = [[choice, CHOICE_LABELS[name][choice]] for choice in CHOICES.get(name, ())]
    option = {"name": name, "label": LABELS[name], "value": getattr(rules, name), "choices": choices, "replaces": []}
    if name == "decks":  # only a short way to give the two options that make the pack
        fewest, most = RANGES[name]
        choices.extend([["", "as below"], *([str(decks)] * 2 for decks in range(fewest, most + 1))])
        option |= {"value": str(rules.options().get(name, "")), "replaces": ["copies", "jokers"]}
    return option


def form_for(rules: Rules) -> dict[str, Any]:
    cards = zip(CARDS, rules.cards, strict=True)
    return {
        "players": rules.players,
        "teams": rules.teams,
        "about": _traits(rules),
        "houseRules": house_rules(rules),
        "standard": {"preset": rules.game, "players": rules.players, "teams": rules.teams},
        "tables": list(_tables(rules.game)),
        "options": [_option(rules, name) for name in LABELS],
        "cards": [{"card": card, "label": card_label(card), "powers": powers} for card, powers in cards],
        "cardsHelp": CARDS_HELP,
    }
