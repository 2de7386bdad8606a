"""Games seen from one seat, with agents in all the others. Both Gymnasium environments are thin shells around this."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.aec import FORFEIT_NOTICE, FORFEIT_REWARD, forfeits
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, game_seeds, next_seed
from marbles_envs.position import read_position
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.locks import Lock, Locked

from ..scripted.race import counted_spots, turns_to_go
from ..seating import Seating
from ..spec import as_agent, parse_agent

_AGENT_STREAM = 1
_PARTNER, _OPPONENTS, _LEARNER = range(3)


def first_seed(seeds: Sequence[int | None]) -> int | None:
    return next((seed for seed in seeds if seed is not None), None)


class OneSeat(Locked):
    """`count` games. Between calls each is over or waits for the learner, who sits in `seats`.

    `rows` is always an array of distinct game numbers. Its environment lets in one thread at a time.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        partner: Any,
        opponents: Any,
        illegal_action: str,
        history: int,
        progress_reward: float,
    ) -> None:
        if rules.max_turns < rules.players:
            raise InputError(f"max_turns must be at least {rules.players}, or a game could end before your first turn")
        self.lock = Lock()
        self.rules = rules
        self.raises = not forfeits(illegal_action)
        self.progress_reward = typed.number(progress_reward, "progress_reward", 0, 1000)
        games = Games.new(rules, np.arange(count))
        games.keep_history(history)
        self.everyone = games.everyone
        self.seats = np.zeros(count, np.int64)
        self.forfeited = np.zeros(count, bool)
        self.ready = False
        given = {_PARTNER: partner, _OPPONENTS: opponents}
        agents = {}
        for role, name in (_PARTNER, "partner"), (_OPPONENTS, "opponents"):
            with blame(name):
                agents[role] = as_agent(given[role], rules)
        self._spelled = {role: parse_agent(one) for role, one in given.items() if isinstance(one, str | os.PathLike)}
        self._seating = Seating(games, agents, np.full((count, rules.players), _LEARNER))

    @property
    def games(self) -> Games:
        return self._seating.games

    def _seed_agents(self, seed: int) -> None:
        for role, own in enumerate(game_seeds(seed, 2, _AGENT_STREAM).tolist()):
            seated = self._seating.seated[role]
            seated.seed = own
            spec = self._spelled.get(role)
            if spec and spec.factory and not seated.agent.hears_events:  # only a new object is sure to begin anew
                seated.agent = spec.load(self.rules, own)
            else:
                seated.agent.reseed(own)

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
        self.ready = False  # until the agents have all had their say
        places = np.arange(self.rules.players) - self.seats[rows, None]
        self._seating.seats[rows] = np.select(
            [places == 0, places % self.rules.teams == 0], [_LEARNER, _PARTNER], _OPPONENTS
        )
        self._seating.begin(rows)
        self._play_others(rows)

    def close(self) -> None:
        for role in self._spelled:
            self._seating.seated[role].agent.close()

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
        lead = self._lead() if self.progress_reward else None
        try:
            self.games.step(actions, rows)
        except InputError as error:
            legal = self._forfeit_illegal(actions, rows, error)
            rows = rows[legal]
            actions = actions[legal]
            self.games.step(actions, rows)
        self.ready = False  # if an agent fails, the learner must not play on in its seat
        self._seating.follow(rows, actions)
        self._play_others(rows)
        winner = self.games.winner
        terminated = (winner != NONE) | self.forfeited
        rewards = np.zeros(len(winner))
        if np.count_nonzero(terminated):  # most steps end no game
            teams = self.rules.teams
            rewards[terminated] = np.where(winner == self.seats % teams, 1.0, -1 / (teams - 1))[terminated]
            rewards[self.forfeited] = FORFEIT_REWARD
        if lead is not None:
            rewards += self.progress_reward * (self._lead() - lead)
        return rewards, terminated, self.games.over & (winner == NONE)

    def _lead(self) -> Array:
        """In each game, how many turns fewer the learner's team needs to get home than the others do on average."""
        rules = self.rules
        turns = turns_to_go(rules, counted_spots(rules, self.games.state["board"]))
        teams = turns.reshape(len(turns), -1, rules.teams).sum(axis=1)
        own = teams[self.everyone, self.seats % rules.teams]
        return (teams.sum(axis=1) - own) / (rules.teams - 1) - own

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
            self._seating.end(row, [team for team in teams if team != self.seats[row] % len(teams)])
        return legal

    def _play_others(self, rows: Array) -> None:
        self._seating.play(rows, skip_forced=False)
        self.ready = True

    def observe(self) -> dict[str, Array]:
        """The learner's view of every game. The mask of a game that has ended is all zeros."""
        self.check_ready()
        observations, masks = self.games.observe(seats=self.seats)
        masks[self.forfeited] = 0
        seen = {"observation": observations, "action_mask": masks}
        return seen | {"history": self.games.history(seats=self.seats)} if len(self.games.rings) else seen
