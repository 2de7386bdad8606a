"""`Marbles-v0`: one seat of a game as a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from marbles_envs import InputError, load_rules
from marbles_envs.aec import MarblesEnv, Observation, usable_metadata
from marbles_envs.engine.structs import Array
from marbles_envs.layout import layout_for
from marbles_envs.position import write_position
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import show
from marbles_envs.util.locks import Lock, Locked

from .observations import Form
from .one_seat import OneSeat


def draw(screen: MarblesEnv, position: Mapping[str, Any]) -> Any:
    """What the AEC environment `screen` renders for a position."""
    with screen.lock:
        screen.reset(seed=0, options={"position": position})
        return None if screen.render_mode == "human" else screen.render()  # in that mode, reset has drawn it


class MarblesGymEnv(Locked, gymnasium.Env[Observation, Any]):
    """One seat of a game, with agents in the others. You are seat 0, or the seat to move in `options["position"]`.

    An observation is `{"observation": float32[n], "action_mask": int8[actions]}`. The reward comes at the end:
    +1 for a win, -1 / (teams - 1) for a loss, 0 if the game is cut off, and -1 for a forfeit.

    Args:
        rules: a preset, a TOML file or a mapping. Any option of the rules may also be given as a keyword.
        partner: who has your team's other seats: an agent's spelling, or an object with `act`.
        opponents: who has the rest.
        illegal_action: `"forfeit"` ends the game and sets `info["illegal_action"]`; `"raise"` raises an InputError.
        render_mode: as in the AEC environment.
        history: adds the key `"history"`, with so many of the latest turns, up to 256.
        flat: makes an observation one float32 row, with any history scaled to 0 to 1. The mask is then in `info`.
        features: a feature set such as `"basic"`, which adds the keys of `PaddedFeatures`.
        max_moves: how many moves those have room for.
        progress_reward: each step also pays this much for each turn that your team has gained on the others in the
            race home, and takes as much for each turn lost.
    """

    metadata = {key: MarblesEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012

    def __init__(
        self,
        rules: RulesLike = "tock",
        partner: Any = "expert",
        opponents: Any = "expert",
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        *,
        history: int | None = 0,
        flat: bool = False,
        features: Any = None,
        max_moves: int | None = None,
        progress_reward: float = 0.0,
        **options: Any,
    ) -> None:
        self.lock = Lock()
        self.metadata = usable_metadata(self.metadata)
        self.rules = load_rules(rules, **options)
        self.layout = layout_for(self.rules)
        self._form = Form(self.rules, history, flat, features, max_moves)
        self.observation_space: Any = self._form.space()
        self.action_space = gymnasium.spaces.Discrete(self.layout.actions)
        self._screen = MarblesEnv(self.rules, render_mode)
        self.render_mode = self._screen.render_mode
        self._table = OneSeat(self.rules, 1, partner, opponents, illegal_action, self._form.history, progress_reward)
        self._mask = np.zeros(self.layout.actions, bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Any]:
        """Deal a new game, or set up `options["position"]`. A seed fixes this game and all that follow."""
        seed = None if seed is None else typed.seed(seed)
        position = typed.keyed(options or {}, "reset option", ["position"]).get("position")
        with self.lock:
            self._table.reset(self._table.everyone, [seed], position)
            super().reset(seed=seed)
            return self._look()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play an action, and then the other seats until it is your move again."""
        with self.lock:
            table = self._table
            table.check_ready()
            if not self._mask.any():
                raise InputError("the game is over. Call reset()")
            number = np.asarray(action)
            if number.size != 1 or number.dtype.kind not in "iu":
                raise InputError(f"an action is a whole number from 0 to {self.layout.actions - 1}, got {show(action)}")
            outcome = table.step(number.flatten(), table.everyone)
            reward, terminated, truncated = (column.item() for column in outcome)
            observation, info = self._look()
            return observation, reward, terminated, truncated, info

    def _look(self) -> tuple[Any, dict[str, Any]]:
        seen = {key: rows[0] for key, rows in self._table.observe().items()}
        self._mask = seen["action_mask"] != 0
        if self.render_mode == "human":
            self.render()
        return self._form.observation(seen), {"illegal_action": self._table.forfeited.item()} | self._form.info(seen)

    def action_masks(self) -> Array:
        """bool[actions]: which actions are legal now."""
        with self.lock:
            self._table.check_ready()
            return self._mask.copy()

    def position(self) -> dict[str, Any]:
        """The game as plain JSON types, hidden cards included. `reset` takes it back."""
        with self.lock:
            self._table.check_ready()
            return write_position(self._table.games)

    def render(self) -> Any:
        """The game, as `render_mode` says."""
        return draw(self._screen, self.position())

    def close(self) -> None:
        self._screen.close()
        self._table.close()
