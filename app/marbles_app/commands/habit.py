"""`marbles habit`."""

import argparse

from marbles_training.strategy import habit
from marbles_training.strategy.playing import MAX_GIVEN

from .answering import add_answer_flags, add_games, give
from .common import add_rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=f"a habit in a TOML file; up to {MAX_GIVEN}")
    add_rules(parser)
    add_games(parser)
    add_answer_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    options = {"threads": arguments.threads, "progress": True}
    result = habit(arguments.files, arguments.rules, arguments.games, arguments.seed, **options)
    give(result, result.habits, arguments)
