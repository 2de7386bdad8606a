"""`Marbles-v0` behind `gymnasium.make_vec`: all games in one engine, and each agent asked for many moves at once."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from marbles_envs import InputError, load_rules
from marbles_envs.aec import MarblesEnv, Observation
from marbles_envs.batch import MAX_ENVS
from marbles_envs.engine.structs import Array
from marbles_envs.layout import layout_for
from marbles_envs.position import write_position
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.locks import Lock, Locked

from .env import MarblesGymEnv, draw
from .observations import Form
from .one_seat import OneSeat, first_seed

_NO_LIMIT = -1  # as `gymnasium.make` spells it
_MOST_STEPS = 2**63 - 1
_MODES = {mode.value: mode for mode in AutoresetMode}


class MarblesVectorEnv(Locked, VectorEnv[Observation, Array, Array]):
    """`num_envs` games in one engine. It takes the arguments of `MarblesGymEnv`, and `max_episode_steps`.

    Every `autoreset_mode` of Gymnasium works. By default a finished game starts anew in the same step, so that no mask
    is ever empty, and its last observation is in `info["final_obs"]`.
    """

    metadata = MarblesGymEnv.metadata | {
        "render_modes": [mode for mode in MarblesGymEnv.metadata["render_modes"] if mode != "human"],
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "tock",
        partner: Any = "expert",
        opponents: Any = "expert",
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        *,
        history: int | None = 0,
        flat: bool = False,
        features: Any = None,
        max_moves: int | None = None,
        progress_reward: float = 0.0,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # there is no checker here to disable
        **options: Any,
    ) -> None:
        self.lock = Lock()
        self.num_envs = typed.whole(num_envs, "num_envs", 1, MAX_ENVS)
        self.rules = load_rules(rules, **options)
        self.layout = layout_for(self.rules)
        mode = _MODES[typed.word(getattr(autoreset_mode, "value", autoreset_mode), "autoreset_mode", _MODES)]
        self.autoreset_mode = mode
        self.metadata = self.metadata | {"autoreset_mode": mode}
        self.max_episode_steps = None
        if max_episode_steps not in (None, _NO_LIMIT):
            self.max_episode_steps = typed.whole(max_episode_steps, "max_episode_steps", 1, _MOST_STEPS)
        if render_mode is not None:
            self.render_mode = typed.word(render_mode, "render_mode", self.metadata["render_modes"])
        self._form = Form(self.rules, history, flat, features, max_moves)
        self.single_observation_space = self._form.space(self.num_envs)
        self.single_action_space = Discrete(self.layout.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._screen = MarblesEnv(self.rules, self.render_mode)
        self._table = OneSeat(
            self.rules, self.num_envs, partner, opponents, illegal_action, self._form.history, progress_reward
        )
        self._ended = np.zeros(self.num_envs, bool)  # and not yet started anew
        self._episode_steps = np.zeros(self.num_envs, np.int64)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start game `i` from `seed + i`, or from a seed each. The options are `position` and `reset_mask`."""
        given = typed.keyed(options or {}, "reset option", ["position", "reset_mask"])
        chosen = np.array(given.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, got {chosen.dtype} {chosen.shape}")
        seeds = list(itertools.compress(self._seeds(seed), chosen))
        with self.lock:
            self._start(chosen, seeds, given.get("position"))
            super().reset(seed=first_seed(seeds))
            return self._look(chosen)

    def _look(self, present: Array) -> tuple[Any, dict[str, Any]]:
        seen = self._table.observe()
        return self._form.observation(seen), self._info(seen, present)

    def _info(self, seen: Observation, present: Array) -> dict[str, Any]:
        """The info of the games that are `present`, as Gymnasium batches infos."""
        info = {}
        for key, values in ({"illegal_action": self._table.forfeited} | self._form.info(seen)).items():
            info[key] = values.copy()
            info[key][~present] = 0
            info[f"_{key}"] = present.copy()
        return info

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not np.ndim(seed):
            first = typed.seed(seed)
            return [(first + game) & typed.MAX_SEED for game in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs}, got {len(seed)}")
        return [None if one is None else typed.seed(one) for one in seed]

    def _start(self, chosen: Array, seeds: Sequence[int | None] | None = None, position: object = None) -> None:
        rows = np.flatnonzero(chosen)
        self._table.reset(rows, seeds or [None] * len(rows), position)
        self._ended[rows] = False
        self._episode_steps[rows] = 0

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        """Play one action in each game, and then the other seats until it is your move in all."""
        actions = np.asarray(actions)
        with self.lock:
            table = self._table
            table.check_ready()
            if actions.shape != (self.num_envs,):
                raise InputError(f"expected {self.num_envs} actions, got an array of shape {actions.shape}")
            idle = self._ended.copy()
            if self.autoreset_mode is AutoresetMode.DISABLED and idle.any():
                raise InputError(f'game {idle.argmax()} is over. Call reset(options={{"reset_mask": ended}})')
            rewards, terminated, truncated = table.step(actions[~idle], np.flatnonzero(~idle))
            self._episode_steps += 1
            if self.max_episode_steps:
                truncated |= self._episode_steps >= self.max_episode_steps
            if idle.any():
                for column in (rewards, terminated, truncated):
                    column[idle] = 0
                self._start(idle)
            ended = terminated | truncated
            final_info = {}
            if self.autoreset_mode is not AutoresetMode.SAME_STEP:
                self._ended = ended
            elif ended.any():
                final_info = self._final_info(ended)
                self._start(ended)
            observation, info = self._look(np.ones(self.num_envs, bool))
            return observation, rewards, terminated, truncated, info | final_info

    def _final_info(self, ended: Array) -> dict[str, Any]:
        seen, final_obs = self._table.observe(), np.full(self.num_envs, None, object)
        info = self._info(seen, ended)
        last = self._form.observation({key: rows[ended] for key, rows in seen.items()})
        for row, game in enumerate(np.flatnonzero(ended)):
            final_obs[game] = last[row] if self._form.flat else {key: rows[row] for key, rows in last.items()}
        return {"final_obs": final_obs, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}

    def action_masks(self) -> Array:
        """bool[games, actions]: which actions are legal now."""
        with self.lock:
            return self._table.observe()["action_mask"] != 0

    def position(self, game: int) -> dict[str, Any]:
        """One game as plain JSON types, hidden cards included."""
        with self.lock:
            self._table.check_ready()
            return write_position(self._table.games, typed.whole(game, "game", 0, self.num_envs - 1))

    def close_extras(self, **_: Any) -> None:
        self._table.close()

    def render(self) -> tuple[Any, ...]:
        return tuple(draw(self._screen, self.position(game)) for game in range(self.num_envs))
