"""`marbles rules`."""

import argparse

from marbles_envs.render.rulebook import rulebook
from marbles_envs.rules import load_rules

from ..output import emit, print_json
from .common import RULES_HELP, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("name", metavar="R", nargs="?", help=f"{RULES_HELP}; default: tock")
    either.add_argument("--rules", metavar="R", help="the same, spelt as in the other commands")
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    rules = load_rules(next(name for name in (arguments.name, arguments.rules, "tock") if name is not None))
    if arguments.json:
        print_json(rules.options())
    else:
        emit(rulebook(rules))
