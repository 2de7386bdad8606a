"""The cards that the mover keeps, by their names and by their powers. What is left of a seven counts as a card."""

from marbles_envs.compiler import inline
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.structs import Array
from marbles_envs.rules.cards import RANKS

from .cards import POWERS
from .group import HAND_SIZES, UNREAD, Group, Inputs, put

HELD = Group("held", RANKS + 6, 4)  # a card, and its copies
HAND = Group("hand", HAND_SIZES, HAND_SIZES)  # the cards kept, and how many of them have no plain move
STUCK = Group("stuck", RANKS)  # a card with no plain move
HELD_POWER = Group("held_power", POWERS + 6, 3)  # a power, and that at least one, two or three cards have it
STUCK_POWER = Group("stuck_power", POWERS)
_held, _hand, _stuck, _held_power, _stuck_power = (g.index for g in (HELD, HAND, STUCK, HELD_POWER, STUCK_POWER))


@inline
def list_held(inputs: Inputs, cards: int, copies: Array, steps_left: int, stuck: int, active: Array, count: int) -> int:
    """`cards` and `stuck` are sets, and `copies` has the number of each card."""
    size = stuck_cards = stuck_powers = once = twice = thrice = 0
    while cards:
        card = lowest_bit(cards)
        cards = without_lowest(cards)
        held, powers = copies[card], inputs.powers[card]
        size += held
        count = put(active, count, _held(inputs, card, min(held, 4) - 1))
        thrice |= powers & (twice | once * (held > 1) | powers * (held > 2))
        twice |= powers & (once | powers * (held > 1))
        once |= powers
    while stuck:
        count = put(active, count, _stuck(inputs, lowest_bit(stuck)))
        stuck_powers |= inputs.powers[lowest_bit(stuck)]
        stuck_cards += 1
        stuck = without_lowest(stuck)
    if steps_left:
        count = put(active, count, _held(inputs, RANKS - 1 + steps_left, 0))
        once |= 1 << (POWERS - 1 + steps_left)
    for more in range(3 if inputs.held_power != UNREAD else 0):
        while once:
            count = put(active, count, _held_power(inputs, lowest_bit(once), more))
            once = without_lowest(once)
        once, twice = twice, thrice
    while stuck_powers and inputs.stuck_power != UNREAD:
        count = put(active, count, _stuck_power(inputs, lowest_bit(stuck_powers)))
        stuck_powers = without_lowest(stuck_powers)
    return put(active, count, _hand(inputs, size, stuck_cards))
