"""Turns as the log tells them, and as marbles are seen to travel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marbles_envs import CARDS
from marbles_envs.engine.structs import BACKWARD, CENTRE, FORWARD, PART
from marbles_envs.games import Games
from marbles_envs.position.turns import Part
from marbles_envs.record import PlayedTurn


@dataclass(frozen=True)
class Entry:
    """One turn of the log. `cards` went face up, and `text` follows the player's name."""

    number: int
    seat: int
    cards: list[str]
    text: str

    def line(self, names: Sequence[str]) -> str:
        return f"{self.number:4}. {names[self.seat]} {self.text}"


def hand_of(games: Games, seat: int) -> list[str]:
    return np.repeat(CARDS, games.state["hands"][0, seat]).tolist()


def entry_for(number: int, turn: PlayedTurn, hand: list[str], names: Sequence[str]) -> Entry:
    """`hand` is what the player held, which only a fold shows."""
    if turn.card is None:
        return Entry(number, turn.seat, hand, f"folds, showing {' '.join(hand)}")
    text = f"discards {turn.card}" if turn.kind == "discard" else f"plays {turn.words(names)}"
    if turn.drew is False:
        text = f"forgets to draw, and {text}"
    return Entry(number, turn.seat, [turn.card], text)


def route(games: Games, part: Part) -> list[int]:
    """The holes that the moved marble touches, ending with its target."""
    move = part.move
    table = games.tables[0]
    track = games.rules.track
    colour = move["colour"]
    target = int(move["target"])
    if move["kind"] not in (FORWARD, BACKWARD, PART):
        return [target]
    way = -1 if move["kind"] == BACKWARD else 1
    steps = int(move["steps"])
    # The centre has no place in the count, so count from the other end.
    origin_spot, target_spot = table["spot_of"][colour, [move["origin"], target]].tolist()
    first = origin_spot if target == CENTRE else target_spot - way * steps
    spots = [first + way * step for step in range(1, steps)]
    spots = [spot if way > 0 and spot > 0 else (spot - 1) % track + 1 for spot in spots]
    return [*table["hole_of"][colour, spots].tolist(), target]
