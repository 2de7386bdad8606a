"""The scripted players. `expert` is the yardstick for every figure we quote: what it plays must never change."""

from typing import Any

import numpy as np

from marbles_envs.compiler import inline, inner, kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.board import counted_spot, marbles_to_go
from marbles_envs.engine.course import list_legal
from marbles_envs.engine.dealing import GOLDEN, below, cards_held
from marbles_envs.engine.encoding import decode, offers_only
from marbles_envs.engine.moves.listing import list_plain_moves, move_marbles
from marbles_envs.engine.rounds import receiver_of
from marbles_envs.engine.structs import (
    BASE,
    CENTRE,
    LEAP,
    MAX_MOVES,
    MOVES,
    NONE,
    PART,
    SWAP,
    Array,
    Board,
    Game,
    Move,
    Moves,
    Tables,
    new_board,
    new_game,
    struct,
)
from marbles_envs.rules.cards import RANKS

from .distance import Distances, quick_gain, stake, turns_to_go
from .threats import Odds, count_odds, landing_chances, new_odds

# What the expert's judgement weighs, in turns.
WEIGHTS = struct(
    opponents="f8",  # a turn lost by the opponents
    risk="f8",  # a turn that our team stands to lose to a knock
    threat="f8",  # the same for the opponents
    seven_step="f8",  # a step of a 7 not yet made
    next_gain="f8",  # a turn that the best card still in hand would gain
    stuck="f8",  # a card in a hand that has no move left
    keep=("f8", (RANKS,)),  # holding each card
    keep_out="f8",  # still being able to bring a marble out
    gift="f8",  # a turn that the partner could gain with a card that it is given
)
SHORTLIST, MARGIN = 3, 3.0  # only the best few by progress, if this near the best, are judged in full
WIN = 1e6
WORK = struct(legal=MOVES, ahead=MOVES, scores=("f8", (MAX_MOVES,)))


@kernel
def choose_random(masks: Array, stream: Array, actions: Array) -> None:
    for row in range(len(masks)):
        legal = 0
        for action in range(masks.shape[1]):
            legal += masks[row, action] != 0
        stream[0] += GOLDEN
        skip, actions[row] = below(stream[0], legal), NONE
        for action in range(masks.shape[1]):
            if masks[row, action]:
                if skip == 0:
                    actions[row] = action
                    break
                skip -= 1


@inline
def cards_after(game: Game, cards: int, move: Move) -> int:
    """The set of cards that the observer holds after a move."""
    if move.card == NONE:
        return 0
    return cards & ~(1 << move.card) if game.board.steps_left == 0 and game.hands[0, move.card] == 1 else cards


@inner
def _greedy(tables: Tables, game: Game, moves: Moves, mask: Array) -> int:
    """The move that leaves the team's marbles furthest along, in holes."""
    after, best, most = new_board(), NONE, -1
    centre = tables.spot_of[0, tables.corners[tables.players // 2]]
    for index in range(moves.count):
        move = moves.items[index]
        copy(after, game.board)
        move_marbles(tables, after, move)
        holes = int(after.steps_left)
        for colour in range(0, tables.players, tables.teams):
            for slot in range(tables.marbles):
                spot = counted_spot(tables, after, colour, after.spots[colour, slot])
                if spot > tables.last_spot:
                    holes += centre if spot == tables.last_spot + 1 else 8
                else:
                    holes += spot + 8 * (spot > 0) + 8 * (spot > tables.track)
        if holes > most and mask[move.action]:
            best, most = move.action, holes
    return best


@inline
def _progress_score(tables: Tables, distances: Distances, weights: Any, game: Game, after: Board, move: Move) -> float:
    if marbles_to_go(tables, after, 0) == 0:
        return WIN
    score = weights.seven_step * after.steps_left
    for colour in range(tables.players):
        turns = turns_to_go(tables, distances, after, colour)
        score += -turns if tables.team_of[colour] == 0 else turns * weights.opponents / (tables.teams - 1)
    if move.card != NONE and game.board.steps_left == 0:
        score -= weights.keep[move.card] / game.hands[0, move.card]
    return score


@inner
def _outlook_score(
    tables: Tables, distances: Distances, weights: Any, odds: Odds, after: Board, cards: int, moves: Moves
) -> float:
    """Threats made and run, and what the rest of the hand can do."""
    score = 0.0
    for colour in range(tables.players):
        weight = -weights.risk if tables.team_of[colour] == 0 else weights.threat / (tables.teams - 1)
        for slot in range(tables.marbles):
            spot = after.spots[colour, slot]
            hole = tables.hole_of[colour, spot]
            if hole < tables.track or hole == CENTRE:
                chance, _ = landing_chances(tables, odds, after, colour, hole)
                score += weight * chance * stake(tables, distances, after, colour, spot)
    if cards == 0:
        return score
    list_plain_moves(tables, after, 0, cards, moves)
    flexible = cards & (tables.cards_with[PART] | tables.cards_with[SWAP] | tables.cards_with[LEAP])
    best, brings_out = 0.0 if flexible or moves.count == 0 else -np.inf, False
    for index in range(moves.count):
        saved, landing = quick_gain(tables, distances, after, moves.items[index])
        best = max(best, saved + landing)
        brings_out |= moves.items[index].origin == BASE
    if moves.count == 0 and not flexible:
        for card in range(RANKS):
            score -= weights.stuck * (cards >> card & 1)
    return score + weights.next_gain * best + weights.keep_out * brings_out


@inner
def _best_gain(tables: Tables, distances: Distances, board: Board, seat: int, cards: int, moves: Moves) -> float:
    """The turns that a seat's best plain move with these cards gains, or 0."""
    best = 0.0
    list_plain_moves(tables, board, seat, cards, moves)
    for index in range(moves.count):
        saved, landing = quick_gain(tables, distances, board, moves.items[index])
        best = max(best, saved + landing)
    return best


@inner
def _expert_gift(tables: Tables, distances: Distances, weights: Any, game: Game, work: Any, mask: Array) -> int:
    """The card that does most for the partner, less what the rest of its own hand can no longer do."""
    moves, partner = work.legal, receiver_of(tables, 0)
    cards, best, best_score = cards_held(game, 0), NONE, -np.inf
    for index in range(moves.count):
        move = moves.items[index]
        score = weights.gift * _best_gain(tables, distances, game.board, partner, 1 << move.card, work.ahead)
        score += _best_gain(tables, distances, game.board, 0, cards_after(game, cards, move), work.ahead)
        if score > best_score and mask[move.action]:
            best, best_score = move.action, score
    return best


@inner
def _expert(tables: Tables, distances: Distances, weights: Any, game: Game, work: Any, mask: Array) -> int:
    moves, scores, after, odds = work.legal, work.scores, new_board(), new_odds()
    for index in range(moves.count):
        move, scores[index] = moves.items[index], -np.inf
        if mask[move.action]:
            copy(after, game.board)
            move_marbles(tables, after, move)
            scores[index] = _progress_score(tables, distances, weights, game, after, move)
    count_odds(tables, game, odds)
    cards, best, best_score, floor = cards_held(game, 0), NONE, -np.inf, -np.inf
    for _ in range(SHORTLIST):
        top = 0
        for index in range(1, moves.count):
            top = index if scores[index] > scores[top] else top
        if moves.count == 0 or scores[top] <= floor:
            break
        move, floor = moves.items[top], max(floor, scores[top] - MARGIN)
        copy(after, game.board)
        move_marbles(tables, after, move)
        kept = cards_after(game, cards, move)
        score = scores[top] + _outlook_score(tables, distances, weights, odds, after, kept, work.ahead)
        if score > best_score:
            best, best_score = move.action, score
        scores[top] = -np.inf
    return best


@kernel
def choose_scripted(
    table_array: Array, distances: Array, weights: Array, observations: Array, masks: Array, actions: Array, room: Array
) -> int:
    """Play as the expert with `weights`, or greedily if it is empty. If `actions` is empty, only check the rows.

    Returns the first row that is no observation or whose mask offers an illegal action, or NONE.
    """
    tables, game, work = table_array[0], new_game(), room[0]
    moves = work.legal
    for row in range(len(observations)):
        if not decode(tables, observations[row], game):
            return row
        moves.count = 0
        if game.to_move == 0:
            list_legal(tables, game, moves)
        if not offers_only(moves, masks[row]):
            return row
        if len(actions) == 0:
            continue
        if len(weights) and game.giving:
            actions[row] = _expert_gift(tables, distances[0], weights[0], game, work, masks[row])
        elif len(weights):
            actions[row] = _expert(tables, distances[0], weights[0], game, work, masks[row])
        else:
            actions[row] = _greedy(tables, game, moves, masks[row])
    return NONE
