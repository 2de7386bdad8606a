"""A history as features, which follow a position's own: for each of the latest turns, who did what."""

import numpy as np

from marbles_envs import CARDS, Rules, history_fields
from marbles_envs.engine.structs import Array
from marbles_envs.events import EVENT_KINDS
from marbles_envs.history import FIELDS, checked_history, highest

MAX_TURNS = 64  # the first layers are whitened, which takes the square of their inputs


def _choices(rules: Rules) -> dict[str, dict[int, str]]:
    """The fields that are no amounts. Each of their values is a feature of its own."""
    seats = {seat: f"seat {seat}" for seat in range(rules.players)}
    cards = {number: f"card {card}" for number, card in enumerate(CARDS, 1)}
    return {"kind": dict(enumerate(EVENT_KINDS, 1)), "seat": seats, "card": cards}


def _amounts(rules: Rules) -> dict[str, int]:
    """The columns of the other fields, by name."""
    columns = history_fields(np.arange(FIELDS))
    face_up = {f"face up {card}": column for card, column in zip(CARDS, columns.pop("face_up").tolist(), strict=True)}
    return {name: int(column) for name, column in columns.items() if name not in _choices(rules)} | face_up


def turn_size(rules: Rules) -> int:
    return sum(map(len, _choices(rules).values())) + len(_amounts(rules))


def history_names(rules: Rules, turns: int) -> list[str]:
    names = [name for values in _choices(rules).values() for name in values.values()] + list(_amounts(rules))
    return [f"turn -{ago}: {name}" for ago in range(turns, 0, -1) for name in names]


def describe_history(history: Array | None, rules: Rules, rows: int, turns: int) -> Array:
    """float32[rows, turns * turn_size]. Turns that `history` lacks are as those before a game's first."""
    notes = checked_history(rules, history, rows, turns)
    fields = history_fields(notes)
    is_turn = fields["kind"][..., None] != 0
    parts = [(fields[name][..., None] == np.array(list(values))) & is_turn for name, values in _choices(rules).items()]
    columns = list(_amounts(rules).values())
    parts.append(notes[..., columns] / highest(rules)[columns].astype(np.float32))
    return np.concatenate(parts, axis=2, dtype=np.float32).reshape(rows, turns * turn_size(rules))
