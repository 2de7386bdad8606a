"""The set-up form: which tables and house rules there are. `Rules` alone says what is valid."""

import re
from collections.abc import Iterator
from typing import Any

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.render.geometry import COLOURS
from marbles_envs.rules import CHOICES
from marbles_envs.util import typed

LABELS = {
    "marbles": "Marbles each",
    "open_hands": "Partners see each other's cards",
    "help_partner": "You may move your partner's marbles",
    "knock_own": "Landing on your own marble knocks it off",
    "jack_moves": "A J may go forward 11 instead of swapping",
    "back_past_entrance": "A 4 may back over your own entrance",
    "centre": "The board has a centre",
    "home_entry": "When the count fits, turning into your home is",
    "joker_optional": "You may discard rather than play a Joker",
    "decks": "Packs of cards",
    "deals": "Cards dealt in each round",
    "section": "Track holes for each player",
    "entrance": "Holes from the entrance to the start",
    "corner": "Holes from the start to the black corner",
    "forget_draw": "Chance that a draw is forgotten, unless drawn by hand",
    "max_turns": "Turns before the game is cut off",
}
_CHOICE_LABELS = {"entered": "once none of yours is in base", "home": "once all of yours are home"}


def page_rules(value: object) -> Rules:
    """Rules that came from a page. Only a mapping is taken, since text could be a path."""
    if not isinstance(value, dict):
        raise InputError('rules must be an object, such as {"preset": "tock"}')
    options = typed.keyed(value, "option", ("preset", "players", "teams", *LABELS))
    if isinstance(options.get("deals"), str):
        options["deals"] = options["deals"].replace(",", " ").split()
    try:
        return load_rules(options)
    except InputError as error:
        raise InputError(_in_labels(str(error))) from None


def _in_labels(message: str) -> str:
    """An error about rules, with the form's labels for a file's keys. Some keys are plain words too, and stay so."""
    keys = "|".join(LABELS)
    as_key = rf"(?:^|(?<=each of )|(?<=Set ))({keys})\b|\b({keys})(?= [=-] | must |,| is )|\b(?=[a-z]+_)({keys})\b"
    return re.sub(as_key, lambda found: f"“{LABELS[found[0]]}”", message)


def page_spelling(rules: Rules) -> dict[str, Any]:
    spelling = rules.spelling()
    short = {"preset": rules.game, "players": rules.players, "teams": rules.teams}
    return short | (spelling if isinstance(spelling, dict) else {})


def presets() -> list[dict[str, str]]:
    return [{"preset": name, "label": name.capitalize(), "about": ""} for name in ("tock", "jokers")]


def table_in_words(rules: Rules) -> str:
    if rules.team_size == 1:
        return f"{rules.players} players, each for themselves"
    sides = "couples" if rules.team_size == 2 else f"teams of {rules.team_size}"
    return f"{rules.players} players, {rules.teams} {sides}"


def _tables(game: str) -> Iterator[Rules]:
    for players in range(2, len(COLOURS) + 1):
        for teams in range(2, players + 1):
            try:
                yield load_rules(game, players=players, teams=teams)
            except InputError:
                continue


def form_for(rules: Rules) -> dict[str, Any]:
    values = rules.options()
    return {
        "players": rules.players,
        "teams": rules.teams,
        "cards": [],
        "cardsHelp": "",
        "tables": [{"players": t.players, "teams": t.teams, "label": table_in_words(t)} for t in _tables(rules.game)],
        "options": [
            {
                "name": name,
                "label": label,
                "value": values[name],
                "choices": [[choice, _CHOICE_LABELS.get(choice, choice)] for choice in CHOICES.get(name, ())],
            }
            for name, label in LABELS.items()
            if name in values
        ],
    }
