"""`marbles advise`."""

import argparse
import functools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marbles_agents import Agent, load
from marbles_agents.advice import BUDGET, MAX_BUDGET, Advice, advise
from marbles_envs import InputError, Rules
from marbles_envs.position import read_position
from marbles_envs.rules import rules_named_in
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.files import read_json, read_json_lines

from .common import add_json, add_seed, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a position (.json), or one a line (.jsonl)")
    parser.add_argument("--agent", metavar="A", help="who judges; default: champion, or expert where none fits")
    parser.add_argument("--top", metavar="N", default=8, help="how many turns the text shows; default: 8")
    parser.add_argument("--budget", metavar="N", help=f"lines of play to try in each position; default: {BUDGET}")
    add_seed(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    seed, top = typed.seed(arguments.seed), typed.whole(arguments.top, "--top", 1, 1_000_000)
    budget = None if arguments.budget is None else typed.whole(arguments.budget, "--budget", 1, MAX_BUDGET)
    adviser = functools.lru_cache(maxsize=16)(lambda rules: _adviser(arguments.agent, rules, seed))
    for where, position in _positions(arguments.file):
        with blame(where):
            games = read_position(position, seed=seed)
            agent = adviser(games.rules)
            ranked = advise(position, agent, seed, budget)
        if arguments.json:
            print_json({"agent": agent.name, "moves": [advice.as_json() for advice in ranked]})
            continue
        if where != arguments.file:
            print(where)
        heading = f"Seat {games.to_move[0]}'s chance of winning after each turn, by {agent.name}:"
        print("\n".join([heading, *_lines(ranked, top)]) if ranked else "The game is over.", flush=True)


def _positions(file: str) -> Iterator[tuple[str, Any]]:
    """Positions as they were typed, since advice must tell the cards that were seen from those that were filled in."""
    many = Path(file).suffix.lower() in (".jsonl", ".ndjson")
    for line, position in read_json_lines(file) if many else [(0, read_json(file))]:
        if isinstance(position, dict):
            position = {k: rules_named_in(file, v) if k.strip().lower() == "rules" else v for k, v in position.items()}
        yield f"{file}: line {line}" if many else file, position


def _adviser(spelling: str | None, rules: Rules, seed: int) -> Agent:
    if spelling is not None:
        return load(spelling, rules, seed)
    try:
        return load("champion", rules, seed)
    except InputError:
        print(f"No champion fits {rules}, so expert advises, from playouts.", file=sys.stderr)
        return load("expert", rules, seed)


def _lines(ranked: list[Advice], top: int) -> list[str]:
    """The top few, and then the best use of each other card, which a 7's many outcomes would otherwise bury."""
    shown, cards = ranked[:top], {advice.turn.card for advice in ranked[:top]}
    others = []
    for advice in ranked[top:]:
        if advice.turn.card not in cards:
            cards.add(advice.turn.card)
            others.append(advice)
    lines = [_line(advice) for advice in shown]
    if others:
        lines += ["The best with each other card:", *map(_line, others)]
    if hidden := len(ranked) - len(shown) - len(others):
        lines.append(f"{hidden:,} more not shown; --top N shows more, and --json all.")
    return lines


def _line(advice: Advice) -> str:
    return f"  {advice.win_chance:6.1%}  {advice.turn.words()}"
