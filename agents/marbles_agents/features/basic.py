"""The basic features: the race, threats, and how the hand would play, in a position and after each legal move."""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.board import counted_spot, is_home, marbles_to_go
from marbles_envs.engine.dealing import all_unseen, unseen
from marbles_envs.engine.moves.listing import list_plain_moves, move_marbles
from marbles_envs.engine.rounds import card_got, receiver_of
from marbles_envs.engine.structs import (
    BACKWARD,
    BASE,
    CENTRE,
    DISCARD,
    FOLD,
    MAX_PLAYERS,
    MOVES,
    NONE,
    PASS_NONE,
    Array,
    Board,
    Game,
    Move,
    Tables,
    new_board,
    struct,
)
from marbles_envs.rules.cards import RANKS

from ..scripted.distance import PER_TURN, Distances, gap_ahead, quick_gain, rank_of, stake, target_spot
from ..scripted.threats import ODDS, Odds, count_odds, landing_chances
from .feature_set import CompiledSet, Sizes, describing
from .names import basic_names

# What is measured of each colour.
TURNS, PATIENT, HOLES, IN_BASE, AT_HOME, SETTLED, DOOR, RISK, LIFT, ENTRY, EXPOSED, NEAR, ROOM, MOST_ROOM = range(14)
MEASURES = 14
# What is measured of a hand, by playing it out greedily with nobody else moving.
FIRST_GAIN, LATER_GAIN, LANDING, PLAYABLE, NO_MOVE, STRANDED, ENTERS, ENTERED, WORST_CARD = range(9)
PLAN = 9
MOVE_FACTS = 16
MOVE_SIZE = RANKS + MOVE_FACTS + 3 * MEASURES + 2 + PLAN + 3
# Under rules with an exchange: whether it is going on, and the two gifts; and what a gift would do for the partner.
_EXCHANGE_SIZE, _GIFT_SIZE = 2 + 2 * RANKS, PLAN

_SURVEY = struct(of=("f4", (MAX_PLAYERS, MEASURES)))
_new_survey = on_stack(_SURVEY)
_HAND = struct(counts=("i1", (RANKS,)), plan=("f4", (PLAN,)), moves=MOVES)
NOTES = struct(odds=ODDS, survey=_SURVEY, hand=_HAND)
Notes: TypeAlias = Any
Survey: TypeAlias = Any
Hand: TypeAlias = Any


@inner
def _survey(tables: Tables, distances: Distances, odds: Odds, board: Board, survey: Survey) -> None:
    for colour in range(tables.players):
        turns = patient = holes = risk = lift = entry = exposed = near = 0.0
        in_base = settled = room = most_room = 0
        door = tables.marbles
        for slot in range(tables.marbles):
            spot, rank = board.spots[colour, slot], rank_of(tables, board, colour, slot)
            counted = counted_spot(tables, board, colour, spot)
            turns += distances.turns[rank, counted]
            patient += distances.patient[rank, counted]
            holes += distances.holes[rank, counted]
            hole = tables.hole_of[colour, spot]
            if hole == BASE:
                in_base += 1
                continue
            if is_home(tables, hole):
                settled += spot == tables.last_spot - rank
                door = spot - tables.track - 1
                continue
            at_stake = stake(tables, distances, board, colour, spot)
            foe, friend = landing_chances(tables, odds, board, colour, hole)
            risk += foe * at_stake
            lift += friend * distances.turns[rank, counted]
            entry += distances.entry[tables.marbles - max(door, 1), counted] * (door > 0)
            near += distances.entry[0, counted] > 0
            exposed = max(exposed, at_stake)
            if tables.passing == PASS_NONE:
                free = 15 if hole == CENTRE else gap_ahead(tables, board, colour, spot)
            else:
                free = min(15, (board.spots[colour, slot - 1] if slot else tables.last_spot + 1) - spot - 1)
            room += free
            most_room = max(most_room, free)
        of = survey.of[colour]
        of[TURNS], of[PATIENT], of[HOLES] = turns * PER_TURN, patient * PER_TURN, holes * PER_TURN
        of[IN_BASE], of[AT_HOME], of[SETTLED], of[DOOR] = in_base, board.at_home[colour], settled, door
        of[RISK], of[LIFT], of[ENTRY] = risk * PER_TURN, lift * PER_TURN, entry
        of[EXPOSED], of[NEAR], of[ROOM], of[MOST_ROOM] = exposed * PER_TURN, near, room / 15, most_room / 15


@inner
def _plan(tables: Tables, distances: Distances, board: Board, seat: int, hand: Hand) -> None:
    """Fill `hand.plan`, using up `hand.counts`. 7s, swaps and leaps are left out: they are costly, and rarely stuck."""
    plan, moves, future = hand.plan, hand.moves, new_board()
    for index in range(PLAN):
        plan[index] = 0
    cards = size = 0
    for card in range(RANKS):
        if tables.plain_cards >> card & 1:
            cards |= (hand.counts[card] > 0) << card
            size += hand.counts[card]
    for ply in range(min(size, 2 if tables.draws else 4)):
        list_plain_moves(tables, future if ply else board, seat, cards, moves)
        if moves.count == 0:
            plan[NO_MOVE], plan[STRANDED] = ply == 0, size - ply
            return
        if ply == 0:
            copy(future, board)
        best, best_gain, playable, useful = 0, -np.inf, 0, 0
        for index in range(moves.count):
            move = moves.items[index]
            saved, landing = quick_gain(tables, distances, future, move)
            if saved + landing > best_gain:
                best, best_gain = index, saved + landing
            if ply == 0:
                playable |= 1 << move.card
                useful |= (saved + landing > 0) << move.card
                plan[LANDING] = max(plan[LANDING], landing * PER_TURN)
                plan[ENTERS] = max(plan[ENTERS], is_home(tables, move.target) and not is_home(tables, move.origin))
        if ply == 0:
            for card in range(RANKS):
                plan[PLAYABLE] += (playable >> card & 1) * hand.counts[card]
                plan[WORST_CARD] += ((playable & ~useful) >> card & 1) * hand.counts[card]
        move = moves.items[best]
        plan[LATER_GAIN if ply else FIRST_GAIN] += best_gain * PER_TURN
        plan[ENTERED] += is_home(tables, move.target) and not is_home(tables, move.origin)
        move_marbles(tables, future, move)
        if marbles_to_go(tables, future, seat) == 0:
            return
        hand.counts[move.card] -= 1
        if hand.counts[move.card] == 0:
            cards &= ~(1 << move.card)


@inline
def _plan_hand(
    tables: Tables, distances: Distances, game: Game, board: Board, seat: int, spent: int, hand: Hand
) -> None:
    for card in range(RANKS):
        hand.counts[card] = game.hands[seat, card] - (card == spent)
    _plan(tables, distances, board, seat, hand)


@inline
def _put(out: Array, at: int, values: Array) -> int:
    for index in range(len(values)):
        out[at + index] = values[index]
    return at + len(values)


@inner
def describe_position(tables: Tables, distances: Distances, game: Game, notes: Notes, out: Array) -> None:
    board, survey, hand = game.board, notes.survey, notes.hand
    count_odds(tables, game, notes.odds)
    _survey(tables, distances, notes.odds, board, survey)
    at = 0
    for seat in range(tables.players):
        at = _put(out, at, survey.of[seat])
        for slot in range(tables.marbles):
            spot = counted_spot(tables, board, seat, board.spots[seat, slot])
            out[at + slot] = distances.turns[rank_of(tables, board, seat, slot), spot] * PER_TURN
        at += tables.marbles
        out[at] = game.hand_sizes[seat] / 3
        out[at + 1] = game.passed[seat]
        out[at + 2] = board.colour_at[CENTRE] == seat
        at += 3
    partner = tables.teams if tables.open_hands and tables.teams < tables.players else NONE
    total = 1 + all_unseen(tables, game, 0)
    for card in range(RANKS):
        out[at + card] = game.hands[0, card]
        out[at + RANKS + card] = unseen(tables, game, 0, card) * RANKS / total
        out[at + 2 * RANKS + card] = 0 if partner == NONE else game.hands[partner, card]
    _plan_hand(tables, distances, game, board, 0, NONE, hand)
    at = _put(out, at + 3 * RANKS, hand.plan)
    if partner != NONE:
        _plan_hand(tables, distances, game, board, partner, NONE, hand)
    for index in range(PLAN):
        out[at + index] = 0 if partner == NONE else hand.plan[index]
    at += PLAN
    out[at], out[at + 1] = game.round / tables.rounds, game.round == tables.rounds - 1 and tables.rounds > 1
    out[at + 2], out[at + 3] = board.steps_left / 3, board.steps_left > 0
    at += 4
    for seat in range(tables.players * tables.fresh_matters):
        out[at] = board.fresh >> seat & 1
        at += 1
    if tables.exchange:
        out[at], out[at + 1] = game.giving, game.gift_held[0]
        for card in range(RANKS):
            out[at + 2 + card] = game.gave[0] == 1 + card
            out[at + 2 + RANKS + card] = card_got(tables, game, 0) == 1 + card


@inline
def _state_facts(tables: Tables, distances: Distances, game: Game, move: Move, after: Board, out: Array) -> None:
    """MOVE_FACTS values about the marble that moves."""
    colour, board = move.colour, game.board
    origin = counted_spot(tables, board, colour, tables.spot_of[colour, move.origin])
    target = target_spot(tables, move)
    rank = min(board.at_home[colour], tables.marbles - 1)
    out[0], out[1] = move.kind == FOLD or move.kind == DISCARD, move.kind == BACKWARD
    out[2], out[3] = move.origin == BASE and move.target != BASE, is_home(tables, move.origin)
    out[4], out[5] = move.origin == CENTRE, move.target == CENTRE
    out[6], out[7] = colour != 0, after.steps_left / 3
    out[8], out[9] = after.steps_left > 0, move.steps / 7
    out[10], out[11] = distances.holes[rank, origin] * PER_TURN, distances.holes[rank, target] * PER_TURN
    out[12], out[13] = origin == tables.fresh_spot, 0 < target <= tables.start_spot % tables.track
    out[14], out[15] = tables.leads_to_centre[move.target], marbles_to_go(tables, after, 0) == 0


@inner
def describe_move(
    tables: Tables, distances: Distances, game: Game, notes: Notes, move: Move, after: Board, out: Array
) -> None:
    odds, before = notes.odds, notes.survey
    survey, hand = _new_survey(), notes.hand
    for index in range(MOVE_SIZE):
        out[index] = 0
    spent = move.card if game.board.steps_left == 0 else NONE
    if spent != NONE:
        out[spent] = 1
    _state_facts(tables, distances, game, move, after, out[RANKS:])
    at = RANKS + MOVE_FACTS
    _survey(tables, distances, odds, after, survey)
    leader = 1  # the opponent who is nearest to home
    for colour in range(tables.players):
        group = 0 if colour == 0 else 1 if tables.team_of[colour] == 0 else 2
        for measure in range(MEASURES):
            out[at + group * MEASURES + measure] += survey.of[colour, measure] - before.of[colour, measure]
        if group == 2 and before.of[colour, TURNS] < before.of[leader, TURNS]:
            leader = colour
    at += 3 * MEASURES
    out[at] = survey.of[1, TURNS] - before.of[1, TURNS]
    out[at + 1] = survey.of[leader, TURNS] - before.of[leader, TURNS]
    _plan_hand(tables, distances, game, after, 0, spent, hand)
    at = _put(out, at + 2, hand.plan)
    if spent != NONE:
        out[at] = game.hands[0, spent] > 1
    if tables.open_hands and tables.teams < tables.players:
        _plan_hand(tables, distances, game, after, tables.teams, NONE, hand)
        out[at + 1], out[at + 2] = hand.plan[FIRST_GAIN] + hand.plan[LATER_GAIN], hand.plan[NO_MOVE]
    if tables.exchange:
        for card in range(RANKS):
            hand.counts[card] = game.giving and card == spent
        _plan(tables, distances, after, receiver_of(tables, 0), hand)
        _put(out, MOVE_SIZE, hand.plan)


@inner
def describe_hidden(tables: Tables, distances: Distances, game: Game, notes: Notes, out: Array) -> None:
    """Each other seat's hand, and what it could do."""
    hand = notes.hand
    at = 0
    for seat in range(1, tables.players):
        at = _put(out, at, game.hands[seat])
        _plan_hand(tables, distances, game, game.board, seat, NONE, hand)
        at = _put(out, at, hand.plan)


class Basic(CompiledSet):
    name = "basic"
    compiled = describing(name, NOTES, describe_position, describe_move, describe_hidden)
    own_names = staticmethod(basic_names)

    def own_sizes(self, rules: Rules) -> Sizes:
        position = rules.players * (MEASURES + rules.marbles + 3) + 3 * RANKS + 2 * PLAN + 4
        position += rules.players * rules.fresh_matters + _EXCHANGE_SIZE * rules.exchange
        return Sizes(position, MOVE_SIZE + _GIFT_SIZE * rules.exchange, hidden=(rules.players - 1) * (RANKS + PLAN))
