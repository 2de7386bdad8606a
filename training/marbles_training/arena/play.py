"""Playing games to their ends, with one call of each agent a step."""

from collections.abc import Sequence

import numpy as np

from marbles_agents.agent import Agent
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games

from .failures import checked_actions


class Watcher:
    """Is shown every action, the forced ones too."""

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        """`actions` are about to be taken in the games `rows`."""

    def after(self, games: Games, rows: Array) -> None:
        """They have been taken."""


def play_out(games: Games, agents: Sequence[Agent], seats: Array, watchers: Sequence[Watcher] = ()) -> None:
    """Play every game to its end. `seats` is int[games, players]: which of `agents` has each seat.

    An agent is asked only where there is a choice, and watchers change nothing in what it is asked.
    """
    _play_forced(games, games.everyone, watchers)
    while len(rows := np.flatnonzero(~games.over)):
        actions = choose_actions(games, rows, agents, seats)
        if watchers:
            _step(games, rows, actions, watchers)
            _play_forced(games, rows, watchers)
        else:
            games.step(actions, rows, skip_forced=True)


def choose_actions(games: Games, rows: Array, agents: Sequence[Agent], seats: Array) -> Array:
    movers, actions = seats[rows, games.to_move[rows]], np.empty(len(rows), np.int64)
    for index, agent in enumerate(agents):
        if (own := movers == index).any():
            actions[own] = checked_actions(agent, games, rows[own])
    return actions


def _play_forced(games: Games, rows: Array, watchers: Sequence[Watcher]) -> None:
    while len(rows := rows[games.legal["count"][rows] == 1]):
        _step(games, rows, games.legal["items"]["action"][rows, 0], watchers)


def _step(games: Games, rows: Array, actions: Array, watchers: Sequence[Watcher]) -> None:
    for watcher in watchers:
        watcher.before(games, rows, actions)
    games.step(actions, rows)
    for watcher in watchers:
        watcher.after(games, rows)
