"""A finished game in a terminal: stepping through it, and its review."""

import math

from marbles_agents.levels import LEVELS
from marbles_envs import InputError
from marbles_envs.position.words import listed
from marbles_envs.render.scene import Scene
from marbles_envs.render.text import ansi_picture
from marbles_envs.util import typed

from ..table.coach import Review
from ..table.playback import Playback
from ..table.progress import next_level
from .screen import ask, print_hands, print_log

CHART_ROWS = 15
REPLAY_KEYS = "Enter: next, b: back, a number: that turn, a: all the rest, q: quit"


def print_frame(playback: Playback, turn: int) -> None:
    scene = Scene(playback.frame(turn))
    if turn == 0:
        scene.last_card = None  # the pile of a given position may have been made up
    print(ansi_picture(scene, playback.names))
    print_hands(playback.hands(turn), playback.names)


def print_rest(playback: Playback, turn: int) -> None:
    print_log(playback.log[turn:], playback.names)
    print_frame(playback, playback.turns)


def step_through(playback: Playback, turn: int) -> None:
    """When the input ends, the rest of the game is printed."""
    print_frame(playback, turn)
    while True:
        try:
            line = ask(f"[{turn}/{playback.turns}] {REPLAY_KEYS}:")
        except EOFError:
            line = "a"
        if line in ("q", "quit") or (turn == playback.turns and line in ("", "a")):
            return
        if line == "a":
            return print_rest(playback, turn)
        wanted = {"": turn + 1, "b": max(0, turn - 1)}.get(line, line)
        try:
            turn = typed.whole(wanted, "a turn", 0, playback.turns)
        except InputError as error:
            print(error)
            continue
        print()
        print_log(playback.log[:turn][-1:], playback.names)
        print_frame(playback, turn)


def print_review(review: Review, again: str) -> None:
    """`again` is the flags with which `marbles play` sets this game up once more."""
    name = review.playback.names[review.seat]
    print(f"{name}'s chance of winning, as {review.coach.adviser.name} sees it:")
    stride = max(1, math.ceil(len(review.verdicts) / CHART_ROWS))
    for verdict in review.verdicts[::stride]:
        print(f"  turn {verdict.turn:4}  {verdict.chance:4.0%}  {'#' * round(40 * verdict.chance)}")
    print("Costliest moves:" if review.costliest() else "No move was a clear mistake.")
    for verdict in review.costliest():
        print(f"  turn {verdict.turn:4}  {-verdict.cost:4.0%}  {verdict.played}")
        print(f"{'why:':>18} it {verdict.reason}")
        print(f"{'better:':>18} {verdict.best}")
    if forgotten := review.forgotten_draws():
        turns = f"turn{'s' if len(forgotten) > 1 else ''} {listed(forgotten)}"
        print(f"{name} forgot to draw on {turns}. Each time costs a card for the rest of the game.")
    if suggestion := next_level(review):
        print(f"{suggestion.text} To do so: marbles play --level {LEVELS.index(suggestion.agent) + 1} {again}")
