"""Positions: a game as plain JSON types, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..engine import kernels
from ..engine.structs import BASE, CENTRE, GAME, NONE
from ..engine.tables import tables_for
from ..games import Games, take_structs
from ..rules import MAX_TURNS, Rules, load_rules
from ..rules.cards import CARDS
from ..util import typed
from ..util.errors import InputError, blame, show
from . import gifts
from .hands import place_cards
from .holes import fresh_seats, hole_name, marble_names, read_hole
from .rounds import stock_lengths

FORMAT_VERSION = 1
KEYS = (
    *("format_version", "rules", "to_move", "marbles", "hands", "stock", "played", "dealer", "turn"),
    *("passed", "seven", "undrawn", "fresh", "round", *gifts.KEYS),
)


def write_position(games: Games, index: int = 0) -> dict[str, Any]:
    """One game's position as plain JSON types, hidden cards included. It does not hold the shuffles to come."""
    rules = games.rules
    with games.lock:
        game = take_structs(games.state, [index])[0]
    board = game["board"]
    position = {
        "format_version": FORMAT_VERSION,
        "rules": rules.spelling(),
        "to_move": int(game["to_move"]),
        "marbles": marble_names(rules, board),
        "hands": [np.repeat(CARDS, hand).tolist() for hand in game["hands"][: rules.players]],
        "stock": [CARDS[card] for card in game["stock"][: game["stock_size"]][::-1]],
        "played": [CARDS[card] for card in game["played"][: game["played_size"]]],
        "dealer": int(game["dealer"]),
        "turn": int(game["turn"]),
        "passed": np.flatnonzero(game["passed"]).tolist(),
    }
    if board["steps_left"]:
        barred = int(board["barred"])
        marble = None if barred == NONE else [int(board["colour_at"][barred]), hole_name(rules, barred)]
        position["seven"] = {
            "steps_left": int(board["steps_left"]),
            "barred": marble,
            "centre_locked": bool(board["centre_locked"]),
        }
    if game["undrawn"]:
        position["undrawn"] = True
    if rules.fresh_matters:
        position["fresh"] = fresh_seats(board)
    lengths = stock_lengths(rules)
    if rules.deals and not (lengths and lengths[game["round"]] == game["stock_size"]):
        position["round"] = int(game["round"])
    return position | gifts.write_gifts(rules, game)


def given_keys(position: object) -> dict[str, Any]:
    """The keys that a typed position has, as KEYS spells them. One that is null is left out."""
    if not isinstance(position, Mapping):
        raise InputError(
            f'a position is an object with "rules", "to_move", "marbles" and "hands", got {show(position)}'
        )
    return typed.given_keys(position, KEYS)


def read_position(position: object, rules: Rules | None = None, seed: int = 0) -> Games:
    """One game in this position, with what is left out filled in from `seed`. `rules`, if given, must be its own.

    Even the mover's hand may be dealt. To answer with a move, use `marbles_envs.view.read_view`, which refuses that.
    """
    given = given_keys(position)
    typed.format_version(given.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    typed.given_keys(
        given, KEYS, ("to_move", "marbles", "hands") if rules else ("rules", "to_move", "marbles", "hands")
    )
    with blame("rules"):
        own = load_rules(given["rules"]) if "rules" in given or rules is None else rules
        if rules not in (None, own):
            raise InputError(f"the position is for {own}, and the game is {rules}")
    state = np.zeros(1, GAME)
    kernels.seed_games(state, np.arange(1), np.array([seed], np.uint64))
    game = state[0]
    game["to_move"] = _seat(own, given["to_move"], "to_move")
    game["dealer"] = _seat(own, given.get("dealer", (game["to_move"] - 1) % own.players), "dealer")
    game["turn"] = typed.whole(given.get("turn", 0), "turn", 0, MAX_TURNS)
    game["undrawn"] = typed.flag(given.get("undrawn", False), "undrawn")
    if game["undrawn"] and (own.deals or "seven" in given):
        raise InputError("undrawn: a card is drawn only in a game without rounds, and before any is played")
    for seat in typed.listed(given.get("passed", []), "passed", own.players):
        game["passed"][_seat(own, seat, "each of passed")] = 1
    with blame("marbles"):
        _place_marbles(own, game, given["marbles"])
    with blame("fresh"):
        _mark_fresh(own, game["board"], given.get("fresh"))
    game["over"] = game["winner"] != NONE or game["turn"] >= own.max_turns
    if "seven" in given:
        with blame("seven"):
            _resume_seven(own, game, given["seven"])
    place_cards(own, game, given, np.random.default_rng(seed))
    games = Games.of(own, state)
    if not (game["over"] or games.legal["count"][0]):
        raise InputError("seven: this 7 cannot be finished")
    return games


def _seat(rules: Rules, value: object, what: str) -> int:
    return typed.whole(value, what, 0, rules.players - 1)


def _place_marbles(rules: Rules, game: Any, marbles: object) -> None:
    board = game["board"]
    spot_of = tables_for(rules)[0]["spot_of"]
    board["colour_at"] = board["barred"] = NONE
    colours = typed.listed(marbles, "it", rules.players)
    if len(colours) != rules.players:
        raise InputError(f"there must be a list for each of {rules.players} seats, and there are {len(colours)}")
    colour_at: dict[int, int] = {}
    spots, at_home = [], []
    for colour, names in enumerate(colours):
        with blame(f"seat {colour}"):
            holes = [read_hole(rules, colour, name) for name in typed.listed(names, "it", rules.marbles)]
            if len(holes) != rules.marbles:
                raise InputError(f"there must be {rules.marbles} marbles, and there are {len(holes)}")
        for hole in holes:
            if hole in colour_at:
                raise InputError(f"two marbles are in hole {hole_name(rules, hole)}")
            if hole != BASE:
                colour_at[hole] = colour
        spots.append(sorted((spot_of.item(colour, hole) for hole in holes), reverse=True))
        at_home.append(sum(rules.track <= hole < CENTRE for hole in holes))
    board["colour_at"][list(colour_at)] = list(colour_at.values())
    board["spots"][: rules.players, : rules.marbles] = spots
    board["at_home"][: rules.players] = at_home
    winners = [team for team in range(rules.teams) if min(at_home[team :: rules.teams]) == rules.marbles]
    if len(winners) > 1:
        raise InputError("two teams have all their marbles home, but a game ends when the first has")
    game["winner"] = winners[0] if winners else NONE


def _mark_fresh(rules: Rules, board: Any, seats: object) -> None:
    starts = board["colour_at"][: rules.track : rules.section]
    fresh = on_start = {seat for seat, colour in enumerate(starts) if colour == seat}
    if seats is not None:
        fresh = {_seat(rules, seat, "each seat") for seat in typed.listed(seats, "it", rules.players)}
    if wrong := fresh - on_start:
        raise InputError(f"seat {min(wrong)} has no marble on its start, hole {min(wrong) * rules.section}")
    board["fresh"] = sum(1 << seat for seat in fresh if rules.fresh_matters)


def _resume_seven(rules: Rules, game: Any, seven: object) -> None:
    board = game["board"]
    given = typed.given_keys(seven, ("steps_left", "barred", "centre_locked"))
    if game["over"]:
        raise InputError("the game is over, so no 7 is being played")
    if not rules.seven:
        raise InputError(f"no card of {rules} is a seven")
    board["steps_left"] = typed.whole(given.get("steps_left"), "steps_left", 1, 6)
    board["centre_locked"] = typed.flag(given.get("centre_locked", False), "centre_locked")
    if board["centre_locked"] and rules.seven == "split":
        raise InputError('centre_locked is for a seven of single steps. In a split, "barred" says all')
    if board["centre_locked"] and not _is_movers_team(rules, game, board["colour_at"][CENTRE]):
        raise InputError("centre_locked: no marble of the mover's team is in the centre")
    if "barred" in given:
        with blame("barred"):
            board["barred"] = _barred_hole(rules, game, given["barred"])
    elif rules.seven == "split":
        raise InputError('"barred" is missing. Set it to the [seat, hole] of the marble that made the first part')


def _barred_hole(rules: Rules, game: Any, barred: object) -> int:
    seat, name = [*typed.listed(barred, "[seat, hole]", 2), None, None][:2]
    colour = _seat(rules, seat, "its seat")
    hole = read_hole(rules, colour, name)
    left_the_centre = hole == CENTRE and rules.seven == "steps"
    if game["board"]["colour_at"][hole] != colour or left_the_centre or not _is_movers_team(rules, game, colour):
        raise InputError(f"seat {colour} has no marble on {show(name)} that this 7 could have moved there")
    return hole


def _is_movers_team(rules: Rules, game: Any, colour: int) -> bool:
    return colour != NONE and colour % rules.teams == game["to_move"] % rules.teams
