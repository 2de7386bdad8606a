"""Many games at once, each starting anew as it ends."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .engine import kernels
from .engine.structs import GAME, Array
from .games import Games, Shown, game_seeds, next_seed, take_structs
from .history import history_length
from .layout import layout_for
from .position import read_position, write_position
from .rules import RulesLike, load_rules
from .util import typed
from .util.errors import InputError, blame, show
from .util.locks import Lock, Locked
from .util.threads import MAX_THREADS, in_threads

MAX_ENVS = 262_144
MAX_STAGE = 100_000
_ACTIONS_PER_MARBLE = 12  # about the length of a game between experts
_STAGE_STREAM = (0x57A6E, 0)


@dataclass(frozen=True)
class Step:
    """What a batch shows. The first axis is the game, and later steps never write to these arrays.

    `observation` (float32[games, n]), `action_mask` (int8[games, actions]) and `history` (uint8[games, turns, fields],
    or None) are those of the seat `to_move` (int64[games]). `reward` is float32[games, seats]. `terminated` and
    `truncated` (bool[games]) say that a game was won, or cut off, in this step: then they and `reward` are its own, and
    the rest is the next game's.
    """

    observation: Array
    action_mask: Array
    to_move: Array
    reward: Array
    terminated: Array
    truncated: Array
    _cut_off: Games = field(repr=False)
    history: Array | None = None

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
    """Many games at once on the compiled engine, each starting anew as it ends.

    `rules`, `history` and `options` are as for `env`. It holds up to 262,144 games, on up to 256 `threads`. Each game
    has its own random stream, so neither number changes a game. Ctrl-C during a step with threads can leave some games
    a move ahead of the others, and all sound. A fork waits up to 10 seconds for calls in other threads to end.
    """

    def __init__(
        self,
        rules: RulesLike = "tock",
        num_envs: int = 1024,
        seed: int | None = 0,
        threads: int = 1,
        *,
        history: int | None = 0,
        **options: Any,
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
        self.history = history_length(history)
        self._games.keep_history(self.history)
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

    def stagger(self, agent: Any = None, stages: Any = None) -> Step:
        """Play each game on by a different number of actions, so that they do not all end together.

        `agent` has `act_batch`, and without one the actions are random. `stages` is how many each takes, to 100,000.
        """
        if agent is not None and not callable(getattr(agent, "act_batch", None)):
            raise InputError(f'stagger takes an agent, such as marbles_agents.load("expert", rules), got {show(agent)}')
        with self.lock:
            games = self._games
            stages = self._stages(stages)
            for stage in range(stages.max()):
                rows = np.flatnonzero(stages > stage)
                actions = self.random_actions()[rows] if agent is None else agent.act_batch(*games.observe(rows))
                games.step(actions, rows, ended=self._ended)
                self._picks = 0
            return self._look()

    def _stages(self, given: Any) -> Array:
        if given is None:
            length = _ACTIONS_PER_MARBLE * self.rules.players * self.rules.marbles
            seeds = game_seeds(self._seed, self.num_envs, *_STAGE_STREAM, self._resets)
            return (seeds % np.uint64(length)).astype(np.int64)
        stages = [typed.whole(one, "a stage", 0, MAX_STAGE) for one in typed.listed(given, "stages", self.num_envs)]
        if len(stages) != self.num_envs:
            raise InputError(f"expected {self.num_envs} stages, got {len(stages)}")
        return np.array(stages)

    def sample_worlds(self, observation: Any, seed: int | None = None, reader: Any = None) -> Step:
        """Make every game a world: a guess at the game in which this was observed, with the observer as seat 0.

        `observation` is one for all the games, or a row for each. With the observer's `HandReader`, the hidden cards
        are drawn by what that has read. Otherwise every deal of them is as likely.
        """
        values = np.asarray(observation.get("observation") if isinstance(observation, Mapping) else observation)
        if values.ndim != 1 and (reader is not None or values.shape[:-1] != (self.num_envs,)):
            others = "" if reader else f" or {self.num_envs}"
            raise InputError(f"expected one observation{others}, got an array of shape {values.shape}")
        with self.lock:
            observations = np.broadcast_to(values, (self.num_envs, values.shape[-1]))
            worlds = Games.guessed(self.rules, observations, self._next_seeds(seed))
            full = worlds.state["board"]["at_home"][:, : self.rules.players] == self.rules.marbles
            if full.reshape(self.num_envs, -1, self.rules.teams).all(axis=1).any() or not worlds.legal["count"].all():
                raise InputError("the game in this observation is over")
            if reader is not None:
                reader.redeal(worlds.state, {"observation": values})
            self._games.put(worlds.state)
            self._picks = 0
            return self._look()

    def step(self, actions: Any, skip_forced: bool = False) -> Step:
        """Take one action in each game. If any is illegal, raise ValueError and change nothing.

        With `skip_forced`, each game then plays on for as long as just one action is legal, or until it ends.
        """
        shown = Shown.new(self.layout, self.num_envs)
        mode = kernels.SKIP_FORCED if skip_forced else kernels.ONE_MOVE

        def advance(rows: slice) -> int:
            arrays = games.tables, games.state, games.lists, games.everyone[rows], found[rows], self._ended, games.rings
            return kernels.advance(*arrays, mode, *[array[rows] for array in shown])

        observations, masks, to_move, terminated, truncated, reward = shown
        with self.lock:
            games = self._games
            found = games.find(actions, games.everyone)
            finished = sum(in_threads(advance, self.num_envs, self.threads))
            self._picks = 0
            cut_off = self._none_cut_off
            if finished and np.count_nonzero(truncated):
                cut_off = Games.of(self.rules, take_structs(self._ended, truncated))
            return Step(observations, masks, to_move, reward, terminated, truncated, cut_off, self._history())

    def _look(self) -> Step:
        reward = np.zeros((self.num_envs, self.rules.players), np.float32)
        terminated, truncated = np.zeros((2, self.num_envs), bool)
        to_move = self._games.to_move.astype(np.int64)
        return Step(*self._games.observe(), to_move, reward, terminated, truncated, self._none_cut_off, self._history())

    def _history(self) -> Array | None:
        return self._games.history() if self.history else None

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
