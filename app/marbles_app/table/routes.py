"""The way by which a marble is seen to travel."""

from marbles_envs.engine.structs import BACKWARD, CENTRE, FORWARD, PART, SWEEP
from marbles_envs.games import Games
from marbles_envs.position.turns import Part


def route(games: Games, part: Part) -> list[int]:
    """The holes that the moved marble touches, ending with its target."""
    move = part.move
    table = games.tables[0]
    track = games.rules.track
    colour = move["colour"]
    target = int(move["target"])
    if move["kind"] not in (FORWARD, BACKWARD, PART, SWEEP):
        return [target]
    way = -1 if move["kind"] == BACKWARD else 1
    steps = int(move["steps"])
    # The centre has no place in the count, so count from the other end.
    origin_spot, target_spot = table["spot_of"][colour, [move["origin"], target]].tolist()
    first = origin_spot if target == CENTRE else target_spot - way * steps
    spots = [first + way * step for step in range(1, steps)]
    may_turn_in = way > 0 and target != CENTRE
    spots = [spot if may_turn_in and spot > 0 else (spot - 1) % track + 1 for spot in spots]
    return [*table["hole_of"][colour, spots].tolist(), target]
