"""What each tock seat is likely to do with its next card, judged from the cards that the observer has not seen."""

from typing import Any, TypeAlias

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.board import is_home, members_moved, seat_after
from marbles_envs.engine.dealing import unseen
from marbles_envs.engine.moves.listing import new_plain_moves, offer_counts
from marbles_envs.engine.moves.steps import offer_runs
from marbles_envs.engine.structs import (
    BASE,
    FORWARD,
    MAX_MARBLES,
    NONE,
    Array,
    Board,
    Game,
    Moves,
    Tables,
    struct,
)
from marbles_envs.engine.ways import COUNTING, STEPPING, add_way, add_ways_of, new_ways
from marbles_envs.rules.cards import JACK, RANKS

from ..scripted.distance import PER_TURN, Distances, rank_on, side_gain
from .sight import SEATS, sight_of, slot_on

# Of each seat: what its best card gains, and how much of that is done to other marbles; the chances that it folds, and
# that it can go home; what all its cards together could do to other marbles; and what a Jack would gain it.
BEST, HARM, STUCK, ENTERS, ALL_HARM, SWAP = range(6)
REPLY = 6
HAND = 5  # its best gain, the harm in that, the gains of all its cards, those with no move, and those that go home
_PACK, _LANES = 56, 16  # ranks are padded to a whole number of SIMD registers
_GRAIN, _ZERO, _UNPLAYABLE = 4096, 1 << 23, -(1 << 62)

# The best that each card can do. The turns gained, the card and the harm are packed into one integer, so that choosing
# takes no branch and no two cards tie. `enters` is the set of cards that can go home.
_OPTIONS = struct(best=("i8", (_LANES,)), enters="i8")
_new_marble, new_options = on_stack(_OPTIONS), on_stack(struct(of=(_OPTIONS, (SEATS,))))
_new_exposed = on_stack(struct(colours=("i8", (SEATS * MAX_MARBLES,)), holes=("i8", (SEATS * MAX_MARBLES,))))
REPLIES = struct(
    copies=("i8", (SEATS, _LANES)),  # of each card, among those that the seat's hand is drawn from
    share=("f4", (SEATS,)),  # of those cards that it holds
    lacks=("f4", (SEATS, _PACK + 1)),  # the chance that it holds none of so many of them
    options=(_OPTIONS, (SEATS, MAX_MARBLES)),  # of each marble before the move
    sight=("i8", (SEATS, MAX_MARBLES)),
)
Replies: TypeAlias = Any
Options: TypeAlias = Any


@inline
def _clear(options: Options) -> None:
    options.enters = 0
    for card in range(_LANES):
        options.best[card] = _UNPLAYABLE


@inline
def _consider(options: Options, card: int, gain: float, harm: float) -> None:
    packed = int(gain * _GRAIN) << 32 | card << 24 | int(harm * _GRAIN) + _ZERO
    options.best[card] = max(options.best[card], packed)


@inline
def _unpacked(packed: int) -> tuple[float, float]:
    """The gain and the harm, scaled as features."""
    return (packed >> 32) * (PER_TURN / _GRAIN), ((packed & 2 * _ZERO - 1) - _ZERO) * (PER_TURN / _GRAIN)


@inline
def _merge(options: Options, more: Options) -> None:
    options.enters |= more.enters
    for card in range(_LANES):
        options.best[card] = max(options.best[card], more.best[card])


@inline
def _list_marble_moves(tables: Tables, board: Board, colour: int, spot: int, moves: Moves) -> None:
    """What each card could do with one marble, a swap aside, and whether or not a 7 could then be finished."""
    ways = new_ways()
    moves.count = 0
    for gait in range(COUNTING, STEPPING + 1, STEPPING - COUNTING):
        ways.count = 0
        if spot:
            add_ways_of(tables, board, colour, colour, slot_on(tables, board, colour, spot), 0, gait, ways)
        else:
            add_way(ways, colour, BASE, 0, 0)
        for index in range(ways.count):
            if gait == COUNTING:
                offer_counts(tables, board, ways.items[index], FORWARD, -1, moves)
            else:
                offer_runs(tables, board, ways.items[index], 7, moves)


@inner
def _marble_options(tables: Tables, distances: Distances, board: Board, colour: int, spot: int, out: Options) -> None:
    moves, origin = new_plain_moves(), tables.hole_of[colour, spot]
    turns = distances.turns[rank_on(tables, board, colour, spot)]
    _clear(out)
    _list_marble_moves(tables, board, colour, spot, moves)
    for index in range(moves.count):
        move = moves.items[index]
        harm = side_gain(tables, distances, board, move)
        _consider(out, move.card, harm + turns[spot] - turns[tables.spot_of[colour, move.target]], harm)
        out.enters |= (is_home(tables, move.target) & (not is_home(tables, origin))) << move.card


@inner
def prepare_replies(tables: Tables, distances: Distances, game: Game, replies: Replies) -> None:
    """The observer, and an empty hand, are judged by the next deal. Another's counts only when that deal is near."""
    for seat in range(SEATS):
        held, total = game.hand_sizes[seat] if seat else 0, 0
        shuffled = held == 0 and game.round == tables.rounds - 1
        for card in range(_LANES):
            replies.copies[seat, card] = 0
        for card in range(RANKS):
            replies.copies[seat, card] = tables.copies[card] if shuffled else max(0, unseen(tables, game, 0, card))
            total += replies.copies[seat, card]
        cards, counts = min(held or tables.deals[0], total), held > 0 or seat == 0 or game.hand_sizes[0] <= 1
        replies.share[seat], lacks = counts * cards / max(total, 1), 1.0 * counts
        for count in range(_PACK + 1):
            replies.lacks[seat, count] = lacks
            lacks *= max(0, total - count - cards) / max(1, total - count)
        for slot in range(tables.marbles):
            spot = game.board.spots[seat, slot]
            _marble_options(tables, distances, game.board, seat, spot, replies.options[seat, slot])
            replies.sight[seat, slot] = sight_of(tables, game.board, seat, spot)
            if spot == 0:
                break


@inline
def _consider_swaps(tables: Tables, distances: Distances, board: Board, options: Any) -> None:
    """What each colour would gain by trading places with another marble outside its home."""
    exposed, count = _new_exposed(), 0
    for colour in range(SEATS):
        earlier, turns = count, distances.turns[min(board.at_home[colour], tables.marbles - 1)]
        for slot in range(tables.marbles):
            spot = board.spots[colour, slot]
            hole = tables.hole_of[colour, spot]
            if hole == BASE or is_home(tables, hole):
                continue
            for index in range(earlier):
                other, other_hole = exposed.colours[index], exposed.holes[index]
                its_turns = distances.turns[board.at_home[other]]
                ours = turns[spot] - turns[tables.spot_of[colour, other_hole]]
                its = its_turns[tables.spot_of[other, other_hole]] - its_turns[tables.spot_of[other, hole]]
                sign = 1 if tables.team_of[colour] == tables.team_of[other] else -1
                _consider(options.of[colour], JACK, ours + sign * its, sign * its)
                _consider(options.of[other], JACK, its + sign * ours, sign * ours)
            exposed.colours[count], exposed.holes[count] = colour, hole
            count += 1


@inner
def describe_reply(replies: Replies, seat: int, options: Options, out: Array) -> None:
    """REPLY values, supposing that the seat plays the best card that it holds."""
    copies, lacks = replies.copies[seat], replies.lacks[seat]
    best = best_harm = all_harm = swap = 0.0
    playable = entering = 0
    for card in range(RANKS):
        packed, better = options.best[card], 0
        if packed == _UNPLAYABLE:
            continue
        for rival in range(_LANES):
            better += copies[rival] & -int(options.best[rival] > packed)
        chance, (gain, harm) = lacks[better] - lacks[better + copies[card]], _unpacked(packed)
        best += chance * gain
        best_harm += chance * harm
        all_harm += copies[card] * harm
        playable += copies[card]
        entering += copies[card] * (options.enters >> card & 1)
        swap = max(gain, 0) if card == JACK else swap
    out[BEST], out[HARM], out[ALL_HARM] = best, best_harm, all_harm * replies.share[seat]
    out[STUCK], out[ENTERS] = lacks[playable], lacks[0] - lacks[entering]
    out[SWAP] = swap * (lacks[0] - lacks[copies[JACK]])


@inner
def seat_options(
    tables: Tables, distances: Distances, before: Board, replies: Replies, board: Board, changed: int, seats: Any
) -> None:
    """Fill `seats.of` for `board`, which differs in the holes `changed` from `before`, the one that was prepared."""
    colours, marble = new_options(), _new_marble()
    for colour in range(SEATS):
        _clear(colours.of[colour])
        for slot in range(tables.marbles):
            spot = board.spots[colour, slot]
            old = slot_on(tables, before, colour, spot)
            if old != NONE and not replies.sight[colour, old] & changed:
                _merge(colours.of[colour], replies.options[colour, old])
            else:
                _marble_options(tables, distances, board, colour, spot, marble)
                _merge(colours.of[colour], marble)
            if spot == 0:
                break
    _consider_swaps(tables, distances, board, colours)
    copy(seats, colours)
    for seat in range(SEATS):
        if members_moved(tables, board, seat, False) > 1:
            _merge(seats.of[seat], colours.of[seat_after(tables, seat, 2)])


@inner
def describe_hand(game: Game, seat: int, spent: int, options: Options, out: Array) -> None:
    """HAND values for a hand that is known, less one `spent`, which may be NONE."""
    best, total, idle, enters = _UNPLAYABLE, 0.0, 0, 0
    for card in range(RANKS):
        held, packed = game.hands[seat, card] - (card == spent), options.best[card]
        if held > 0:
            best = max(best, packed)
            total += held * _unpacked(max(packed, 0))[0]
            idle += held * (packed == _UNPLAYABLE)
            enters += held * (options.enters >> card & 1)
    out[0], out[1] = (0.0, 0.0) if best == _UNPLAYABLE else _unpacked(best)
    out[2], out[3], out[4] = total, idle, enters
