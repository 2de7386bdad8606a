"""The layout of observations and actions under a set of rules."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .engine.structs import CORNERS, MAX_HAND, Array
from .engine.tables import field_shapes, tables_for
from .rules import Rules, RulesLike, load_rules
from .rules.cards import CARDS, read_card
from .util import typed
from .util.errors import InputError

ENCODING_VERSION = 1


@dataclass(frozen=True)
class Action:
    """An action in the mover's terms. Marbles are numbered from 0 in the order of the observation.

    kind: "move", "swap", "leap", "fold" or "discard". To bring a marble out, move the colour's last.
    marble: which marble moves; in tock the partner's follow the mover's. None for the marble in the centre.
    steps: how much of a 7 is played.
    aside: end in the centre (tock), or carry on past the entrance (jokers).
    corner: the way out of the centre, counted from the corner after the mover's start.
    target: for a swap or leap, the other marble as (seats to the left, marble).
    """

    kind: str
    card: str | None = None
    marble: int | None = None
    steps: int | None = None
    aside: bool = False
    corner: int | None = None
    target: tuple[int, int] | None = None


class Layout:
    """Sizes, named views on flat observations and states, and the meaning of action numbers."""

    def __init__(self, rules: RulesLike) -> None:
        self.rules = load_rules(rules)
        self._tables = tables = tables_for(self.rules)[0]
        self._fields = {}
        for name, shape in field_shapes(self.rules).items():
            start = int(tables["at"][name])
            self._fields[name] = slice(start, start + math.prod(shape)), shape
        self.observation_size = int(tables["at"]["hands"])
        self.state_size = int(tables["at"]["seat"]) + self.rules.players
        self.actions = int(tables["actions"])

    def __reduce__(self) -> tuple[Any, ...]:
        return layout_for, (self.rules,)

    def fields(self, array: Array) -> dict[str, Array]:
        """Views by name on an observation or a state, or on a batch of them along leading axes."""
        if array.shape[-1:] not in ((self.observation_size,), (self.state_size,)):
            raise InputError(f"under {self.rules} an observation has {self.observation_size} values: got {array.shape}")
        return {
            name: array[..., where].reshape(*array.shape[:-1], *shape)
            for name, (where, shape) in self._fields.items()
            if where.stop <= array.shape[-1]
        }

    def highest(self, size: int) -> Array:
        """The upper bound of each of a state's first `size` values. The lower bound is 0."""
        high = np.ones(self.state_size, np.float32)
        for name in ("hand", "partner_hands", "hands"):
            high[self._fields[name][0]] = MAX_HAND
        return high[:size]

    @functools.cached_property
    def _meanings(self) -> list[Action]:
        rules = self.rules
        slots = int(self._tables["slots"])
        tock = rules.game == "tock"
        blocks = [(card, 7 if card == "7" else None) for card in CARDS] + [("7", steps) for steps in range(1, 7)]
        meanings = []
        for card, steps in blocks:
            meanings += [Action("move", card, slot, steps, aside) for slot in range(slots) for aside in (False, True)]
            meanings += [Action("move", card, None, steps, corner=corner) for corner in range(CORNERS * tock)]
        kind = "swap" if tock else "leap"
        card = CARDS[self._tables["target_card"]]
        for slot, places, other in np.ndindex(slots, rules.players, rules.marbles):
            meanings.append(Action(kind, card, slot, target=(places, other)))
        passes = [Action("fold")] if tock else [Action("discard", card) for card in CARDS]
        return meanings + passes

    def action(self, number: int) -> Action:
        """What an action number means."""
        return self._meanings[typed.whole(number, "action", 0, self.actions - 1)]

    def number(self, action: Action) -> int:
        """The number of an action."""
        if action.card is not None:
            action = replace(action, card=CARDS[read_card(action.card)])
        if action not in self._meanings:
            raise InputError(f"{self.rules} has no {action}")
        return self._meanings.index(action)


@functools.lru_cache(maxsize=256)
def layout_for(rules: Rules) -> Layout:
    return Layout(rules)
