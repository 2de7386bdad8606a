"""`marbles teamwork`."""

import argparse

from marbles_training.studies.partnering import GAMES, teamwork

from .common import add_json, add_rules, add_seed, print_json
from .match import AGENT_HELP, add_limits, note_rounding, playing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=AGENT_HELP)
    add_rules(parser)
    parser.add_argument("--games", metavar="N", default=GAMES, help=f"beside each partner; default: {GAMES:,}")
    add_seed(parser)
    add_limits(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    limits = {"threads": arguments.threads, "move_seconds": arguments.move_seconds}
    with playing():
        result = teamwork(arguments.agent, arguments.rules, arguments.games, arguments.seed, progress=True, **limits)
    note_rounding(arguments.games, result.games, result.rules)
    if arguments.json:
        print_json(result.as_json())
        return
    games = f"{result.games:,} games each against {result.opponents} in {result.rules}, seed {result.seed}"
    print(f"{result.agent} beside the strangers of version {result.partners_version}: {games}")
    print(f"{'Partner':<11} {'Wins':>6}  {'95% interval':<16}  {'Twins':>6}  Style")
    for row in result.partners:
        within = f"{row['low']:6.1%} to {row['high']:6.1%}"
        print(f"{row['partner']:<11} {row['win_rate']:6.1%}  {within}  {row['twin_win_rate']:6.1%}  {row['style']}")
    print(f"Score: {result.score:.1%} (95% interval {result.low:.1%} to {result.high:.1%})")
    print(f"Beside their twins, the partners average {result.twin_score:.1%}.")
