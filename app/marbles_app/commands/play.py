"""`marbles play`."""

import argparse
import sys
from typing import Any

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.position import write_position
from marbles_envs.rules import PRESETS
from marbles_envs.util import typed
from marbles_envs.util.errors import blame

from ..table.saves import Saves
from ..table.seating import BUILT_IN, MASTER, PERSON, Bench, read_seats
from ..table.session import Session
from ..table.terminal.dialogue import Terminal
from ..table.wishes import Wishes
from .common import add_rules, positions_in

PORT = 8765


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    """The flags that `replay` shares."""
    parser.add_argument("--port", metavar="P", default=PORT, help=f"on 127.0.0.1; 0 for any free one; default: {PORT}")
    parser.add_argument("--no-browser", action="store_true", help="print the address, and open no browser")
    parser.add_argument("--adviser", metavar="AGENT", default=MASTER, help="for hints and reviews; default: master")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rules(parser, default=None)
    add_table_flags(parser)
    parser.add_argument("--terminal", action="store_true", help="play here, without a browser")
    parser.add_argument(
        "--seats",
        metavar="WHO",
        nargs="+",
        help="for each seat person, person:NAME or an agent; default: you and masters",
    )
    parser.add_argument(
        "--agent", metavar="AGENT", action="append", default=[], help="offer this agent too; may be repeated"
    )
    parser.add_argument(
        "--strict", action="store_true", help="a laid card must be played, and in jokers you draw yourself"
    )
    parser.add_argument("--position", metavar="FILE", help="begin from this position")
    parser.add_argument("--seed", metavar="S", help="the same seed gives the same deal; default: a fresh one")
    parser.add_argument("--new", action="store_true", help="do not go on with the last game")
    parser.add_argument("--saves", metavar="FOLDER", help="where games are saved; default: your data folder")


def _seat(word: str) -> dict[str, str]:
    kind, _, name = (piece.strip() for piece in word.partition(":"))
    if kind.lower() == PERSON:
        return {"player": PERSON, "name": name}
    return {"player": kind.lower() if word.strip().lower() in BUILT_IN else word}


def _position(file: str, rules: Rules | None, seed: int | None) -> tuple[Rules, dict[str, Any]]:
    for where, games in positions_in(file, typed.seed(seed)):
        if rules not in (None, games.rules):
            raise InputError(f"{where}: the position is for {games.rules}, and --rules is {rules}")
        return games.rules, write_position(games)
    raise InputError(f"{file}: it holds no position")


def _wishes(arguments: argparse.Namespace) -> Wishes:
    rules = None if arguments.rules is None else load_rules(arguments.rules)
    seed = None if arguments.seed is None else typed.seed(arguments.seed)
    position = None
    if arguments.position:
        rules, position = _position(arguments.position, rules, seed)
    with blame("--seats"):
        seats = arguments.seats and read_seats(rules or load_rules(), [_seat(word) for word in arguments.seats])
    return Wishes(rules, seats, arguments.strict, seed, position, arguments.new)


def _try_out(bench: Bench, spelling: str, candidates: list[Rules]) -> None:
    """A policy for another game is no mistake where the page can still choose that game."""
    errors = []
    for rules in candidates:
        try:
            bench.load(spelling, rules, 0)
            return
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _bench(arguments: argparse.Namespace, wishes: Wishes) -> Bench:
    rules, seats = wishes.table()
    bench = Bench([*arguments.agent, *(seat.player for seat in seats if not seat.is_person)], arguments.adviser)
    for spelling in dict.fromkeys([*bench.names, bench.adviser]):
        if spelling not in BUILT_IN:  # a misspelling is better met now than in mid-game
            _try_out(bench, spelling, [rules] if arguments.terminal else [rules, *map(load_rules, PRESETS)])
    return bench


def _play_here(saves: Saves, bench: Bench, wishes: Wishes) -> None:
    if name := wishes.game_to_resume(saves):
        session = Session.resume(saves, bench, name)
        print("Going on with the last game. To begin another, give --new.")
    else:
        session = Session.begin(saves, bench, *wishes.table(), wishes.strict, wishes.seed, wishes.position)
    for notice in session.notices:
        print(notice)
    Terminal(session).run()
    path = saves.path(session.name)
    if session.record.over:
        print(f'To review the game: marbles replay "{path}" --review', file=sys.stderr)
    else:
        print(f"The game is saved in {path}. To go on, run the same command without --new.", file=sys.stderr)


def run(arguments: argparse.Namespace) -> None:
    wishes = _wishes(arguments)
    saves = Saves(arguments.saves)
    bench = _bench(arguments, wishes)
    if arguments.terminal:
        with saves.held():
            return _play_here(saves, bench, wishes)
    from ..table.web.api import TableApi
    from ..table.web.server import listen, serve

    with listen(arguments.port) as listener, saves.held():
        print(f"Every turn is saved in {saves.folder}", file=sys.stderr)
        serve(TableApi(saves, bench, wishes).endpoints(), listener, not arguments.no_browser)
