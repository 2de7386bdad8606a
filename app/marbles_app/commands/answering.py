"""What `habit`, `balance` and `review` share."""

import argparse
from collections.abc import Iterable
from typing import Any

from marbles_envs.util.progress import say
from marbles_training.arena.matches import MAX_GAMES
from marbles_training.strategy.answer import Answer
from marbles_training.strategy.playing import GAMES

from ..output import emit, print_json
from .common import add_json, add_seed
from .match import add_threads


def add_games(parser: argparse.ArgumentParser) -> None:
    games = f"for each, up to {MAX_GAMES:,}; default: {GAMES:,}, which gives a rate to within two points"
    parser.add_argument("--games", metavar="N", default=GAMES, help=games)


def add_answer_flags(parser: argparse.ArgumentParser) -> None:
    add_seed(parser)
    report = "also write a page with plots and boards: report.html in this folder, or a file that ends in .html"
    parser.add_argument("--report", metavar="DIR", help=report)
    add_threads(parser)
    add_json(parser)


def give(answer: Answer, lines: Iterable[Any], arguments: argparse.Namespace) -> None:
    """Print it, or with --json its `lines`. The report comes last, so that a failure to write it loses nothing."""
    if arguments.json:
        for line in lines:
            print_json(line)
    else:
        emit(answer)
    if arguments.report is not None:
        say(f"Report: {answer.write_report(arguments.report)}")
