"""`marbles teamwork`."""

import argparse

from marbles_training.studies.partnering import GAMES, teamwork

from ..output import emit, print_json
from .common import add_json, add_rules, add_seed
from .match import AGENT_HELP, add_limits, note_rounding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=AGENT_HELP)
    add_rules(parser)
    parser.add_argument("--games", metavar="N", default=GAMES, help=f"beside each partner; default: {GAMES:,}")
    add_seed(parser)
    add_limits(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    limits = {"threads": arguments.threads, "move_seconds": arguments.move_seconds}
    result = teamwork(arguments.agent, arguments.rules, arguments.games, arguments.seed, progress=True, **limits)
    note_rounding(arguments.games, result.games, result.rules)
    if arguments.json:
        print_json(result.as_json())
        return
    games = f"{result.games:,} games each against {result.opponents} in {result.rules}, seed {result.seed}"
    emit(f"{result.agent} beside the strangers of version {result.partners_version}: {games}")
    emit(f"{'Partner':<11} {'Wins':>6}  {'95% interval':<16}  {'Twins':>6}  Style")
    for row in result.partners:
        within = f"{row['low']:6.1%} to {row['high']:6.1%}"
        emit(f"{row['partner']:<11} {row['win_rate']:6.1%}  {within}  {row['twin_win_rate']:6.1%}  {row['style']}")
    emit(f"Score: {result.score:.1%} (95% interval {result.low:.1%} to {result.high:.1%})")
    emit(f"Beside their twins, the partners average {result.twin_score:.1%}.")
    total = result.games * len(result.partners)
    for key, who in (("cut_off", result.agent), ("twin_cut_off", "the twins")):
        if cut_off := sum(row[key] for row in result.partners):
            emit(f"Of the {total:,} games of {who}, {cut_off:,} were cut off, and count as par.")
