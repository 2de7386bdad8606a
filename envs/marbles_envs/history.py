"""Histories: the latest turns as one seat saw them, as uint8[turns, fields], the oldest first.

Seats count from the observer, as in an observation. A card is 1 + its index in `CARDS`, and 0 is none or unknown.

| kind                         | 0 for no turn, when all else is 0 too; 1 play, 2 fold, 3 discard, 4 give      |
| seat, card, held             | who played what, and from how many cards                                      |
| colour, origin, target       | whose marble moved, and its spots. Of a seven in parts, the first part's.     |
| knocked_team, knocked_others | how many marbles of the player's team, and of the others, went to base        |
| received                     | the card that the observer got, on the turn that ends an exchange             |
| dealt                        | 1 if a new round began after it                                               |
| face_up                      | 14 columns: how many of each card everybody saw                               |
"""

import functools
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from .engine.notes import GAVE, NOTE, SINGLES
from .engine.structs import MAX_HAND, Array
from .engine.tables import tables_for
from .events import EVENT_KINDS, Event
from .games import Games
from .position.holes import read_hole
from .rules import Rules
from .rules.cards import CARDS, RANKS
from .util import typed
from .util.errors import InputError

MAX_HISTORY = 256
FIELDS = NOTE.itemsize


def history_length(history: object) -> int:
    """The `history` argument of an environment. 0 and None are off."""
    return 0 if history is None else typed.whole(history, "history", 0, MAX_HISTORY)


def history_fields(history: Array) -> dict[str, Array]:
    """Views by name on a history, or on a batch of them along leading axes."""
    if np.shape(history)[-1:] != (FIELDS,):
        raise InputError(f"each turn of a history has {FIELDS} values: got {np.shape(history)}")
    singles = {name: history[..., column] for column, name in enumerate(SINGLES)}
    return singles | {"face_up": history[..., len(SINGLES) :]}


@functools.lru_cache(maxsize=256)
def highest(rules: Rules) -> Array:
    """uint8[fields]: the upper bound of each. Divide by it to scale a history for a network."""
    last_seat = rules.players - 1
    last_spot = rules.track + rules.marbles + 1
    marbles = rules.players * rules.marbles
    bounds = {"kind": GAVE, "seat": last_seat, "card": RANKS, "held": MAX_HAND, "colour": last_seat}
    bounds |= {"origin": last_spot, "target": last_spot, "knocked_team": marbles, "knocked_others": marbles}
    bounds |= {"received": RANKS, "dealt": 1, "face_up": MAX_HAND}
    row = np.zeros(FIELDS, np.uint8)
    for name, field in history_fields(row).items():
        field[...] = bounds[name]
    row.flags.writeable = False
    return row


def history_space(rules: Rules, turns: int) -> spaces.Box:
    return spaces.Box(0, np.tile(highest(rules), (turns, 1)), dtype=np.uint8)


def checked_history(rules: Rules, history: Array | None, rows: int, turns: int) -> Array:
    """A new uint8[rows, turns, fields] of the latest turns. Any that `history` lacks are as before a game's first.

    A single history stands for every row.
    """
    notes = np.zeros((rows, turns, FIELDS), np.uint8)
    if history is not None:
        history = np.asarray(history)
        if history.ndim != 3 or history.shape[::2] not in ((rows, FIELDS), (1, FIELDS)):
            raise InputError(f"the histories must have shape ({rows}, turns, {FIELDS}), got {history.shape}")
        latest = history[:, -turns:]
        if not ((latest >= 0) & (latest <= highest(rules))).all() or (latest.dtype.kind == "f" and (latest % 1).any()):
            raise InputError(f"this is no history of a game of {rules}. Pass it as the environment gave it")
        notes[:, turns - latest.shape[1] :] = latest
    return notes


def give_past(games: Games, rows: Array, past: Array) -> None:
    """Make uint8[rows, turns, fields] the latest turns of these games, which keep a history of that length.

    `past` is what seat 0 saw, or the engine's own notes, in which no card is hidden.
    """
    slots = (games.state["turn"][rows, None] + np.arange(-past.shape[1], 0)) % games.rings.shape[1]
    notes = past.copy()
    fields = history_fields(notes)
    fields["face_up"][..., 0] += fields["received"]  # where a ring has the card that seat 0 got
    games.rings.view(np.uint8).reshape(len(games), -1, FIELDS)[rows[:, None], slots] = notes


def history_of(rules: Rules, events: Sequence[Event], seat: int, turns: int) -> Array:
    """The history that an environment would give `seat` after these events, for an agent with a state."""
    latest = [_note(rules, event, seat) for event in events[max(len(events) - turns, 0) :]]
    notes = np.zeros(turns, NOTE)
    notes[turns - len(latest) :] = latest
    return notes.view(np.uint8).reshape(turns, FIELDS)


def _note(rules: Rules, event: Event, seat: int) -> tuple[object, ...]:
    """In the order of NOTE."""
    colour = origin = target = 0
    if event["moved"]:
        first = event["moved"][0]
        spot_of = tables_for(rules)["spot_of"][0, first["seat"]]
        origin, target = (spot_of[read_hole(rules, first["seat"], first[end])] for end in ("from", "to"))
        colour = (first["seat"] - seat) % rules.players
    knocked = [(shift["seat"] - event["seat"]) % rules.teams for shift in event["moved"] if shift["to"] == "base"]
    return (
        1 + EVENT_KINDS.index(event["kind"]),
        (event["seat"] - seat) % rules.players,
        _number(event["card"]),
        event["held"] or 0,
        colour,
        origin,
        target,
        knocked.count(0),
        len(knocked) - knocked.count(0),
        _number(event["received"]),
        event["dealt"],
        [event["face_up"].count(card) for card in CARDS],
    )


def _number(card: str | None) -> int:
    return 0 if card is None else 1 + CARDS.index(card)
