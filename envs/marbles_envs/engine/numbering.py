"""How actions are numbered, under any rules.

The actions come in blocks, each for one use of one card. In order:

1. a block for each of the 14 cards, for its first count, sweep or seven, which "out" shares;
2. six for the parts of a seven, from 1 to 6 steps;
3. one for each further count, sweep or seven of a card, and six more for each further card with a seven;
4. one for each card's swaps, and one for its leaps;
5. the fold or a discard for each card, and then a gift for each card.

In the first three kinds a column is a marble and a route, and after those a way out of the centre and a route.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..rules import Rules
from ..rules.cards import RANKS, SEVEN
from ..rules.powers import SEVENS, SWEEPS, Power
from .structs import (
    ALONG,
    BACKWARD,
    DISCARD,
    FOLD,
    FORWARD,
    GIVE,
    INTO_CENTRE,
    LEAP,
    MAX_HAND,
    OUT,
    PART,
    PAST,
    SWAP,
    SWEEP,
)

_KINDS: dict[Power, int] = {"out": OUT, "swap": SWAP, "leap": LEAP}


class Block(NamedTuple):
    """`power` is None where a card has no use for its own block but "out", if that."""

    kind: int
    card: int
    steps: int = 0
    power: Power | None = None


def block_of(card: int, power: Power) -> Block:
    if isinstance(power, int):
        return Block(FORWARD if power > 0 else BACKWARD, card, abs(power), power)
    if power in SEVENS:
        return Block(PART, card, 7, power)
    return Block(_KINDS.get(power, SWEEP), card, SWEEPS.get(power, 0), power)


@dataclass(frozen=True)
class Numbering:
    rules: Rules

    @property
    def slots(self) -> int:
        """The marbles that a seat may have to choose among."""
        rules = self.rules
        whole_team = rules.help_partner in ("entered", "seven") or rules.spare_columns
        return rules.marbles * (rules.team_size if whole_team else 1)

    @property
    def exits(self) -> int:
        """The ways out of the centre."""
        return self.rules.players if self.rules.centre or self.rules.spare_columns else 0

    @property
    def exit_routes(self) -> list[int]:
        return [ALONG] if self.rules.home_entry == "strict" else [ALONG, PAST]

    @property
    def routes(self) -> list[int]:
        return self.exit_routes + [INTO_CENTRE] * (self.exits > 0)

    @property
    def seven_card(self) -> int:
        """The 7, or if that is no seven, the first card that is one."""
        sevens = [card for card, powers in enumerate(self.rules.powers) if self.rules.seven in powers]
        return SEVEN if SEVEN in sevens or not sevens else sevens[0]

    def uses(self, card: int) -> list[Block]:
        return [block_of(card, power) for power in self.rules.powers[card]]

    def blocks(self) -> Iterator[tuple[Block, int]]:
        """In order, each with its size."""
        rules, cards = self.rules, range(RANKS)
        counted = [[use for use in self.uses(card) if use.steps] for card in cards]
        own = [uses[0] if uses else Block(OUT, card) for card, uses in enumerate(counted)]
        sevens = [use for uses in counted for use in uses if use.kind == PART]
        sevens.sort(key=lambda use: use.card != self.seven_card)
        parts = [use._replace(steps=count) for use in sevens for count in range(1, 7)]
        further = [use for uses in counted for use in uses[1:]]
        for block in own + parts[:6] + further + parts[6:]:
            yield block, self.slots * len(self.routes) + self.exits * len(self.exit_routes)
        for block in (use for card in cards for use in self.uses(card) if use.kind in (SWAP, LEAP)):
            yield block, self.slots * rules.players * rules.marbles
        passes = [Block(FOLD, 0)] if rules.stuck == "fold" else [Block(DISCARD, card) for card in cards]
        for block in passes + [Block(GIVE, card) for card in cards if rules.exchange]:
            yield block, 1

    def most_moves(self) -> int:
        """No list of moves is longer, even while it is being made."""
        by_card = sorted(self._most_moves_of(card) for card in range(RANKS))
        return sum(by_card[-MAX_HAND:]) + MAX_HAND + 1  # and the discards, and a trial of a split's second part

    def _most_moves_of(self, card: int) -> int:
        rules = self.rules
        ways = self.slots + (rules.players - 1) * rules.centre
        uses = self.uses(card)
        most = 0
        for kind in (FORWARD, BACKWARD, SWEEP, PART):
            counts = sum(7 if kind == PART else 1 for use in uses if use.kind == kind)
            both_fit = min(counts, rules.marbles) if rules.home_entry == "optional" and kind != BACKWARD else 0
            corners = min(counts, 2) * rules.centre  # 20 holes hold at most two
            most += ways * (counts + both_fit + corners)
        aims = sum(use.kind in (SWAP, LEAP) for use in uses)
        return most + aims * self.slots * (rules.players - 1) * rules.marbles + rules.team_size
