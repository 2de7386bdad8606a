"""`marbles moves`."""

import argparse

from marbles_envs.position.turns import whole_turns
from marbles_envs.util import typed

from ..output import emit, print_json
from .common import add_json, add_seed, positions_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a position (.json), or one a line (.jsonl)")
    add_seed(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    for where, games in positions_in(arguments.file, typed.seed(arguments.seed)):
        turns = whole_turns(games)
        if arguments.json:
            print_json({"moves": turns.as_json()})
            continue
        if where != arguments.file:
            emit(where)
        count = f"{len(turns):,} legal turn{'s' * (len(turns) != 1)}"
        heading = f"Seat {games.to_move[0]} has {count}:" if turns else "The game is over."
        emit("\n  ".join([heading, *turns.texts()]))
