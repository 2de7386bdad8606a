"""Lines of play: a move made in a guessed world, an agent playing every seat from there, and what comes of it."""

from typing import Any

import numpy as np

from marbles_envs import Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, take_structs

from ..agent import Agent, ValuedAgent
from ..scripted.race import counted_spots, race_chances
from ..seated import Seated
from ..value.agent import Master

BATCH = 2048  # games simulated at once, at about 6 KB each
LAPS = 2  # before a policy's value is asked. After one lap, its errors hide much of what a move is worth
PLAYOUT_LAPS = 1000  # as long as a game may last under the usual `max_turns`


def open_lines(rules: Rules, worlds: Array, actions: Array) -> Games:
    """Play int[lines, parts] `actions` in `worlds`, which this changes. -1 pads a short turn."""
    games = Games.of(rules, worlds)
    for column in actions.T:
        rows = np.flatnonzero(column != NONE)
        games.step(column[rows], rows)
    return games


def play_lines(agent: Agent, worlds: Array, world_of: Array, actions: Array, laps: int) -> Array:
    """float[lines]: team 0's chance of winning after `actions[line]` in `worlds[world_of[line]]` and `laps` more laps.

    A lap ends when seat 0 is to move again, so that lines are compared at like moments, and by the one seat that knows
    which cards it kept. A game that is cut off counts as an equal share.
    """
    if isinstance(agent, Master):
        return agent.play_lines(worlds, world_of, actions, laps)
    chances = np.empty(len(actions))
    for start in range(0, len(actions), BATCH):
        lines = slice(start, start + BATCH)
        state = take_structs(worlds, world_of[lines])
        last_turn = state["turn"] + laps * agent.rules.players
        seated = seat_everywhere(agent, state, actions[lines])
        games = open_lines(agent.rules, state, actions[lines])
        _play_laps(seated, games, last_turn)
        chances[lines] = _judge(_with_no_past(agent), games)
    return chances


def seat_everywhere(agent: Agent, worlds: Array, actions: Array | None = None) -> Seated:
    """The agent in every seat. To one with a state, each world is a game of its own that begins with `actions`."""
    seated = Seated(agent, len(worlds))
    seated.begin(np.arange(len(worlds)), worlds, np.ones((len(worlds), agent.rules.players), bool), actions)
    return seated


def play_on(seated: Seated, games: Games, rows: Array, skip_forced: bool = False) -> None:
    """Let the agent take one action in each of these games."""
    actions = seated.act(rows, *games.observe(rows))
    games.step(actions, rows, skip_forced)
    seated.follow(rows, actions, skip_forced)


def _play_laps(seated: Seated, games: Games, last_turn: Array) -> None:
    turn, steps_left = games.state["turn"], games.state["board"]["steps_left"]
    forced = np.flatnonzero(games.legal["count"] == 1)  # a policy is trained on choices, so it is never asked of these
    actions = games.legal["items"]["action"][forced, 0]
    games.step(actions, forced, skip_forced=True)
    seated.follow(forced, actions, skip_forced=True)
    while True:
        back = (games.to_move == 0) & (steps_left == 0) & (turn > last_turn - games.rules.players)
        rows = np.flatnonzero(~(games.over | back | (turn >= last_turn)))
        if not len(rows):
            return
        play_on(seated, games, rows, skip_forced=True)


def _with_no_past(agent: Agent) -> Agent:
    """An agent with a state may need `begin` before it can judge."""
    if not (agent.has_state and isinstance(agent, ValuedAgent)):
        return agent
    judge: Any = agent.spawn(0)
    judge.begin(0)
    return judge


def _judge(agent: Agent, games: Games) -> Array:
    teams = games.rules.teams
    rows = np.flatnonzero(~games.over)
    chances = np.where(games.winner == NONE, 1 / teams, games.winner == 0)
    if len(rows) and isinstance(agent, ValuedAgent):
        movers_view = agent.win_chances(games.observe(rows)[0])
        chances[rows] = movers_view[np.arange(len(rows)), -games.to_move[rows] % teams]
    elif len(rows):
        chances[rows] = race_chances(games.rules, counted_spots(games.rules, games.state["board"])[rows])
    return chances
