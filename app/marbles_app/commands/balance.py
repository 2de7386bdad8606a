"""`marbles balance`."""

import argparse

from marbles_training.strategy import balance
from marbles_training.strategy.playing import MAX_GIVEN

from .answering import add_answer_flags, add_games, give
from .common import RULES_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rules", metavar="RULES", nargs="+", help=f"{RULES_HELP}; up to {MAX_GIVEN}")
    add_games(parser)
    add_answer_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    result = balance(arguments.rules, arguments.games, arguments.seed, threads=arguments.threads, progress=True)
    give(result, [result.as_json()], arguments)
