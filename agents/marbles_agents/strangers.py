"""The partners that `marbles teamwork` seats. What they play must never change: another set gets another VERSION.

Nothing that ships trains with them. They rest on the frozen measures of `expert`, with tastes and habits of their own.
Each is also a factory by its name, as in `marbles_agents.strangers:hunter`.
"""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marbles_envs import CARDS, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.layout import layout_for

from .scripted.agents import Expert

VERSION = 1
_LOTS = 1000
# In turns; see `scripted.kernels.WEIGHTS`. Unlike `expert`, this judge thinks one card as good as another.
_PLAIN = {"opponents": 1.0, "risk": 1.0, "threat": 0.3, "next_gain": 0.3, "stuck": 0.5, "gift": 0.5}


@dataclass(frozen=True)
class Style:
    words: str
    tastes: dict[str, Any] = field(default_factory=dict)  # where it differs from the plain judge
    slips: float = 0  # the share of its moves that are any legal one
    lowest_first: bool = False


def _keeping(worth: float, *cards: str) -> dict[str, Any]:
    return {"keep": [worth * (card in cards) for card in CARDS]}


STYLES = {
    "steady": Style("weighs progress, knocks and risk evenly"),
    "racer": Style("minds only its own team's way home", {"opponents": 0, "risk": 0, "threat": 0, "gift": 1}),
    "hunter": Style("chases and knocks, whatever it costs", {"opponents": 6, "threat": 5, "risk": 0}),
    "timid": Style("gives up much to be safe", {"risk": 8, "threat": 0}),
    "hoarder": Style("keeps its strong cards to the last", _keeping(8, "A", "7", "J", "K", "Joker") | {"gift": -1}),
    "spender": Style("plays its strong cards first", _keeping(-8, "A", "7", "J", "K", "Joker")),
    "orderly": Style("always plays its lowest card", lowest_first=True),
    "peaceful": Style("would rather help an opponent than knock one", {"opponents": -0.5, "threat": -1}),
    "distracted": Style("makes any move, one time in five", slips=0.2),
    "novice": Style("makes any move, three times in five", slips=0.6),
}


class Stranger(Expert):
    """Its move follows from the observation alone, slips included, so no seed and no batch has a say."""

    def __init__(self, name: str, rules: Rules) -> None:
        super().__init__(rules, 0)
        self.name = name
        self._style = style = STYLES[name]
        self._weights = np.zeros_like(self._weights)
        for taste, weight in (_PLAIN | style.tastes).items():
            self._weights[taste] = weight

    def choose(self, observations: Array, masks: Array) -> Array:
        if self._style.lowest_first:
            places = np.where(masks, _card_places(self.rules), len(CARDS))
            masks = masks * (places == places.min(axis=1, keepdims=True))
        actions = super().choose(observations, masks)
        if self._style.slips:
            for row, observation in enumerate(np.rint(observations * _LOTS).astype("<i4")):
                pick, lot = divmod(zlib.crc32(observation), _LOTS)
                if lot < self._style.slips * _LOTS and actions[row] >= 0:
                    legal = np.flatnonzero(masks[row])
                    actions[row] = legal[pick % len(legal)]
        return actions


@functools.lru_cache(maxsize=16)
def _card_places(rules: Rules) -> Array:
    """For each action, how high its card is. A fold has none."""
    layout = layout_for(rules)
    cards = [layout.action(number).card for number in range(layout.actions)]
    return np.array([CARDS.index(card) if card else 0 for card in cards], np.int8)


def __getattr__(name: str) -> Callable[[Rules], Stranger]:
    if name not in STYLES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return functools.partial(Stranger, name)
