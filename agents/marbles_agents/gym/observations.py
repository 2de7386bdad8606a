"""The two forms of a Gymnasium observation: a dict of arrays, or one flat row."""

from typing import Any

import numpy as np
from gymnasium import spaces

from marbles_envs import Rules
from marbles_envs.aec import Observation, observation_space
from marbles_envs.history import FIELDS, highest, history_length
from marbles_envs.layout import layout_for
from marbles_envs.util import typed


class Form:
    """A flat row is the observation and then any history, scaled to run from 0 to 1. Its mask goes in `info`."""

    def __init__(self, rules: Rules, history: object, flat: object) -> None:
        self.rules = rules
        self.history = history_length(history)
        self.flat = typed.flag(flat, "flat")

    def space(self) -> spaces.Space[Any]:
        if not self.flat:
            return observation_space(self.rules, self.history)
        layout = layout_for(self.rules)
        high = np.append(layout.highest(layout.observation_size), np.ones(self.history * FIELDS, np.float32))
        return spaces.Box(np.float32(0), high, dtype=np.float32)

    def observation(self, seen: Observation) -> Any:
        """Of one game, or of many along the first axis."""
        if not self.flat:
            return seen
        values = seen["observation"]
        if not self.history:
            return values
        scaled = seen["history"] / highest(self.rules).astype(np.float32)
        return np.concatenate([values, scaled.reshape(*values.shape[:-1], -1)], axis=-1)

    def info(self, seen: Observation) -> dict[str, Any]:
        return {"action_mask": seen["action_mask"]} if self.flat else {}
