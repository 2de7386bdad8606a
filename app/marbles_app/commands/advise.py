"""`marbles advise`."""

import argparse
import functools

import numpy as np

from marbles_agents import load
from marbles_agents.advice import BUDGET, MAX_BUDGET, MAX_SECONDS, Advice, Ranking, rank_turns
from marbles_envs.position import read_position
from marbles_envs.render.scene import Scene
from marbles_envs.render.text import ansi_picture
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.view import View, read_view

from ..output import emit, print_json
from ..table.editor import assumptions
from ..table.narration import hand_of
from .common import add_json, add_seed, typed_positions_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a position (.json), or one a line (.jsonl)")
    parser.add_argument("--agent", metavar="A", default="master", help="who judges; default: master")
    parser.add_argument("--top", metavar="N", default=8, help="how many turns the text shows; default: 8")
    parser.add_argument("--budget", metavar="N", help=f"the most rollouts for each position; default: {BUDGET}")
    parser.add_argument("--seconds", metavar="S", help="search each position for this long; the result may then vary")
    add_seed(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    seed = typed.seed(arguments.seed)
    top = typed.whole(arguments.top, "--top", 1, 1_000_000)
    budget = None if arguments.budget is None else typed.whole(arguments.budget, "--budget", 1, MAX_BUDGET)
    seconds = None if arguments.seconds is None else typed.number(arguments.seconds, "--seconds", 0.001, MAX_SECONDS)
    adviser = functools.lru_cache(maxsize=16)(lambda rules: load(arguments.agent, rules, seed))
    for where, position in typed_positions_in(arguments.file):
        with blame(where):
            agent = adviser(read_position(position, seed=seed).rules)
            # As typed, since advice must tell the cards that were seen from those that were filled in.
            ranking = rank_turns(position, agent, seed, budget, seconds=seconds)
        if arguments.json:
            assumed = {"assumed": ranking.assumed} if ranking.assumed else {}
            print_json({"agent": agent.name, "moves": ranking.as_json()} | assumed)
            continue
        if where != arguments.file:
            emit(where)
        view = read_view(position, seed=seed)
        emit(_picture(view))
        heading = f"Seat {ranking.turns.seat}'s chance of winning after each turn (95% interval), by {agent.name}:"
        emit("\n".join([heading, *_lines(ranking, top)]) if ranking.turns else "The game is over.")
        if view.assumed:
            clauses = assumptions(view.game, view.assumed, [f"seat {seat}" for seat in range(view.rules.players)])
            said = "; ".join(f'{clause} ("{key}")' for clause, key in zip(clauses, view.assumed, strict=True))
            emit(f"Assumed, since the position does not say: {said}.")


def _picture(view: View) -> str:
    """The position as it was read, without any card that was made up."""
    scene = Scene(view.game)
    scene.last_card = None
    held = [] if view.game.over[0] else [f"Seat {view.seat} holds: {' '.join(hand_of(view.game, view.seat))}"]
    return "\n".join([ansi_picture(scene), *held, ""])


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
    return f"  {advice.win_chance:6.1%} ({100 * advice.low:4.1f} to {100 * advice.high:4.1f})  {advice.turn.words()}"
