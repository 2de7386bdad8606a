"""`marbles advise`."""

import argparse
import functools
import sys
from contextlib import redirect_stdout

import numpy as np

from marbles_agents import load
from marbles_agents.advice import BUDGET, MAX_BUDGET, Advice, Ranking, rank_turns
from marbles_envs.position import read_position
from marbles_envs.util import typed
from marbles_envs.util.errors import blame

from .common import add_json, add_seed, print_json, typed_positions_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a position (.json), or one a line (.jsonl)")
    parser.add_argument("--agent", metavar="A", default="master", help="who judges; default: master")
    parser.add_argument("--top", metavar="N", default=8, help="how many turns the text shows; default: 8")
    parser.add_argument("--budget", metavar="N", help=f"lines of play to try in each position; default: {BUDGET}")
    add_seed(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    seed = typed.seed(arguments.seed)
    top = typed.whole(arguments.top, "--top", 1, 1_000_000)
    budget = None if arguments.budget is None else typed.whole(arguments.budget, "--budget", 1, MAX_BUDGET)
    adviser = functools.lru_cache(maxsize=16)(lambda rules: load(arguments.agent, rules, seed))
    for where, position in typed_positions_in(arguments.file):
        with blame(where), redirect_stdout(sys.stderr):  # what a user's agent prints is no part of the result
            games = read_position(position, seed=seed)
            agent = adviser(games.rules)
            # As typed, since advice must tell the cards that were seen from those that were filled in.
            ranking = rank_turns(position, agent, seed, budget)
        if arguments.json:
            print_json({"agent": agent.name, "moves": ranking.as_json()})
            continue
        if where != arguments.file:
            print(where)
        heading = f"Seat {games.to_move[0]}'s chance of winning after each turn, by {agent.name}:"
        print("\n".join([heading, *_lines(ranking, top)]) if ranking.turns else "The game is over.", flush=True)


def _lines(ranking: Ranking, top: int) -> list[str]:
    """The top few, and then the best use of each other card, which a 7's many outcomes would otherwise bury."""
    best_places = np.sort(np.unique(ranking.turns.cards[ranking.order], return_index=True)[1])
    shown = ranking.advice(ranking.order[:top])
    others = ranking.advice(ranking.order[best_places[best_places >= top]])
    lines = [_line(advice) for advice in shown]
    if others:
        lines += ["The best with each other card:", *map(_line, others)]
    if hidden := len(ranking.turns) - len(shown) - len(others):
        lines.append(f"{hidden:,} more not shown; --top N shows more, and --json all.")
    return lines


def _line(advice: Advice) -> str:
    return f"  {advice.win_chance:6.1%}  {advice.turn.words()}"
