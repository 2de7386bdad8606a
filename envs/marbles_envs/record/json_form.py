"""The format of a record: its keys, their order, and the checks on those that a file gives."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..engine.structs import NONE
from ..games import Games
from ..layout import ENCODING_VERSION
from ..position.holes import marble_names
from ..position.json_form import given_keys
from ..rules import PRESETS, Rules, load_rules
from ..util import typed
from ..util.errors import InputError, blame, show

FORMAT_VERSION = 2  # version 1 had no "taken_back"
MOST_ACTIONS = 7  # of a turn
TURN_KEYS = ("seat", "drew", "card", "actions", "text")
_REQUIRED = ("format_version", "rules", "seed", "agents", "turns")
_KEYS = (*_REQUIRED, "encoding_version", "position", "draws_by_hand", "taken_back", "result", "turn_in_progress")


def holds_many(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".jsonl", ".ndjson")


def heading_json(rules: Rules, seed: int, agents: Sequence[str]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "encoding_version": ENCODING_VERSION,
        "rules": rules.options(),
        "seed": seed,
        "agents": list(agents),
    }


def result_json(games: Games, index: int, turns: int) -> dict[str, Any]:
    game = games.state[index]
    winner = None if game["winner"] == NONE else int(game["winner"])
    undecided = "cut off" if game["over"] else "unfinished"
    return {
        "status": undecided if winner is None else "won",
        "winner": winner,
        "turns": turns,
        "marbles": marble_names(games.rules, game["board"]),
    }


def turn_json(seat: int, card: str | None, actions: list[int], text: str, drew: bool | None = None) -> dict[str, Any]:
    draw = {} if drew is None else {"drew": drew}
    return {"seat": seat, **draw, "card": card, "actions": actions, "text": text}


def read_record_keys(data: object) -> dict[str, Any]:
    """A record's keys, with its versions checked and its rules loaded. `position` is None if it has none."""
    if not (isinstance(data, dict) and "turns" in (str(key).strip().lower() for key in data)):
        raise InputError(f"this is not a game record, which is an object with {', '.join(map(show, _REQUIRED))}")
    # A later version is refused as such, before any of its keys is refused as unknown.
    typed.format_version(data.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    given = typed.given_keys(data, _KEYS, _REQUIRED)
    typed.format_version(given["format_version"], FORMAT_VERSION)
    typed.version(given.get("encoding_version", 1), "encoding_version", ENCODING_VERSION)
    rules = _rules_within(given["rules"])
    position = given.get("position")
    if position is not None:
        with blame("position"):
            position = given_keys(position)
            position["rules"] = _rules_within(position.get("rules", rules.options()))
    return given | {"rules": rules, "position": position}


def check_result(data: object, replayed: dict[str, Any]) -> None:
    def plain(value: object) -> str:
        return json.dumps(value).replace('"', "").replace(".0", "").replace(" ", "").lower()

    for key, value in typed.keyed(data, "key", replayed).items():
        if plain(value) != plain(replayed[key]):
            raise InputError(f'"{key}" is {show(value)}, and replaying the turns gives {show(replayed[key])}')


def _rules_within(value: Any) -> Rules:
    """A record stands alone, so it never sends its reader to another file."""
    with blame("rules"):
        return load_rules(value if isinstance(value, dict) else typed.word(value, "preset", PRESETS))
