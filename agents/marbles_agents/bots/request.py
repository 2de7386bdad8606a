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
    games = Games.guessed(rules, observation[None], [0])
    position = write_position(games)
    del position["stock"], position["turn"]
    if rules.deals:  # which the stock would have told
        position["round"] = int(games.state["round"][0])
    if history:
        position["turn"] = history[-1]["turn"] + 1
    shown = range(0, rules.players, rules.teams) if rules.open_hands else [0]
    position["hands"] = [hand if place in shown else len(hand) for place, hand in enumerate(position["hands"])]
    if rules.exchange:
        _hide_gifts(rules, position)
    return _turned(rules, position, seat)


def _hide_gifts(rules: Rules, position: dict[str, Any]) -> None:
    """The guess has made up the others' gifts. The mover knows its own, and after the exchange the one that it got."""
    giving = position["giving"]
    known = [0] if giving else [0, rules.players - rules.teams]
    for place, card in enumerate(position["gave"]):
        if place not in known:
            position["gave"][place] = None if giving and card is None else True
    position["gifts_held"] = [place for place in position["gifts_held"] if place == 0]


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
