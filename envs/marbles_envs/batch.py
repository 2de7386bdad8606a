"""Many games at once, each starting anew as it ends."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .engine import kernels
from .engine.structs import GAME, Array
from .games import Games, game_seeds, next_seed, take_structs
from .layout import layout_for
from .position import read_position, write_position
from .rules import RulesLike, load_rules
from .util import typed
from .util.errors import InputError, blame
from .util.locks import Lock, Locked
from .util.threads import MAX_THREADS, in_threads

MAX_ENVS = 262_144


@dataclass(frozen=True)
class Step:
    """What a batch shows. The first axis is the game, and later steps never write to these arrays.

    Where a game has just ended, `reward`, `terminated` and `truncated` are its own, and the rest is the next game's.
    """

    observation: Array  # float32[games, observation], the mover's
    action_mask: Array  # int8[games, actions]
    to_move: Array  # int64[games]
    reward: Array  # float32[games, seats]
    terminated: Array  # bool[games]
    truncated: Array  # bool[games]
    _cut_off: Games = field(repr=False)

    @functools.cached_property
    def final_state(self) -> Array:
        """The all-hands state in which a game was cut off. Zeros where `truncated` is false."""
        states = np.zeros((len(self.truncated), self._cut_off.layout.state_size), np.float32)
        states[self.truncated] = self._cut_off.all_hands_state()
        return states

    @property
    def final_observation(self) -> Array:
        """What `final_to_move` saw when a game was cut off. Zeros where `truncated` is false."""
        return self.final_state[:, : self.observation.shape[1]].copy()

    @property
    def final_to_move(self) -> Array:
        """Who would have moved next in a cut-off game. -1 where `truncated` is false."""
        seats = np.full(len(self.truncated), -1)
        seats[self.truncated] = self._cut_off.to_move
        return seats


class BatchEnv(Locked):
    """`num_envs` games on the compiled engine. The number of threads never changes a game."""

    def __init__(
        self, rules: RulesLike = "tock", num_envs: int = 1024, seed: int | None = 0, threads: int = 1, **options: Any
    ) -> None:
        self.lock = Lock()
        self.rules = load_rules(rules, **options)
        self.layout = layout_for(self.rules)
        self.num_envs = typed.whole(num_envs, "num_envs", 1, MAX_ENVS)
        self.threads = typed.whole(threads, "threads", 1, MAX_THREADS)
        self._seed = typed.seed(seed)
        self._resets = 0  # since the seed was given
        self._picks = 0  # calls of `random_actions` since the last step
        self._games = Games.new(self.rules, game_seeds(self._seed, self.num_envs, 0))
        self._ended = np.zeros(self.num_envs, GAME)
        self._none_cut_off = self._games.take(np.arange(0))

    def reset(self, seed: int | Sequence[int] | None = None) -> Step:
        """Start every game anew: from one seed, from a seed each, or else from the batch's next seeds."""
        with self.lock:
            self._games.start(self._next_seeds(seed))
            self._picks = 0
            return self._look()

    def _next_seeds(self, seed: Any) -> Any:
        if np.ndim(seed):
            return [typed.seed(one) for one in typed.listed(seed, "seed", self.num_envs)]
        if seed is not None:
            self._seed = typed.seed(seed)
            self._resets = 0
        seeds = game_seeds(self._seed, self.num_envs, self._resets)
        self._resets += 1
        return seeds

    def reset_game(self, game: int, seed: int | None = None, position: Mapping[str, Any] | None = None) -> Step:
        """Start one game as the AEC environment would from this seed and position, and leave the others be."""
        game = self._index(game)
        with self.lock:
            seed = next_seed(int(self._games.state["seed"][game])) if seed is None else typed.seed(seed)
            with blame("position"):
                new = Games.new(self.rules, [seed]) if position is None else read_position(position, self.rules, seed)
                if new.over[0]:
                    raise InputError("this game is already over")
            self._games.put(new.state, game)
            return self._look()

    def step(self, actions: Any) -> Step:
        """Take one action in each game. If any is illegal, raise ValueError and change nothing."""
        return self._step(actions, skip_forced=False)

    def _step(self, actions: Any, skip_forced: bool) -> Step:
        count = self.num_envs
        # One allocation, so that the C library recycles it and no page is faulted in afresh.
        split = count * self.layout.observation_size * 4
        block = np.empty(split + count * self.layout.actions, np.int8)
        observations = block[:split].view(np.float32).reshape(count, -1)
        masks = block[split:].reshape(count, -1)
        outcomes = np.empty((count, 3 + self.rules.players), np.float32)

        def advance(rows: slice) -> None:
            arrays = games.tables, games.state, games.lists, games.everyone[rows], found[rows], self._ended
            kernels.advance(*arrays, skip_forced, observations[rows], masks[rows], outcomes[rows])

        with self.lock:
            games = self._games
            found = games.find(actions, games.everyone)
            in_threads(advance, count, self.threads)
            self._picks = 0
            truncated = outcomes[:, 2] != 0
            cut_off = self._none_cut_off
            if truncated.any():
                cut_off = Games.of(self.rules, take_structs(self._ended, truncated))
        to_move = outcomes[:, 0].astype(np.int64)
        terminated = outcomes[:, 1] != 0
        return Step(observations, masks, to_move, outcomes[:, 3:], terminated, truncated, cut_off)

    def _look(self) -> Step:
        reward = np.zeros((self.num_envs, self.rules.players), np.float32)
        terminated, truncated = np.zeros((2, self.num_envs), bool)
        to_move = self._games.to_move.astype(np.int64)
        return Step(*self._games.observe(), to_move, reward, terminated, truncated, self._none_cut_off)

    def _index(self, game: object) -> int:
        return typed.whole(game, "game", 0, self.num_envs - 1)

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game."""
        actions = np.empty(self.num_envs, np.int64)
        with self.lock:
            self._picks += 1
            kernels.pick_random(self._games.state, self._games.lists, self._games.everyone, self._picks, actions)
        return actions

    def state(self) -> Array:
        """float32[games, state]: each mover's observation followed by every hand. For critics, never for players."""
        with self.lock:
            return self._games.all_hands_state()

    def position(self, game: int) -> dict[str, Any]:
        """One game as plain JSON types, hidden cards included."""
        with self.lock:
            return write_position(self._games, self._index(game))
