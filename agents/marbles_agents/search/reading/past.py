"""The boards on which past turns were chosen, found by undoing events from the board as it stands."""

import functools
from collections.abc import Iterator, Sequence

from marbles_envs import CARDS, Rules
from marbles_envs.engine.tables import tables_for
from marbles_envs.events import Event
from marbles_envs.position.holes import HoleName, hole_name

from .evidence import Choice


def choices_back(
    rules: Rules, history: Sequence[Event], first: int, spots: list[list[int]], fresh: list[bool]
) -> Iterator[tuple[int, Choice]]:
    """Each card that was played or discarded from `history[first]` on, the latest first, with its place there.

    `spots` and `fresh` are by colour, after the last event. It stops where the history does not fit the board.
    """
    spot_of = _spots_by_name(rules)
    fresh_matters = tables_for(rules)["fresh_matters"][0]
    spots = [list(own) for own in spots]
    flags: list[bool | None] = list(fresh)
    for index in range(len(history) - 1, first - 1, -1):
        event = history[index]
        if event["kind"] == "play" and not event["moved"]:
            return
        for shift in event["moved"]:
            spots[shift["seat"]].append(spot_of[shift["seat"]][shift["from"]])
        for shift in event["moved"]:
            colour = shift["seat"]
            if spot_of[colour][shift["to"]] not in spots[colour]:
                return
            spots[colour].remove(spot_of[colour][shift["to"]])
        for shift in event["moved"]:
            colour = shift["seat"]
            start = colour * rules.section
            if fresh_matters and start in (shift["from"], shift["to"]):
                flags[colour] = spot_of[colour][start] in spots[colour] and _came_out(history, index, colour, start)
        if not _is_board(rules, spots):
            return
        if event["kind"] in ("play", "discard") and event["card"] and None not in flags:
            held = event["held"] or 3  # a client of the protocol may leave it out
            board = [sorted(own, reverse=True) for own in spots]
            card = CARDS.index(event["card"])
            yield index, Choice(event["seat"], card, event["kind"] == "discard", held, board, list(map(bool, flags)))


def _came_out(history: Sequence[Event], end: int, colour: int, start: int) -> bool | None:
    """Whether the marble on a colour's start before `history[end]` came there from base. None if nothing tells."""
    for index in range(end - 1, -1, -1):
        for shift in reversed(history[index]["moved"]):
            if shift["seat"] == colour and shift["to"] == start:
                return bool(shift["from"] == "base")
    return None


def _is_board(rules: Rules, spots: list[list[int]]) -> bool:
    hole_of = _holes(rules)
    holes = [hole_of[colour][spot] for colour, own in enumerate(spots) for spot in own if spot]
    return len(set(holes)) == len(holes)


@functools.lru_cache(maxsize=64)
def _holes(rules: Rules) -> list[list[int]]:
    spots = rules.track + rules.marbles + 1 + rules.centre
    return tables_for(rules)["hole_of"][0, : rules.players, :spots].tolist()


@functools.lru_cache(maxsize=64)
def _spots_by_name(rules: Rules) -> list[dict[HoleName, int]]:
    return [{hole_name(rules, hole): spot for spot, hole in enumerate(own)} for own in _holes(rules)]
