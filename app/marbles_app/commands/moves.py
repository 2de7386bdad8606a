"""`marbles moves`."""

import argparse
import sys

from marbles_envs.position.turns import whole_turns
from marbles_envs.util import typed

from .common import add_json, add_seed, positions_in, print_json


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
            print(where)
        count = f"{len(turns):,} legal turn{'s' * (len(turns) != 1)}"
        print(f"Seat {games.to_move[0]} has {count}:" if turns else "The game is over.")
        sys.stdout.writelines(f"  {text}\n" for text in turns.texts())
