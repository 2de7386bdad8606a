"""`marbles moves`."""

import argparse

from marbles_envs.position.turns import whole_turns
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.view import read_view

from ..output import emit, print_json
from .common import add_json, add_seed, typed_positions_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a position (.json), or one a line (.jsonl)")
    add_seed(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    seed = typed.seed(arguments.seed)
    for where, position in typed_positions_in(arguments.file):
        with blame(where):
            turns = whole_turns(read_view(position, seed=seed).game)
        if arguments.json:
            print_json({"moves": turns.as_json()})
            continue
        if where != arguments.file:
            emit(where)
        count = f"{len(turns):,} legal turn{'s' * (len(turns) != 1)}"
        heading = f"Seat {turns.seat} has {count}:" if turns else "The game is over."
        emit("\n  ".join([heading, *turns.texts()]))
