"""The one loop that seats agents: for matches, training, Gymnasium and the table."""

import functools
import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from marbles_envs.engine.kernels import find_moves
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, take_structs
from marbles_envs.record import Record
from marbles_envs.util.locks import Lock, Locked

from .agent import Agent, AgentError, cause_of
from .features import Features, FeatureSet
from .scripted.distance import distances_for
from .seated import Seated, forced_moves


class Clock(Protocol):
    """Keeps the time of whoever is asked. `limit` is the seconds for a move, and may be infinite."""

    limit: float

    def asking(self, agent: str, games: Games, rows: Array, timed: bool) -> AbstractContextManager[Any]:
        """Is entered while the agent's own code deals with the games `rows`."""


class Watcher(Protocol):
    """Is shown every action, the forced ones too."""

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        """`actions` are about to be taken in the games `rows`."""

    def after(self, games: Games, rows: Array) -> None:
        """They have been taken."""


class Seating(Locked):
    """Agents in the seats of a batch of games.

    `rows` is always an array of distinct games. An agent that raises, or picks an illegal action, causes an AgentError
    whose `row` is its game.

    Args:
        games: the games, which `step` and `play` change.
        agents: by any numbers.
        seats: int[games, players], with the number of each seat's agent. Any other marks a seat that the caller plays.
            It is not copied: to change a game's players, write to it and call `begin`.
        seed: for the players of agents with a state; one for all, or one for each agent.
        clock: is told whenever an agent's own code runs. Under a limit, all agents are warmed up first.
    """

    def __init__(
        self,
        games: Games,
        agents: Mapping[int, Agent],
        seats: Array,
        seed: int | Mapping[int, int] = 0,
        clock: Clock | None = None,
    ) -> None:
        self.lock = Lock()  # so that a copy of its owner takes the games as they stand
        self.games = games
        self.seats = seats
        seeds = seed if isinstance(seed, Mapping) else dict.fromkeys(agents, seed)
        self.seated = {key: Seated(agent, len(games), seeds[key]) for key, agent in agents.items()}
        self.with_state = {key: seated for key, seated in self.seated.items() if seated.has_state}
        self._limit = clock.limit if clock else math.inf
        for seated in self.seated.values():
            if clock:
                seated.asking = functools.partial(clock.asking, seated.agent.name, games)
            if self._limit < math.inf:
                distances_for(games.rules)  # which the scripted players, the features and `View` all read
                seated.agent.warm_up()

    def begin(self, rows: Array) -> None:
        """These games begin as they now stand. Agents with a state get new players in them."""
        for key, seated in self.with_state.items() if len(rows) else ():
            seated.begin(rows, take_structs(self.games.state, rows), self.seats[rows] == key)

    def act(
        self,
        rows: Array,
        views: tuple[Array, Array] | None = None,
        described: tuple[FeatureSet, Features] | None = None,
    ) -> Array:
        """int64[rows]: each mover's legal action, or -1 where the mover is the caller's. Each agent is asked once.

        A caller that has the rows' observations and masks already passes them as `views`, and any features too.
        """
        movers = self.seats[rows, self.games.to_move[rows]]
        present = set(movers.tolist())
        if len(present) == 1 and (only := self.seated.get(*present)) and not views and self._limit == math.inf:
            return self._ask(only, rows, self.games.observe(rows), True)  # as for one game, where every call counts
        actions = np.full(len(rows), NONE)
        for key, seated in self.seated.items():
            if key not in present:
                continue
            agent, own = seated.agent, movers == key
            if described and (quick := agent.act_on_features(*described, own)) is not None:
                actions[own] = quick
                continue
            limited = self._limit < math.inf
            timed = not (limited and agent.limit_moves(self._limit))
            # Such an agent gets the same calls either way, and so each of its moves can have a time of its own.
            for places in np.argwhere(own) if limited and agent.one_by_one else own.nonzero():
                asked = rows[places]
                seen = (views[0][places], views[1][places]) if views else self.games.observe(asked)
                actions[places] = self._ask(seated, asked, seen, timed)
        return actions

    def _ask(self, seated: Seated, rows: Array, seen: tuple[Array, Array], timed: bool) -> Array:
        name = seated.agent.name
        with seated.asking(rows, timed):
            try:
                actions = np.asarray(seated.act(rows, *seen))
            except AgentError:
                raise
            except Exception as error:
                game = next((game for game in rows[:, None] if self._raises(seated, game)), rows)[0]
                raise AgentError(f"agent {name} raised {cause_of(error)}", int(game)) from error
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            problem = f"must return {len(rows)} whole numbers, got {actions.dtype} {actions.shape}"
            raise AgentError(f"agent {name} {problem}", int(rows[0]))
        checked = actions.astype(np.int64)
        if (place := find_moves(self.games.lists, rows, checked, np.empty(len(rows), np.int64))) != NONE:
            legal = ", ".join(map(str, sorted(self.games.moves(rows[place])["action"].tolist())))
            problem = f"picked the illegal action {actions[place]}. The mask allows {legal}"
            raise AgentError(f"agent {name} {problem}", int(rows[place]))
        return checked

    def _raises(self, seated: Seated, rows: Array) -> bool:
        try:
            seated.act(rows, *self.games.observe(rows))
        except Exception:
            return True
        return False

    def follow(self, rows: Array, actions: Array, skip_forced: bool = False) -> None:
        """Tell the agents of actions that the caller takes itself, and with `skip_forced` of the forced ones after."""
        for seated in self.with_state.values():
            seated.follow(rows, actions, skip_forced)

    def step(self, rows: Array, actions: Array, skip_forced: bool = False, watchers: Sequence[Watcher] = ()) -> None:
        """Take an action in each of these games, and tell the agents. With `skip_forced`, play on to a choice."""
        while len(rows):
            for watcher in watchers:
                watcher.before(self.games, rows, actions)
            self.follow(rows, actions, skip_forced and not watchers)
            self.games.step(actions, rows, skip_forced and not watchers)
            for watcher in watchers:
                watcher.after(self.games, rows)
            if not (skip_forced and watchers):
                return
            rows, actions = forced_moves(self.games, rows)

    def play(
        self, rows: Array, skip_forced: bool = True, watchers: Sequence[Watcher] = ()
    ) -> list[tuple[Array, Array]]:
        """Play on until each of these games is over, or waits for the caller. Returns each step's games and actions.

        With `skip_forced`, nobody is asked about a move that is the only legal one, and it is not returned.
        """
        choices = []
        if skip_forced:
            self.step(*forced_moves(self.games, rows), True, watchers)
        over, to_move = self.games.state["over"], self.games.to_move  # views, which every step changes
        taken = np.zeros(self.seats.shape, bool)  # by an agent
        for key in self.seated:
            taken |= self.seats == key
        while len(rows := rows[taken[rows, to_move[rows]] & (over[rows] == 0)]):
            actions = self.act(rows)
            choices.append((rows, actions))
            self.step(rows, actions, skip_forced, watchers)
        return choices

    def end(self, row: int, winners: Sequence[int]) -> None:
        """A game has ended off the board, as by a forfeit, and these teams have won."""
        for seated in self.with_state.values():
            seated.end(row, winners)

    def catch_up(self, record: Record) -> dict[int, AgentError]:
        """Make the one game a record's, which may have turns taken back. Returns the error of each agent that fails."""
        self.games = record.games
        errors = {}
        for key, seated in self.with_state.items():
            try:
                seated.catch_up(record, np.flatnonzero(self.seats[0] == key).tolist())
            except AgentError as error:
                errors[key] = error
        return errors

    def act_in(self, record: Record) -> int:
        """The action of the agent that is to move in a record, once it has heard of any turn that it missed."""
        if error := self.catch_up(record).get(int(self.seats[0, record.games.to_move[0]])):
            raise error
        return int(self.act(self.games.everyone)[0])

    def close(self) -> None:
        """Stop the processes of all the agents."""
        for seated in self.seated.values():
            seated.agent.close()
