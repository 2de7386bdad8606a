"""`marbles imitate`."""

import argparse
import sys
from contextlib import redirect_stdout

from marbles_training.imitation import HELD_OUT, imitate

from .common import RULES_HELP, add_json, add_seed, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    records = "game records, or a folder of them such as the table's saved games"
    parser.add_argument("records", metavar="FILE", nargs="+", help=records)
    parser.add_argument("--out", metavar="DIR", required=True, help="a new folder, which is then an agent")
    parser.add_argument("--player", metavar="NAME", help="learn only this player's moves; default: everybody's")
    parser.add_argument("--rules", metavar="R", help=f"learn only from games under these: {RULES_HELP}")
    features = "a feature set, or your module:name; default: foresight where it fits, and otherwise basic"
    parser.add_argument("--features", metavar="X", help=features)
    held_out = f"the share of the games that judge the policy, and are not learned from; default: {HELD_OUT}"
    parser.add_argument("--held-out", metavar="P", default=HELD_OUT, help=held_out)
    add_seed(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("player", "rules", "features", "held_out", "seed")}
    with redirect_stdout(sys.stderr):  # what a user's features print is no part of the result
        result = imitate(arguments.records, arguments.out, progress=True, **options)
    if arguments.json:
        print_json(result.as_json())
        return
    whose = "" if result.player is None else f" by {result.player}"
    print(f"Read {result.decisions:,} choices{whose} in {result.games:,} different games of {result.rules}.")
    held = f"{result.held_out_games:,} of the games" if result.held_out_games else "the end of the game"
    print(f"Held out {held}, with {result.held_out_decisions:,} choices.")
    print(f"The policy agrees with {result.agreement:.1%} of those, and chance would with {result.chance:.1%}.")
    print(f"{result.folder} is now an agent, and marbles train can take it as --start-from.")
