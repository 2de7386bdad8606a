"""Features as arrays of a fixed shape, which is what other libraries take as an observation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from marbles_envs import InputError, load_rules
from marbles_envs.engine.structs import MAX_MOVES, NONE, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.layout import layout_for
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed

from .sets import read_features


class PaddedFeatures:
    """Adds three keys to an observation, as `Marbles-v0` does with `features`. An agent calls it to see the same.

    `"position"` is float32[position features]. `"moves"` is float32[max_moves, move features], with a row for each
    legal move and then zeros. `"move_actions"` is int64[max_moves]: each row's action, and then -1.

    Args:
        rules: those of the games.
        features: `basic`, `foresight`, `raw`, `sparse`, or your own function or its `module:name`.
        max_moves: by default as many as the rules can ever give. Fewer are much quicker, but where more moves are
            legal, only an evenly spread choice of them is described.
    """

    def __init__(self, rules: RulesLike, features: Any = "basic", max_moves: int | None = None) -> None:
        self.rules = load_rules(rules)
        self._features = read_features(features)
        self._sizes = self._features.sizes(self.rules)
        most = int(tables_for(self.rules)["most_moves"][0])
        self.max_moves = most if max_moves is None else typed.whole(max_moves, "max_moves", 1, MAX_MOVES)

    def spaces(self) -> dict[str, spaces.Box]:
        """The space of each new key."""
        return {
            "position": spaces.Box(-np.inf, np.inf, (self._sizes.position,), np.float32),
            "moves": spaces.Box(-np.inf, np.inf, (self.max_moves, self._sizes.move), np.float32),
            "move_actions": spaces.Box(NONE, layout_for(self.rules).actions - 1, (self.max_moves,), np.int64),
        }

    def __call__(self, observation: Mapping[str, Array]) -> dict[str, Array]:
        """The observation with the new keys: of one game, or of many along the first axis."""
        values, masks = np.atleast_2d(observation["observation"], observation["action_mask"])
        features = self._features.describe(values, self.rules)
        if masks.shape != (shape := (len(values), layout_for(self.rules).actions)):
            raise InputError(f"under {self.rules} the action masks have shape {shape}, and these have {masks.shape}")
        offered = np.flatnonzero(masks[features.owners, features.actions])  # none once a game is over
        owners = features.owners[offered]
        counts = np.bincount(owners, minlength=len(values))
        places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        room = np.minimum(counts, self.max_moves)[owners]
        slots = places * room // counts[owners]
        kept = slots != (places - 1) * room // counts[owners]  # the first move that falls in each slot

        moves = np.zeros((len(values), self.max_moves, self._sizes.move), np.float32)
        actions = np.full((len(values), self.max_moves), NONE, np.int64)
        moves[owners[kept], slots[kept]] = features.moves[offered[kept]]
        actions[owners[kept], slots[kept]] = features.actions[offered[kept]]
        added = {"position": features.positions, "moves": moves, "move_actions": actions}
        single = np.ndim(observation["observation"]) == 1
        return {**observation, **{key: rows[0] if single else rows for key, rows in added.items()}}
