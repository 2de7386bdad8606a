"""`Marbles-v0` behind `gymnasium.make_vec`: all games in one engine, and each agent asked for many moves at once."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from marbles_envs import InputError, load_rules
from marbles_envs.aec import MarblesEnv, Observation, observation_space
from marbles_envs.batch import MAX_ENVS
from marbles_envs.engine.structs import Array
from marbles_envs.layout import layout_for
from marbles_envs.position import write_position
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed

from .env import MarblesGymEnv, draw
from .one_seat import OneSeat

_MODES = {mode.value: mode for mode in AutoresetMode}


def _info(forfeited: Array, present: Array) -> dict[str, Any]:
    return {"illegal_action": forfeited & present, "_illegal_action": present.copy()}


class MarblesVectorEnv(VectorEnv[Observation, Array, Array]):
    """Takes the arguments of `MarblesGymEnv`, and `autoreset_mode`.

    By default a finished game starts anew in the same step, so that no mask is ever empty.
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
        **options: Any,
    ) -> None:
        self.num_envs = typed.whole(num_envs, "num_envs", 1, MAX_ENVS)
        self.rules = load_rules(rules, **options)
        self.layout = layout_for(self.rules)
        mode = _MODES[typed.word(getattr(autoreset_mode, "value", autoreset_mode), "autoreset_mode", _MODES)]
        self.autoreset_mode, self.metadata = mode, self.metadata | {"autoreset_mode": mode}
        if render_mode is not None:
            self.render_mode = typed.word(render_mode, "render_mode", self.metadata["render_modes"])
        self.single_observation_space = observation_space(self.rules)
        self.single_action_space = Discrete(self.layout.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._screen = MarblesEnv(self.rules, self.render_mode)
        self._table = OneSeat(self.rules, self.num_envs, partner, opponents, illegal_action)
        self._ended = np.zeros(self.num_envs, bool)  # and not yet started anew

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start game `i` from `seed + i`, or from a seed each. The options are `position` and `reset_mask`."""
        given = typed.keyed(options or {}, "reset option", ["position", "reset_mask"])
        chosen = np.asarray(given.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, got {chosen.dtype} {chosen.shape}")
        seeds = None if seed is None else list(itertools.compress(self._seeds(seed), chosen))
        self._table.reset(np.flatnonzero(chosen), seeds, given.get("position"))
        super().reset(seed=seeds[0] if seeds else None)
        self._ended[chosen] = False
        return self._table.observe(), _info(self._table.forfeited, chosen)

    def _seeds(self, seed: Any) -> list[int]:
        if not np.ndim(seed):
            first = typed.seed(seed)
            return [(first + game) & typed.MAX_SEED for game in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs}, got {len(seed)}")
        return [typed.seed(one) for one in seed]

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        """Play one action in each game, and then the other seats until it is your move in all."""
        table, actions = self._table, np.asarray(actions)
        table.check_ready()
        if actions.shape != (self.num_envs,):
            raise InputError(f"expected {self.num_envs} actions, got an array of shape {actions.shape}")
        idle, final = self._ended, {}
        if self.autoreset_mode is AutoresetMode.DISABLED and idle.any():
            raise InputError(f'game {idle.argmax()} is over. Call reset(options={{"reset_mask": ended}})')
        rewards, terminated, truncated = table.step(actions[~idle], np.flatnonzero(~idle))
        if idle.any():
            rewards[idle], terminated[idle], truncated[idle] = 0, False, False
            table.reset(np.flatnonzero(idle), None, None)
        ended = terminated | truncated
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif ended.any():
            final = self._final_info(ended)
            table.reset(np.flatnonzero(ended), None, None)
        info = _info(table.forfeited, np.ones(self.num_envs, bool)) | final
        return table.observe(), rewards, terminated, truncated, info

    def _final_info(self, ended: Array) -> dict[str, Any]:
        last, views = self._table.observe(), np.full(self.num_envs, None, object)
        for game in np.flatnonzero(ended):
            views[game] = {key: rows[game].copy() for key, rows in last.items()}
        info = _info(self._table.forfeited, ended)
        return {"final_obs": views, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}

    def action_masks(self) -> Array:
        """bool[games, actions]: which actions are legal now."""
        return self._table.observe()["action_mask"] != 0

    def position(self, game: int) -> dict[str, Any]:
        """One game as plain JSON types, hidden cards included."""
        self._table.check_ready()
        return write_position(self._table.games, typed.whole(game, "game", 0, self.num_envs - 1))

    def render(self) -> tuple[Any, ...]:
        return tuple(draw(self._screen, self.position(game)) for game in range(self.num_envs))
