"""The two forms of a Gymnasium observation: a dict of arrays, or one flat row."""

from typing import Any

import numpy as np
from gymnasium import spaces

from marbles_envs import InputError, Rules
from marbles_envs.aec import Observation, observation_space
from marbles_envs.history import FIELDS, highest, history_length
from marbles_envs.layout import layout_for
from marbles_envs.util import typed

from ..features import PaddedFeatures

MAX_MOVE_VALUES = 2**27


class Form:
    """A flat row is the observation and then any history, scaled to run from 0 to 1. Its mask goes in `info`."""

    def __init__(self, rules: Rules, history: object, flat: object, features: Any, max_moves: int | None) -> None:
        self.rules = rules
        self.history = history_length(history)
        self.flat = typed.flag(flat, "flat")
        if features is None and max_moves is not None:
            raise InputError('max_moves says how many moves get features. Pass features="basic" too')
        if features is not None and self.flat:
            raise InputError("features have a row for each move, so they cannot be flat. Leave out one of the two")
        self.features = None if features is None else PaddedFeatures(rules, features, max_moves)

    def space(self, games: int = 1) -> spaces.Space[Any]:
        """That of one game, if so many `games` fit in a step."""
        if not self.flat:
            added = self.features.spaces() if self.features else {}
            if added and (values := games * added["moves"].low.size) > MAX_MOVE_VALUES:
                problem = f"the moves' features would be {values:,} values a step, and the limit is {MAX_MOVE_VALUES:,}"
                raise InputError(f"{problem}. Pass max_moves=32, or fewer games")
            return spaces.Dict([*observation_space(self.rules, self.history).items(), *added.items()])
        layout = layout_for(self.rules)
        high = np.append(layout.highest(layout.observation_size), np.ones(self.history * FIELDS, np.float32))
        return spaces.Box(np.float32(0), high, dtype=np.float32)

    def observation(self, seen: Observation) -> Any:
        """Of one game, or of many along the first axis."""
        if not self.flat:
            return self.features(seen) if self.features else seen
        values = seen["observation"]
        if not self.history:
            return values
        scaled = seen["history"] / highest(self.rules).astype(np.float32)
        return np.concatenate([values, scaled.reshape(*values.shape[:-1], -1)], axis=-1)

    def info(self, seen: Observation) -> dict[str, Any]:
        return {"action_mask": seen["action_mask"]} if self.flat else {}
