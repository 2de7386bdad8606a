"""A user's own features: `own(observations, rules)`, with all that it returns checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from marbles_envs import BatchEnv, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util.errors import show

from ..parts import OwnPart
from .feature_set import Features, FeatureSet, Names, Sizes, hands_size, legal_masks

OWN = "own"  # the name of every such set in a policy file
MAX_FEATURES = 4096  # of a position, and of a move. Whitening takes the square of this


@dataclass(frozen=True, eq=False)
class OwnFeatures(FeatureSet):
    name = OWN
    part: OwnPart

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnFeatures) and other.part.code is self.part.code and other.history == self.history

    def own_sizes(self, rules: Rules) -> Sizes:
        """Found by asking about a few positions."""
        if rules not in self.part.facts:
            features = self._ask(BatchEnv(rules, 7).reset().observation, rules, None, None)
            sizes = Sizes(features.positions.shape[1], features.moves.shape[1], hands_size(rules))
            if not all(1 <= size <= MAX_FEATURES for size in sizes[:2]):
                problem = f"gives a position {sizes.position:,} features and a move {sizes.move:,}"
                raise self.part.wrong(f"{problem}. Each must have from 1 to {MAX_FEATURES:,}")
            self.part.facts[rules] = sizes
        return self.part.facts[rules]

    def own_features(self, observations: Array, rules: Rules, sizes: Sizes, with_moves: bool) -> Features:
        no_moves = np.zeros((0, sizes.move), np.float32), np.zeros(0, np.int64), np.zeros(0, np.int64)
        if not len(observations):
            return Features(np.zeros((0, sizes.position), np.float32), *no_moves)
        features = self._ask(observations, rules, sizes.position, sizes.move)
        return features if with_moves else Features(features.positions, *no_moves)

    def _ask(self, observations: Array, rules: Rules, position_size: int | None, move_size: int | None) -> Features:
        part = self.part
        legal = legal_masks(observations, rules) != 0
        answer = part(observations.copy(), rules)
        if not (isinstance(answer, tuple | list) and len(answer) == len(Features._fields)):
            raise part.wrong(f"must return (positions, moves, owners, actions), got {show(answer)}")
        count = int(np.count_nonzero(legal))
        # Copies, since a rollout keeps them and the user's code may fill the same arrays again.
        positions = part.numbers(answer[0], "positions", (len(observations), position_size)).copy()
        moves = part.numbers(answer[1], "moves", (count, move_size)).copy()
        owners = part.numbers(answer[2], "owners", (count,)).astype(np.int64)
        actions = part.numbers(answer[3], "actions", (count,)).astype(np.int64)
        if (np.diff(owners) < 0).any():
            raise part.wrong("must return `owners` in ascending order")
        if not np.array_equal(np.sort(owners * legal.shape[1] + actions), np.flatnonzero(legal)):
            raise part.wrong("must return each legal action of each row once, as move_features does")
        return Features(positions, moves, owners, actions)

    def own_names(self, rules: Rules) -> Names:
        """The code's attribute `names`, if it has one."""
        sizes = self.own_sizes(rules)
        given: Any = getattr(self.part.code, "names", None)
        if given is None:
            position = [f"position {column}" for column in range(sizes.position)]
            return Names(position, [f"move {column}" for column in range(sizes.move)])
        lists = isinstance(given, tuple | list) and all(isinstance(names, tuple | list) for names in given)
        if not lists or tuple(map(len, given)) != sizes[:2]:
            raise self.part.wrong(f"must have as `names` two lists, of {sizes.position} and of {sizes.move} names")
        return Names(*map(list, given))
