"""Playing games to their ends, with one call of each agent a step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from marbles_agents.agent import Agent, AgentError
from marbles_agents.seated import Seated
from marbles_agents.user import UserAgent
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games

from .clock import Clock
from .failures import checked_actions, failure_at


class Watcher:
    """Is shown every action, the forced ones too."""

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        """`actions` are about to be taken in the games `rows`."""

    def after(self, games: Games, rows: Array) -> None:
        """They have been taken."""


class _Teller(Watcher):
    """Tells an agent with a state what happens in its games, on its own time."""

    def __init__(self, seated: Seated, games: Games, seats: Array, clock: Clock) -> None:
        self._seated = seated
        self._clock = clock
        with self._telling(games, games.everyone):
            seated.begin(games.everyone, games.state, seats)

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        with self._telling(games, rows):
            self._seated.follow(rows, actions)

    @contextmanager
    def _telling(self, games: Games, rows: Array) -> Iterator[None]:
        try:
            with self._clock.asking(self._seated.agent.name, games, rows):
                yield
        except AgentError as error:
            raise failure_at(str(error), games, rows[error.row]) from error


def play_out(
    games: Games,
    agents: Sequence[Agent],
    seats: Array,
    watchers: Sequence[Watcher] = (),
    clock: Clock | None = None,
    seed: int = 0,
) -> tuple[Array, Array]:
    """Play every game to its end. `seats` is int[games, players]: which of `agents` has each seat.

    An agent is asked only where there is a choice, and watchers change nothing in what it is asked.
    `seed` is for the objects of agents with a state.
    Returns the game and the action of each choice, in the order in which they were made.
    """
    clock = clock or Clock()
    players = [Seated(agent, len(games), seed) for agent in agents]
    tellers = [_Teller(one, games, seats == index, clock) for index, one in enumerate(players) if one.has_state]
    watchers = [*watchers, *tellers]
    chosen_in = [np.zeros(0, np.int32)]
    choices = [np.zeros(0, np.int32)]
    _play_forced(games, games.everyone, watchers)
    while len(rows := np.flatnonzero(~games.over)):
        actions = choose_actions(games, rows, players, seats, clock)
        chosen_in.append(rows.astype(np.int32))
        choices.append(actions.astype(np.int32))
        if watchers:
            _step(games, rows, actions, watchers)
            _play_forced(games, rows, watchers)
        else:
            games.step(actions, rows, skip_forced=True)
    return np.concatenate(chosen_in), np.concatenate(choices)


def choose_actions(games: Games, rows: Array, players: Sequence[Agent | Seated], seats: Array, clock: Clock) -> Array:
    movers = seats[rows, games.to_move[rows]]
    actions = np.empty(len(rows), np.int64)
    for index, player in enumerate(players):
        agent = player.agent if isinstance(player, Seated) else player
        own = np.flatnonzero(movers == index)
        if not len(own):
            continue
        # Such an agent gets the same calls either way, and so each of its moves can have a time of its own.
        singly = clock.limited and isinstance(agent, UserAgent) and agent.one_by_one
        timed = not (clock.limited and agent.limit_moves(clock.limit))
        for places in own[:, None] if singly else [own]:
            asked = rows[places]
            with clock.asking(agent.name, games, asked, timed):
                actions[places] = checked_actions(player, games, asked)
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
