"""The cards of the others: those that are unseen, and those that the next partner is seen to hold."""

from marbles_envs import Rules
from marbles_envs.compiler import inline
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.board import seat_after
from marbles_envs.engine.structs import Array, Game, Tables
from marbles_envs.rules.cards import RANKS
from marbles_envs.rules.powers import LONGEST_BACKWARD, LONGEST_COUNT, SEVENS, SWEEPS

from .cards import POWERS, as_set
from .group import UNREAD, Group, Inputs, put, put_if
from .perspective import Perspective, unseen_among

_SORTS = (
    *(["out"], range(-LONGEST_BACKWARD, 0), SEVENS, ["swap"], ["leap"], ["wild"], SWEEPS),
    *([1], [2], [3], range(4, 7), range(7, 11), range(11, LONGEST_COUNT + 1)),
)
_SORT_COUNT, _SHARES = len(_SORTS), 12

UNSEEN = Group("unseen", RANKS, 5)  # a card by its name, in quarters of its copies
OPEN = Group("open", RANKS)
UNSEEN_POWER = Group("unseen_power", _SORT_COUNT, _SHARES)  # a sort of power, and its share in 28ths
OPEN_POWER = Group("open_power", POWERS)
_unseen, _open, _unseen_power, _open_power = UNSEEN.index, OPEN.index, UNSEEN_POWER.index, OPEN_POWER.index
LOOKUPS = {"cards_of_sort": ("i8", (_SORT_COUNT,))}


def prepare(rules: Rules, inputs: Inputs) -> None:
    in_pack = [set(powers) if copies else set() for powers, copies in zip(rules.cards, rules.pack, strict=True)]
    inputs["cards_of_sort"] = [as_set([not powers.isdisjoint(sort) for powers in in_pack]) for sort in _SORTS]


@inline
def list_unseen(tables: Tables, inputs: Inputs, view: Perspective, game: Game, active: Array, count: int) -> int:
    for card in range(RANKS if inputs.unseen != UNREAD else 0):
        left, copies = view.unseen[card], tables.copies[card]
        quarters = (left > 0) + (left * 4 > copies) + (left * 2 > copies) + (left * 4 > copies * 3)
        count = put(active, count, _unseen(inputs, card, quarters))
    per_card = (28 << 10) // max(view.all_unseen, 1)
    for sort in range(_SORT_COUNT if inputs.unseen_power != UNREAD else 0):
        cards = inputs.cards_of_sort[sort]
        share = min((unseen_among(view, cards) * per_card + 900) >> 10, _SHARES - 1)
        count = put_if(active, count, _unseen_power(inputs, sort, share), cards != 0)
    partner, powers = seat_after(tables, view.seat, tables.teams), 0
    for card in range(RANKS if tables.open_hands and partner != view.seat else 0):
        count = put_if(active, count, _open(inputs, card), game.hands[partner, card] > 0)
        powers |= inputs.powers[card] * (game.hands[partner, card] > 0)
    while powers:
        count = put(active, count, _open_power(inputs, lowest_bit(powers)))
        powers = without_lowest(powers)
    return count
