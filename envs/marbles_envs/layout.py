"""The layout of observations and actions under a set of rules."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .engine.numbering import Block, Numbering
from .engine.structs import ALONG, DISCARD, FOLD, GIVE, INTO_CENTRE, LEAP, MAX_HAND, PART, PAST, SWAP, Array
from .engine.tables import field_shapes, tables_for
from .rules import Rules, RulesLike, load_rules
from .rules.cards import CARDS, read_card
from .rules.powers import Power, read_power
from .util import typed
from .util.errors import InputError

ENCODING_VERSION = 1


@dataclass(frozen=True)
class Action:
    """An action in the mover's terms. Marbles are numbered from 0 in the order of the observation.

    Attributes:
        kind: "move", "swap", "leap", "fold", "discard" or "give". To bring a marble out, move the colour's last.
        card: the card's name. None for a fold.
        marble: which one moves; where a seat may move its partners' too, those follow. None for the one in the centre.
        steps: how much of a seven is played.
        aside: end in the centre, or in a game without one, carry on past the entrance.
        corner: the way out of the centre, counted from the corner after the mover's start.
        target: for a swap or leap, the other marble as (seats to the left, marble).
        power: which count, sweep or seven, of a card that has several. A marble comes out under the first.
        past: carry on past the entrance, in a game where `aside` is the centre.
    """

    kind: str
    card: str | None = None
    marble: int | None = None
    steps: int | None = None
    aside: bool = False
    corner: int | None = None
    target: tuple[int, int] | None = None
    power: Power | None = None
    past: bool = False


_KINDS = {SWAP: "swap", LEAP: "leap", FOLD: "fold", DISCARD: "discard", GIVE: "give"}


def _meanings_in(numbering: Numbering, block: Block) -> list[Action]:
    rules = numbering.rules
    kind, card = _KINDS.get(block.kind, "move"), CARDS[block.card]
    if block.kind in (FOLD, DISCARD, GIVE):
        return [Action(kind, None if block.kind == FOLD else card)]
    if block.kind in (SWAP, LEAP):
        pairs = np.ndindex(numbering.slots, rules.players, rules.marbles)
        return [Action(kind, card, slot, target=(places, other)) for slot, places, other in pairs]
    several = sum(use.steps > 0 for use in numbering.uses(block.card)) > 1
    move = Action(kind, card, steps=block.steps if block.kind == PART else None, power=block.power if several else None)
    by_route = {
        ALONG: move,
        PAST: replace(move, past=True) if numbering.exits else replace(move, aside=True),
        INTO_CENTRE: replace(move, aside=True),
    }
    marbles = [replace(by_route[route], marble=slot) for slot in range(numbering.slots) for route in numbering.routes]
    exits = [replace(by_route[route], corner=way) for way in range(numbering.exits) for route in numbering.exit_routes]
    return marbles + exits


class Layout:
    """Sizes, named views on flat observations and states, and the meaning of action numbers."""

    def __init__(self, rules: RulesLike) -> None:
        self.rules = load_rules(rules)
        self._tables = tables = tables_for(self.rules)[0]
        self._fields = {}
        for name, shape in field_shapes(self.rules).items():
            start = int(tables["at"][name])
            if shape != (0,):  # a field that these rules have no use for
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
        numbering = Numbering(self.rules)
        return [meaning for block, _ in numbering.blocks() for meaning in _meanings_in(numbering, block)]

    def is_like(self, other: "Layout") -> bool:
        """Whether each value of an observation and each action means the same in both."""
        return self._fields == other._fields and self._meanings == other._meanings

    def action(self, number: int) -> Action:
        """What an action number means."""
        return self._meanings[typed.whole(number, "action", 0, self.actions - 1)]

    def number(self, action: Action) -> int:
        """The number of an action."""
        if action.card is not None:
            action = replace(action, card=CARDS[read_card(action.card)])
        if action.power is not None:
            action = replace(action, power=read_power(action.power))
        if action not in self._meanings:
            raise InputError(f"{self.rules} has no {action}")
        return self._meanings.index(action)


@functools.lru_cache(maxsize=256)
def layout_for(rules: Rules) -> Layout:
    return Layout(rules)
