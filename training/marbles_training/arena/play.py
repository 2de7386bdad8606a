"""Playing games to their ends, with one call of each agent a step."""

from collections.abc import Sequence

import numpy as np

from marbles_agents.agent import Agent
from marbles_agents.user import UserAgent
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games

from .clock import Clock
from .failures import checked_actions


class Watcher:
    """Is shown every action, the forced ones too."""

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        """`actions` are about to be taken in the games `rows`."""

    def after(self, games: Games, rows: Array) -> None:
        """They have been taken."""


def play_out(
    games: Games,
    agents: Sequence[Agent],
    seats: Array,
    watchers: Sequence[Watcher] = (),
    clock: Clock | None = None,
) -> tuple[Array, Array]:
    """Play every game to its end. `seats` is int[games, players]: which of `agents` has each seat.

    An agent is asked only where there is a choice, and watchers change nothing in what it is asked.
    Returns the game and the action of each choice, in the order in which they were made.
    """
    clock = clock or Clock()
    chosen_in, choices = [np.zeros(0, np.int32)], [np.zeros(0, np.int16)]
    _play_forced(games, games.everyone, watchers)
    while len(rows := np.flatnonzero(~games.over)):
        actions = choose_actions(games, rows, agents, seats, clock)
        chosen_in.append(rows.astype(np.int32))
        choices.append(actions.astype(np.int16))
        if watchers:
            _step(games, rows, actions, watchers)
            _play_forced(games, rows, watchers)
        else:
            games.step(actions, rows, skip_forced=True)
    return np.concatenate(chosen_in), np.concatenate(choices)


def choose_actions(games: Games, rows: Array, agents: Sequence[Agent], seats: Array, clock: Clock) -> Array:
    movers = seats[rows, games.to_move[rows]]
    actions = np.empty(len(rows), np.int64)
    for index, agent in enumerate(agents):
        own = np.flatnonzero(movers == index)
        if not len(own):
            continue
        # Such an agent gets the same calls either way, and so each of its moves can have a time of its own.
        singly = clock.limited and isinstance(agent, UserAgent) and agent.one_by_one
        for places in own[:, None] if singly else [own]:
            asked = rows[places]
            with clock.asking(agent.name, games, asked):
                actions[places] = checked_actions(agent, games, asked)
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
