"""What a bot is sent. It is made from the observation, so it cannot hold a hidden card."""

from collections.abc import Sequence
from typing import Any

from marbles_envs import Rules
from marbles_envs.engine.structs import Array
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.position.holes import HoleName


def position_of(rules: Rules, observation: Array, seat: int, history: Sequence[Event]) -> dict[str, Any]:
    """The position as the mover knows it, with the board turned back so that the mover is `seat`."""
    position = write_position(Games.guessed(rules, observation[None], [0]), seat=0)
    del position["turn"]
    if history:
        position["turn"] = history[-1]["turn"] + 1
    return _turned(rules, position, seat)


def _turned(rules: Rules, position: dict[str, Any], places: int) -> dict[str, Any]:
    """The same position with everybody moved `places` seats to the left."""

    def seat(old: int) -> int:
        return (old + places) % rules.players

    def hole(old: HoleName) -> HoleName:
        return old if isinstance(old, str) else (old + places * rules.section) % rules.track

    position["marbles"] = [list(map(hole, holes)) for holes in position["marbles"]]
    for key in position.keys() & {"marbles", "hands", "gave"}:
        position[key] = position[key][-places:] + position[key][:-places]
    for key in ("to_move", "dealer"):
        position[key] = seat(position[key])
    for key in position.keys() & {"passed", "fresh", "gifts_held"}:
        position[key] = sorted(map(seat, position[key]))
    if barred := position.get("seven", {}).get("barred"):
        position["seven"]["barred"] = [seat(barred[0]), hole(barred[1])]
    return position
