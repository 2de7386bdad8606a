"""What one turn says about the cards that its player kept.

A discard proves that none of them could be played. Beyond that, a good player who had held a card that does better than
the one chosen would mostly have played it. So each card gets a weight: how likely the choice was, were that card held.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marbles_envs import CARDS, Rules
from marbles_envs.engine.structs import GAME, NONE, Array, moves_struct
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import Games, take_structs
from marbles_envs.layout import layout_for
from marbles_envs.rules.cards import RANKS

from ...agent import Evaluator

# Chosen by log loss in games of masters and of experts. A lower floor reads masters better, and others wrongly.
TEMPERATURE = 0.03  # the gap in log odds at which the better card is chosen e times as often as the worse
FLOOR = 0.4  # the weight of a card that is far better, since not everybody plays as a master does
_GROUPINGS = 2  # a card's worth depends on the rest of the hand, so it is tried in this many


class Choice(NamedTuple):
    """A card that was played or discarded, and the board that it was chosen on."""

    seat: int
    card: int
    discarded: bool
    held: int
    spots: list[list[int]]  # by colour, highest first
    fresh: list[bool]  # by colour


def weigh(rules: Rules, evaluator: Evaluator | None, choices: Sequence[Choice]) -> Array:
    """float[choices, cards]: each card's weight. It is 0 where the rules prove that the card was not held."""
    boards = _boards(rules, choices)
    possible = np.tile(tables_for(rules)["copies"][0] > 0, (len(choices), 1))
    discards = np.flatnonzero([choice.discarded for choice in choices])
    if len(discards):
        possible[discards] = _may_discard(rules, take_structs(boards, discards), possible[0])
    if evaluator is None:
        return possible.astype(float)
    return possible * _likelihoods(evaluator, choices, boards, possible)


def _boards(rules: Rules, choices: Sequence[Choice]) -> Array:
    """GAME[choices], with only what an observation is made from. No card has been played, so any may be in a hand."""
    state = np.zeros(len(choices), GAME)
    spots = np.array([choice.spots for choice in choices])
    board = state["board"]
    board["spots"][:, : rules.players, : rules.marbles] = spots
    board["at_home"][:, : rules.players] = ((spots > rules.track) & (spots <= rules.track + rules.marbles)).sum(axis=2)
    board["barred"] = NONE
    if tables_for(rules)["fresh_matters"][0]:
        board["fresh"] = np.array([choice.fresh for choice in choices]) @ (1 << np.arange(rules.players))
    state["to_move"] = [choice.seat for choice in choices]
    state["dealer"] = (state["to_move"] - 1) % rules.players
    state["round"] = np.argmax(rules.deals) if rules.deals else 0
    if not rules.open_hands:  # where the partners' hands would have to be made up too
        state["hand_sizes"][:, : rules.players] = [[choice.held - 1] for choice in choices]
    return state


def _observations(rules: Rules, boards: Array, owners: Array, hands: Array) -> Array:
    """What the mover of `boards[owners[row]]` would see with `hands[row]`."""
    state = take_structs(boards, owners)
    movers = np.arange(len(state)), state["to_move"]
    state["hands"][movers] = hands
    state["hand_sizes"][movers] = hands.sum(axis=1)
    return Games(rules, state, np.zeros(len(state), moves_struct(0))).observe()[0]


def _may_discard(rules: Rules, boards: Array, in_pack: Array) -> Array:
    """bool[boards, cards]: whether the engine would let a hand of that card alone discard it."""
    owners, cards = np.nonzero(np.tile(in_pack, (len(boards), 1)))
    observations = _observations(rules, boards, owners, np.eye(RANKS, dtype=np.int8)[cards])
    masks = Games.guessed(rules, observations, np.zeros(len(owners))).observe()[1]
    allowed = np.zeros((len(boards), RANKS), bool)
    allowed[owners, cards] = masks[:, _uses(rules)[1]].any(axis=1)
    return allowed


def _likelihoods(evaluator: Evaluator, choices: Sequence[Choice], boards: Array, possible: Array) -> Array:
    rules = evaluator.rules
    tried = [_hands(one.card, one.held, row.tobytes()) for one, row in zip(choices, possible, strict=True)]
    owners = np.repeat(np.arange(len(choices)), [len(hands) for hands in tried])
    hands = np.concatenate(tried)
    values = evaluator.action_values(_observations(rules, boards, owners, hands))

    card_of, is_discard = _uses(rules)
    rows, actions = np.nonzero(values >= 0)
    discarded = np.array([choice.discarded for choice in choices])
    alike = (is_discard[actions] == discarded[owners[rows]]) & (card_of[actions] != NONE)
    rows = rows[alike]
    actions = actions[alike]
    chances = values[rows, actions].astype(float).clip(1e-9, 1 - 1e-9)
    best = np.full(hands.shape, -1e3)  # the log odds after each card's best use
    np.maximum.at(best, (rows, card_of[actions]), np.log(chances / (1 - chances)))

    cards = np.array([choice.card for choice in choices])
    gaps = best[np.arange(len(hands)), cards[owners], None] - best
    sums = np.zeros(possible.shape)
    counts = np.zeros(possible.shape)
    np.add.at(sums, owners, hands * (1 + np.tanh(gaps / (2 * TEMPERATURE))) / 2)
    np.add.at(counts, owners, hands)
    likelihoods = FLOOR + (1 - FLOOR) * sums / np.maximum(counts, 1)
    likelihoods[np.arange(len(choices)), cards] = 1  # a second copy is no rival to the first
    return likelihoods


@functools.lru_cache(maxsize=4096)
def _hands(card: int, held: int, possible: bytes) -> Array:
    """int8[hands, cards]: hands of `held` cards with `card` in each, which between them hold every possible other."""
    others = np.setdiff1d(np.flatnonzero(np.frombuffer(possible, bool)), card)
    width = min(held - 1, len(others))
    if not width:
        return np.eye(RANKS, dtype=np.int8)[[card]]
    random = np.random.default_rng(card)
    shape = -(-len(others) // width), width
    groups = np.concatenate([np.resize(random.permutation(others), shape) for _ in range(min(width, _GROUPINGS))])
    hands = np.zeros((len(groups), RANKS), np.int8)
    np.put_along_axis(hands, groups, 1, axis=1)
    hands[:, card] = 1
    return hands


@functools.lru_cache(maxsize=64)
def _uses(rules: Rules) -> tuple[Array, Array]:
    """For each action: its card or NONE, and whether it discards."""
    layout = layout_for(rules)
    actions = [layout.action(number) for number in range(layout.actions)]
    cards = [NONE if action.card is None else CARDS.index(action.card) for action in actions]
    return np.array(cards), np.array([action.kind == "discard" for action in actions])
