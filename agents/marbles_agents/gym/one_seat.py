"""Games seen from one seat, with agents in all the others. Both Gymnasium environments are thin shells around this."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.aec import FORFEIT_NOTICE, FORFEIT_REWARD, forfeits
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, game_seeds, next_seed, take_structs
from marbles_envs.position import read_position
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.locks import Lock, Locked

from ..agent import Agent
from ..loading import load
from ..policy.scoring import ScoringAgent
from ..seated import Seated
from ..user import UserAgent
from ..value.agent import Master

_AGENT_STREAM = 1


def first_seed(seeds: Sequence[int | None]) -> int | None:
    return next((seed for seed in seeds if seed is not None), None)


def _loaded(given: Any, rules: Rules) -> Agent:
    if isinstance(given, str | os.PathLike):
        return load(given, rules)
    if not isinstance(given, Agent):
        return UserAgent(given, type(given).__name__, rules)
    if given.rules != rules:
        raise InputError(f"{given.name} was loaded for {given.rules}, and the game is {rules}")
    return given


class OneSeat(Locked):
    """`count` games. Between calls each is over or waits for the learner, who sits in `seats`.

    `rows` is always an array of distinct game numbers. Its environment lets in one thread at a time.
    """

    def __init__(
        self, rules: Rules, count: int, partner: Any, opponents: Any, illegal_action: str, history: int = 0
    ) -> None:
        if rules.max_turns < rules.players:
            raise InputError(f"max_turns must be at least {rules.players}, or a game could end before your first turn")
        self.lock = Lock()
        self.rules = rules
        self.raises = not forfeits(illegal_action)
        self.games = Games.new(rules, np.arange(count))
        self.games.keep_history(history)
        self.everyone = self.games.everyone
        self.seats = np.zeros(count, np.int64)
        self.forfeited = np.zeros(count, bool)
        self.ready = False
        self._given = {"partner": partner, "opponents": opponents}
        self._agents: dict[str, Seated] = {}
        for role, given in self._given.items():
            with blame(role):
                self._agents[role] = Seated(_loaded(given, rules), count)

    def _seed_agents(self, seed: int) -> None:
        for (role, given), own in zip(self._given.items(), game_seeds(seed, 2, _AGENT_STREAM).tolist(), strict=True):
            seated = self._agents[role]
            seated.seed = own
            if seated.has_state:
                seated.agent.reseed(own)
            elif hasattr(given, "reseed"):
                given.reseed(own)
            # A user's factory takes a seed only as it is called. A policy needs none, and its file may have changed.
            elif isinstance(given, str | os.PathLike) and not isinstance(seated.agent, ScoringAgent | Master):
                seated.agent = load(given, self.rules, own)

    def reset(self, rows: Array, seeds: Sequence[int | None], position: object) -> None:
        """Start games from a seed each. The first seeds the agents too, and None goes on from a game's last seed."""
        if len(rows) < len(self.everyone):
            self.check_ready()
        if not self.ready:
            seeds = [typed.seed(seed) for seed in seeds]  # there is nothing to go on from
        last_seeds = self.games.state["seed"][rows].tolist()
        chosen = [next_seed(last) if seed is None else seed for seed, last in zip(seeds, last_seeds, strict=True)]
        with blame("position"):
            states = [] if position is None else [self._read(position, seed) for seed in chosen]
        first = first_seed(seeds)
        if first is not None:
            self._seed_agents(first)
        if states:
            self.games.put(np.concatenate(states), rows)
            self.seats[rows] = self.games.to_move[rows]
        else:
            self.games.start(chosen, rows)
            self.seats[rows] = 0
        self.forfeited[rows] = False
        self._seat_agents(rows)
        self._play_others(rows)

    def _seat_agents(self, rows: Array) -> None:
        self.ready = False  # until the agents have all had their say
        places = np.arange(self.rules.players) - self.seats[rows, None]
        allied = places % self.rules.teams == 0
        for seated, seats in zip(self._agents.values(), (allied & (places != 0), ~allied), strict=True):
            seated.begin(rows, take_structs(self.games.state, rows), seats)

    def _tell_agents(self, rows: Array, actions: Array) -> None:
        self.ready = False  # until the agents have all had their say
        for seated in self._agents.values():
            seated.follow(rows, actions)

    def close(self) -> None:
        for role, given in self._given.items():
            if isinstance(given, str):
                self._agents[role].agent.close()

    def _read(self, position: object, seed: int) -> Array:
        game = read_position(position, self.rules, seed)
        if game.over[0]:
            raise InputError("this game is already over")
        return game.state

    def check_ready(self) -> None:
        if not self.ready:
            raise RuntimeError("call reset() first")

    def step(self, actions: Array, rows: Array) -> tuple[Array, Array, Array]:
        """Play the learner's actions and then the other seats. Returns every game's (reward, terminated, truncated)."""
        try:
            self.games.step(actions, rows)
        except InputError as error:
            legal = self._forfeit_illegal(actions, rows, error)
            rows = rows[legal]
            actions = actions[legal]
            self.games.step(actions, rows)
        self._tell_agents(rows, actions)
        self._play_others(rows)
        winner = self.games.winner
        teams = self.rules.teams
        decided = winner != NONE
        rewards = np.where(winner == self.seats % teams, 1.0, np.where(decided, -1 / (teams - 1), 0.0))
        rewards[self.forfeited] = FORFEIT_REWARD
        return rewards, decided | self.forfeited, self.games.over & ~decided

    def _forfeit_illegal(self, actions: Array, rows: Array, error: InputError) -> Array:
        """End the games whose action the mask forbids, and say which others go on. What is no action at all raises."""
        masks = self.games.observe(rows)[1]
        in_action_space = actions.dtype.kind in "iu" and 0 <= actions.min() <= actions.max() < masks.shape[1]
        if self.raises or not in_action_space:
            raise error
        warnings.warn(FORFEIT_NOTICE, stacklevel=4)
        legal = masks[np.arange(len(rows)), actions] != 0
        self.forfeited[rows[~legal]] = True
        teams = range(self.rules.teams)
        for row in rows[~legal].tolist():
            winners = [team for team in teams if team != self.seats[row] % len(teams)]
            for seated in self._agents.values():
                seated.end(row, winners)
        return legal

    def _play_others(self, rows: Array) -> None:
        games = self.games
        self.ready = False  # if an agent fails, the learner must not play on in its seat
        while True:
            places = games.to_move[rows] - self.seats[rows]
            waiting = (places != 0) & (games.state["over"][rows] == 0)
            rows = rows[waiting]
            allied = places[waiting] % self.rules.teams == 0
            if not len(rows):
                self.ready = True
                return
            for seated, own in zip(self._agents.values(), (rows[allied], rows[~allied]), strict=True):
                if len(own):
                    actions = seated.act(own, *games.observe(own))
                    games.step(actions, own)
                    self._tell_agents(own, actions)

    def observe(self) -> dict[str, Array]:
        """The learner's view of every game. The mask of a game that has ended is all zeros."""
        self.check_ready()
        observations, masks = self.games.observe(seats=self.seats)
        masks[self.forfeited] = 0
        seen = {"observation": observations, "action_mask": masks}
        return seen | {"history": self.games.history(seats=self.seats)} if len(self.games.rings) else seen
