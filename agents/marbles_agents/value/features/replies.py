"""What each other seat could do next, and how likely it is to hold a card for that.

The engine tells each marble's way as a set of counts, so no move is listed or made. That sees neither an illegal
bump nor a hit beyond GAPS. Backward counts, sweeps, swaps and leaps are taken roughly, from the marbles that lie about.
"""

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import overlapping
from marbles_envs.engine.bits import has_bit, lowest_bit, up_to_first, without_lowest
from marbles_envs.engine.board import marbles_to_go, members_moved, seat_after
from marbles_envs.engine.dealing import cards_held
from marbles_envs.engine.landing import is_guarded, may_land
from marbles_envs.engine.rounds import receiver_of
from marbles_envs.engine.structs import (
    ALONG,
    BASE,
    CENTRE,
    INTO_CENTRE,
    LEAP,
    MAX_HAND,
    NONE,
    PASS_NONE,
    PAST,
    SWAP,
    SWEEP,
    Array,
    Board,
    Game,
    Tables,
)
from marbles_envs.engine.tables import tables_for
from marbles_envs.engine.ways import COUNTING, Way, list_ways, new_ways
from marbles_envs.rules.cards import RANKS

from .cards import SEVEN_COUNTS, as_set
from .group import KINS, UNREAD, Group, Inputs, put, put_if
from .perspective import GAPS, Perspective, marbles_behind, marbles_from, unseen_among
from .turns import PER_TURN

_ODDS_EDGES = (0, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85, 0.96)
_CERTAIN, _SHARES = len(_ODDS_EDGES), 64
# The odds that a hand of each size holds one of some cards, by their share of the unseen ones in 64ths.
_ODDS = np.searchsorted(_ODDS_EDGES, 1 - (1 - np.arange(_SHARES + 1) / _SHARES) ** np.c_[: MAX_HAND + 1]).astype("i1")
_MOVE, _OUT, _BACK_CUT, _TO_CENTRE, _HOME = range(5)  # and three more for home, by the team's marbles still to go
_STAKES, _GAINS = 10, 10

REPLY = Group("reply", KINS, _HOME + 4, _CERTAIN + 1, 3)  # a seat, what it could do, the odds, and its hand's size
# A seat, the marble that it could knock off, whether that is of its team, the odds, and the turns at stake.
REPLY_HIT = Group("reply_hit", KINS, KINS, 2, _CERTAIN + 1, _STAKES)
REPLY_AIM = Group("reply_aim", KINS, 2, 5, KINS, _GAINS)  # a seat, swap or leap, the odds, its best target, the gain
_reply, _reply_hit, _reply_aim = REPLY.index, REPLY_HIT.index, REPLY_AIM.index
LOOKUPS = {
    "forward_counts": ("i4", (16,)),  # `counts`, as `overlapping` takes them
    "sweeping": ("i2", (GAPS + 1,)),  # the cards that knock off a marble this far ahead, whatever lies between
    "landing": ("i2", (GAPS + 1,)),  # and those that land there
    "swept_gaps": "i8",
    "back_counts": "i8",
}


def prepare(rules: Rules, inputs: Inputs) -> None:
    steps = SEVEN_COUNTS * (rules.seven == "steps") * (inputs["sevens"] >> np.arange(RANKS) & 1)
    sweeps = tables_for(rules)["counts"][0, SWEEP] | steps
    inputs["forward_counts"][:RANKS] = inputs["counts"]
    inputs["sweeping"][1:] = [as_set(sweeps >> gap) for gap in range(1, GAPS + 1)]
    inputs["landing"][1:] = [as_set(inputs["counts"] >> gap & 1) for gap in range(1, GAPS + 1)]
    inputs["swept_gaps"] = as_set(inputs["sweeping"])
    inputs["back_counts"] = sum({1 << int(back) for back in inputs["back_steps"] if back})


@inline
def weigh_hands(tables: Tables, inputs: Inputs, game: Game, view: Perspective) -> None:
    """For each seat: the cards that it is known to hold, how many it will choose from, and one card's share."""
    for seat in range(tables.players if inputs.reply != UNREAD else 0):
        view.choices[seat] = min(game.hand_sizes[seat] + tables.draws, MAX_HAND)
        # Drawing without putting back is much like drawing with it from a pile that is smaller by half a hand.
        view.per_card[seat] = (2 * _SHARES << 10) // max(2 * view.all_unseen + 1 - view.choices[seat], 1)
        view.known[seat] = 0
        if tables.open_hands and tables.team_of[seat] == tables.team_of[view.seat]:
            view.known[seat] = cards_held(game, seat)
            view.per_card[seat] = view.per_card[seat] * tables.draws // max(view.choices[seat], 1)
        elif game.gift_held[view.seat] and seat == receiver_of(tables, view.seat):
            view.known[seat] = 1 << (game.gave[view.seat] - 1)


@inline
def _odds(view: Perspective, seat: int, cards: int) -> int:
    share = min((unseen_among(view, cards) * view.per_card[seat] + 900) >> 10, _SHARES)
    return _CERTAIN if cards & view.known[seat] else _ODDS[view.choices[seat], share]


@inline
def _put_reply(inputs: Inputs, view: Perspective, seat: int, deed: int, cards: int, active: Array, count: int) -> int:
    odds = _odds(view, seat, cards)
    row = _reply(inputs, view.kin[seat], deed, odds, min(view.choices[seat] - 1, 2))
    return put_if(active, count, row, (odds > 0) | (deed == _MOVE))


@inner
def _hit(
    tables: Tables, inputs: Inputs, view: Perspective, board: Board, way: Way, seat: int, hole: int, cards: int
) -> int:
    """The row for these cards of the seat's hitting the marble on `hole` by a way, or UNREAD if none can."""
    victim, odds = board.colour_at[hole], _odds(view, seat, cards)
    if odds == 0 or victim == way.colour or is_guarded(tables, board, hole):
        return UNREAD
    stake = min(inputs.progress[tables.spot_of[victim, hole]] // (PER_TURN + 2), _STAKES - 1)
    friend = tables.team_of[victim] == tables.team_of[seat]
    return _reply_hit(inputs, view.kin[seat], view.kin[victim], friend, odds, stake)


@inline
def _list_hits(
    tables: Tables, inputs: Inputs, view: Perspective, board: Board, way: Way, seat: int, active: Array, count: int
) -> int:
    """Going forward."""
    first = tables.hole_of[way.colour, way.spot + 1 if way.spot < tables.track else 1]
    on_track = (2 << min(tables.track - way.spot, GAPS)) - 1
    landed, swept = way.counts[ALONG] & on_track | way.counts[PAST], inputs.swept_gaps & on_track
    gaps = marbles_from(view, first) << 1 & (landed | swept)
    while gaps:
        gap = lowest_bit(gaps)
        gaps = without_lowest(gaps)
        cards = inputs.landing[gap] * has_bit(landed, gap) | inputs.sweeping[gap] * has_bit(swept, gap)
        hole = first + gap - 1 - tables.track * (first + gap > tables.track)
        count = put(active, count, _hit(tables, inputs, view, board, way, seat, hole, cards))
    if way.counts[INTO_CENTRE] and board.colour_at[CENTRE] != NONE:
        cards = overlapping(inputs.forward_counts, way.counts[INTO_CENTRE])
        count = put(active, count, _hit(tables, inputs, view, board, way, seat, CENTRE, cards))
    return count


@inner
def _best_aim(tables: Tables, inputs: Inputs, view: Perspective, board: Board, way: Way, seat: int, leaps: bool) -> int:
    """The row for the seat's best swap or leap with the marble of this way, or UNREAD if it has none."""
    odds = _odds(view, seat, tables.cards_with[LEAP if leaps else SWAP])
    best, victim = -(1 << 20), NONE
    for place in range(tables.players if odds else 0):
        other = seat_after(tables, view.seat, place)  # so that a tie falls alike from every seat
        friend = tables.team_of[other] == tables.team_of[seat]
        ends_on = tables.track * (friend & tables.bumps) if leaps else tables.spot_of[other, way.origin]
        for slot in range(tables.marbles if other != way.colour else 0):
            spot = board.spots[other, slot]
            hole = tables.hole_of[other, spot]
            if hole == BASE:
                break
            if (hole < tables.track or (hole == CENTRE and not leaps)) and not is_guarded(tables, board, hole):
                theirs = inputs.progress[ends_on] - inputs.progress[spot]
                gain = inputs.progress[tables.spot_of[way.colour, hole]] + (theirs if friend else -theirs)
                if gain > best:
                    best, victim = gain, other
    if victim == NONE:
        return UNREAD
    gain = best - inputs.progress[tables.spot_of[way.colour, way.origin]]
    size = min(max(gain + 2 * PER_TURN, 0) // (2 * PER_TURN), _GAINS - 1)
    return _reply_aim(inputs, view.kin[seat], leaps, (odds + 1) >> 1, view.kin[victim], size)


@inner
def list_replies(
    tables: Tables, inputs: Inputs, view: Perspective, board: Board, seat: int, active: Array, count: int
) -> int:
    """For one other seat that holds cards."""
    ways = new_ways()
    list_ways(tables, board, seat, members_moved(tables, board, seat, False), COUNTING, ways)
    counts = home = centre = out = backing = back_cut = 0
    waiting = rear = NONE  # the ways of a base, and of the marble outside that has come least far
    least = 1 << 20
    for index in range(ways.count):
        way = ways.items[index]
        counts |= way.counts[ALONG] | way.counts[PAST] | way.counts[INTO_CENTRE]
        if way.origin == BASE:
            waiting, start = index, tables.hole_of[way.colour, tables.start_spot]
            if may_land(tables, board, way.colour, BASE, start):
                out = inputs.bringing_out
                if board.colour_at[start] != NONE:
                    count = put(active, count, _hit(tables, inputs, view, board, way, seat, start, out))
        elif way.spot <= tables.track:
            home |= way.counts[ALONG] & -(2 << min(tables.track - way.spot, 32))
            centre |= way.counts[INTO_CENTRE]
            count = _list_hits(tables, inputs, view, board, way, seat, active, count)
            progress = inputs.progress[tables.spot_of[way.colour, way.origin]]
            if progress < least:
                least, rear = progress, index
            behind = marbles_behind(tables, view, way.origin) << 1 if way.origin != CENTRE else 0
            backs = inputs.back_counts & (up_to_first(behind) if tables.passing == PASS_NONE else -1)
            backing |= backs
            back_cut |= backs >> min(way.spot, GAPS) if way.origin != CENTRE else 0
            if behind & backs:
                hole = way.origin - lowest_bit(behind & backs)
                hole += tables.track * (hole < 0)
                count = put(active, count, _hit(tables, inputs, view, board, way, seat, hole, inputs.backing))
    cards = overlapping(inputs.forward_counts, counts) | out | inputs.backing * (backing != 0)
    if tables.cards_with[SWAP] and rear != NONE:
        row = _best_aim(tables, inputs, view, board, ways.items[rear], seat, False)
        count, cards = put(active, count, row), cards | tables.cards_with[SWAP] * (row >= 0)
    if tables.cards_with[LEAP] and max(waiting, rear) != NONE:
        row = _best_aim(tables, inputs, view, board, ways.items[rear if waiting == NONE else waiting], seat, True)
        count, cards = put(active, count, row), cards | tables.cards_with[LEAP] * (row >= 0)
    count = _put_reply(inputs, view, seat, _MOVE, cards, active, count)
    count = _put_reply(inputs, view, seat, _OUT, out, active, count)
    if back_cut and tables.back_past_entrance:
        count = _put_reply(inputs, view, seat, _BACK_CUT, inputs.backing, active, count)
    if centre:
        count = _put_reply(inputs, view, seat, _TO_CENTRE, overlapping(inputs.forward_counts, centre), active, count)
    if home:
        deed = _HOME + min(marbles_to_go(tables, board, seat) - 1, 3)
        count = _put_reply(inputs, view, seat, deed, overlapping(inputs.forward_counts, home), active, count)
    return count
