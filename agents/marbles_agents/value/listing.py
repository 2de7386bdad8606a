"""Which inputs are on in a position, and which a move changes. The mover's view is all that is read.

The inputs fall into three parts. The *setting* is the same after every move. Of the *board*, a move changes a few, and
only those are worked out. The *hand* changes almost wholly, so it is listed afresh.
"""

from typing import Any

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.compiler.vectors import add, backwards, differing, loading, positive, store
from marbles_envs.engine.board import counted_spot, lowest_bit, seat_after
from marbles_envs.engine.dealing import unseen
from marbles_envs.engine.moves.listing import list_plain_moves
from marbles_envs.engine.structs import (
    BASE,
    FOLD,
    HOLES,
    MAX_MARBLES,
    MAX_PLAYERS,
    NONE,
    Array,
    Board,
    Game,
    Move,
    Tables,
    new_moves,
    struct,
)
from marbles_envs.rules.cards import RANKS

from .gifts import list_gifts
from .inputs import (
    COUNTS,
    FINISHES,
    FIRST_ROWS,
    GAPS,
    HAND_SIZES,
    KINS,
    LAPS,
    NEXT,
    ODDS,
    STAGES,
    TARGETS,
    WAYS,
    Inputs,
)
from .planning import add_card, list_aims, list_plans, list_sweeps
from .sight import Sight, load_window, put, put_if

_SEAT, _ROUND, _UNSEEN, _OPEN = (FIRST_ROWS[name] for name in ("seat", "round", "unseen", "open"))
_WAY, _TALLY, _LAP = (FIRST_ROWS[name] for name in ("way", "tally", "lap"))
_CHASED, _CHASING, _THREAT = (FIRST_ROWS[name] for name in ("chased", "chasing", "threat"))
_HELD, _HAND = FIRST_ROWS["held"], FIRST_ROWS["hand"]
_FINISH, _FRESH = FIRST_ROWS["finish"], FIRST_ROWS["fresh"]
_REACH, _HIT, _STUCK = (FIRST_ROWS[name] for name in ("reach", "hit", "stuck"))

ALL_CARDS = -1  # as a set
_new_counts = on_stack(struct(of=("i8", (RANKS,))))
_load_holes = loading(64)


@inline
def _set_hole(tables: Tables, sight: Sight, hole: int, colour: int) -> None:
    for lap in range(3):
        sight.ring[hole + lap * tables.track] = colour + 1


@inner
def list_setting(tables: Tables, inputs: Inputs, game: Game, seat: int, sight: Sight, rows: Array, count: int) -> int:
    """Fill `sight` for `seat`, and add the inputs that no move of its own changes."""
    sight.seat = seat
    sight.cards = 0
    for index in range(inputs.constant_count):
        count = put(rows, count, inputs.constant[index])
    hidden, total = _new_counts().of, 0
    partner = seat_after(tables, seat, tables.teams)
    for card in range(RANKS):
        sight.cards |= (game.hands[seat, card] > 0) << card
        hidden[card] = unseen(tables, game, seat, card)
        if tables.open_hands and partner != seat:
            hidden[card] -= game.hands[partner, card]
            count = put_if(rows, count, _OPEN + card, inputs.uses.open and game.hands[partner, card] > 0)
        total += hidden[card]
        quarters = (hidden[card] > 0) + (hidden[card] * 4 > tables.copies[card])
        quarters += (hidden[card] * 2 > tables.copies[card]) + (hidden[card] * 4 > tables.copies[card] * 3)
        count = put_if(rows, count, _UNSEEN + card * 5 + quarters, inputs.uses.unseen)
    for place in range(tables.players):
        colour = seat_after(tables, seat, place)
        sight.place[colour] = place
        row = _SEAT + (inputs.role[place] * HAND_SIZES + game.hand_sizes[colour]) * 2 + game.passed[colour]
        count = put_if(rows, count, row, place > 0)
    rounds_left = min(tables.rounds - 1 - game.round, 3)
    count = put_if(rows, count, _ROUND + rounds_left * MAX_PLAYERS + sight.place[game.dealer], tables.rounds > 1)
    if inputs.uses.threat:
        _weigh_threats(tables, inputs, game, hidden, total, sight)
    for lap in range(3):  # each lap writes over what the one before spilt past its end
        for first in range(0, tables.track, 64):
            store(sight.ring, lap * tables.track + first, add(_load_holes(game.board.colour_at, first), 1))
    return count


@inline
def _weigh_threats(tables: Tables, inputs: Inputs, game: Game, hidden: Any, total: int, sight: Sight) -> None:
    """How many fitting cards a hand of each size is expected to hold, in sixths. The mover's own count as none."""
    share = 6 * 1024 // max(total, 1)
    for gap in range(GAPS):
        fitting, cards = 0, int(inputs.cards_going[gap])
        while cards:
            fitting += hidden[lowest_bit(cards)]
            cards &= cards - 1
        for colour in range(tables.players):
            sight.odds[colour, gap] = min((fitting * game.hand_sizes[colour] * share + 900) >> 10, ODDS - 1)
        sight.odds[sight.seat, gap] = 0


@inline
def _put_threat(
    inputs: Inputs, sight: Sight, chaser: int, gap: int, colour: int, stage: int, rows: Array, count: int
) -> int:
    kin, odds = inputs.kin[sight.place[colour]], sight.odds[chaser, gap]
    friend = (inputs.kin[sight.place[chaser]] < NEXT) == (kin < NEXT)
    count = put_if(
        rows, count, _THREAT + ((friend * KINS + kin) * ODDS + odds) * STAGES + stage, (odds > 0) & (chaser != colour)
    )
    return count


@inline
def _put_pair(tables: Tables, inputs: Inputs, sight: Sight, hole: int, gap: int, rows: Array, count: int) -> int:
    """The marble on `hole`, which may be a lap out, and the one `gap` ahead of it."""
    hole += tables.track * (hole < 0)
    ahead = hole + gap - tables.track * (hole + gap >= tables.track)
    rear, front = sight.ring[hole] - 1, sight.ring[ahead] - 1
    rear_spot = tables.spot_of[rear, hole]
    rear_stage, front_stage = inputs.stage[rear_spot], inputs.stage[tables.spot_of[front, ahead]]
    pair = (inputs.pair[sight.place[rear], sight.place[front]] * GAPS + gap) * (STAGES // 2)
    count = put_if(rows, count, _CHASED + pair + (front_stage >> 1), inputs.uses.chased)
    count = put_if(rows, count, _CHASING + pair + (rear_stage >> 1), inputs.uses.chasing)
    if inputs.uses.threat:
        if gap <= inputs.to_go[rear_spot]:  # or it would be past its entrance
            count = _put_threat(inputs, sight, rear, gap, front, front_stage, rows, count)
        if gap == inputs.back_gap:
            count = _put_threat(inputs, sight, front, 0, rear, rear_stage, rows, count)
    return count


@inline
def _nearest_if_nothing_passes(inputs: Inputs, gaps: int) -> int:
    gaps &= inputs.in_sight
    return gaps & -gaps if inputs.nothing_passes else gaps


@inline
def _gaps_ahead(inputs: Inputs, sight: Sight, hole: int) -> int:
    """The gaps to the neighbours ahead, one bit for each from 1 up."""
    return _nearest_if_nothing_passes(inputs, positive(load_window(sight.ring, hole + 1)))


@inline
def _put_marble(tables: Tables, inputs: Inputs, sight: Sight, colour: int, hole: int, rows: Array, count: int) -> int:
    place, spot = sight.place[colour], tables.spot_of[colour, hole]
    count = put(rows, count, _WAY + inputs.role[place] * WAYS + inputs.way[spot])
    count = put_if(rows, count, inputs.place_row[place, spot], inputs.uses.place & (hole < tables.track))
    return count


@inline
def _settled(tables: Tables, board: Board, colour: int) -> tuple[int, int]:
    """How many marbles are packed at the far end of the home, and how far the next must go to join them, if near."""
    first = int(board.spots[colour, 0] > tables.last_spot)  # a marble in the centre is listed before those at home
    slot = first
    while slot < tables.marbles and board.spots[colour, slot] == tables.last_spot - (slot - first):
        slot += 1
    settled = slot - first
    if slot < tables.marbles and counted_spot(tables, board, colour, board.spots[colour, slot]) > tables.last_spot:
        slot += 1  # fresh on its entrance, and so the last in the race
    spot = board.spots[colour, slot] if slot < tables.marbles else 0
    distance = tables.last_spot - settled - spot
    return settled, distance * (spot > 0) * (distance < FINISHES)


@inline
def _tally(tables: Tables, board: Board, colour: int) -> int:
    """One colour's marbles in base, not yet home and not yet settled, the next one's distance, and `fresh`."""
    in_base = 0
    for slot in range(MAX_MARBLES):
        in_base += (board.spots[colour, slot] == 0) & (slot < tables.marbles)
    settled, distance = _settled(tables, board, colour)
    finish = (tables.marbles - settled) * FINISHES + distance
    counts = in_base * COUNTS + tables.marbles - board.at_home[colour]
    return (board.fresh >> colour & 1) << 16 | (finish * (distance > 0)) << 8 | counts


@inline
def _put_tally(inputs: Inputs, place: int, tally: int, rows: Array, count: int) -> int:
    finish = tally >> 8 & 255
    counts = tally & 255
    count = put(rows, count, _TALLY + inputs.role[place] * COUNTS * COUNTS + counts)
    row = _LAP + (inputs.kin[place] * LAPS + inputs.lap) * COUNTS + counts // COUNTS
    count = put_if(rows, count, row, inputs.uses.lap & (counts >= COUNTS))
    row = _FRESH + inputs.role[place] * 2 + (inputs.entrance == 0)
    count = put_if(rows, count, row, inputs.uses.fresh & (tally >> 16 > 0))
    row = _FINISH + inputs.kin[place] * COUNTS * FINISHES + finish
    return put_if(rows, count, row, inputs.uses.finish & (finish > 0))


@inner
def list_board(tables: Tables, inputs: Inputs, sight: Sight, board: Board, rows: Array, count: int) -> int:
    """Add the inputs of the board that `sight` shows."""
    for colour in range(tables.players):
        count = _put_tally(inputs, sight.place[colour], _tally(tables, board, colour), rows, count)
        for slot in range(tables.marbles):
            hole = tables.hole_of[colour, board.spots[colour, slot]]
            if hole == BASE:
                break
            count = _put_marble(tables, inputs, sight, colour, hole, rows, count)
            gaps = _gaps_ahead(inputs, sight, hole) if hole < tables.track else 0
            while gaps:
                count = _put_pair(tables, inputs, sight, hole, lowest_bit(gaps) + 1, rows, count)
                gaps &= gaps - 1
    return count


@inner
def _list_around(
    tables: Tables,
    inputs: Inputs,
    sight: Sight,
    hole: int,
    own: Array,
    own_count: int,
    parted: Array,
    parted_count: int,
) -> tuple[int, int]:
    """The pairs that the marble on a track hole is in, and where nothing passes, the pair that it stands between."""
    ahead = _gaps_ahead(inputs, sight, hole)
    behind = positive(backwards(load_window(sight.ring, hole + tables.track - GAPS)))
    behind = _nearest_if_nothing_passes(inputs, behind)
    if inputs.nothing_passes and ahead and behind:
        back = lowest_bit(behind) + 1
        gap = back + lowest_bit(ahead) + 1
        if inputs.in_sight >> (gap - 1):
            parted_count = _put_pair(tables, inputs, sight, hole - back, gap, parted, parted_count)
    gaps = ahead | behind << GAPS
    while gaps:
        bit = lowest_bit(gaps)
        gap = (bit & (GAPS - 1)) + 1
        own_count = _put_pair(tables, inputs, sight, hole - gap * (bit >= GAPS), gap, own, own_count)
        gaps &= gaps - 1
    return own_count, parted_count


@inline
def _changed_holes(tables: Tables, before: Board, after: Board, first: int) -> int:
    """Among 64 holes from `first`, one bit for each. The last 64 overlap those before them, so as to end with HOLES."""
    start = min(first, HOLES - 64)
    changed = differing(_load_holes(before.colour_at, start), _load_holes(after.colour_at, start))
    return changed if start == first else (changed >> (first - start)) & ((1 << (HOLES - first)) - 1)


@inner
def list_changes(
    tables: Tables, inputs: Inputs, sight: Sight, before: Board, after: Board, mover: int, on: Array, off: Array
) -> tuple[int, int]:
    """List the board's inputs that go on and off between two boards, and make `sight` show the second."""
    colours = 1 << mover | before.fresh ^ after.fresh  # a landing on its own colour changes no hole
    on_count = off_count = 0
    for first in range(0, HOLES, 64):
        changed = _changed_holes(tables, before, after, first)
        while changed:
            hole = first + lowest_bit(changed)
            changed &= changed - 1
            old, new = before.colour_at[hole], after.colour_at[hole]
            if old != NONE:
                colours |= 1 << old
                off_count = _put_marble(tables, inputs, sight, old, hole, off, off_count)
                if hole < tables.track:
                    off_count, on_count = _list_around(tables, inputs, sight, hole, off, off_count, on, on_count)
                    _set_hole(tables, sight, hole, NONE)
            if new != NONE:
                colours |= 1 << new
                on_count = _put_marble(tables, inputs, sight, new, hole, on, on_count)
                if hole < tables.track:
                    _set_hole(tables, sight, hole, new)
                    on_count, off_count = _list_around(tables, inputs, sight, hole, on, on_count, off, off_count)
    while colours:
        colour = lowest_bit(colours)
        colours &= colours - 1
        was, now = _tally(tables, before, colour), _tally(tables, after, colour)
        if was != now:
            off_count = _put_tally(inputs, sight.place[colour], was, off, off_count)
            on_count = _put_tally(inputs, sight.place[colour], now, on, on_count)
    return on_count, off_count


@inline
def _list_reach(
    tables: Tables, inputs: Inputs, sight: Sight, board: Board, cards: int, rows: Array, count: int
) -> tuple[int, int, int]:
    """Ask the engine what the cards could do next. Also returns those that have a plain move, and the colours moved."""
    moves = new_moves()
    playable = colours = 0
    list_plain_moves(tables, board, sight.seat, cards & inputs.tame, moves)
    for index in range(moves.count):
        move = moves.items[index]
        playable |= 1 << move.card
        colours |= 1 << move.colour
        helped = move.colour != sight.seat
        spot = tables.spot_of[move.colour, move.target]
        count = put_if(rows, count, _REACH + helped * TARGETS + inputs.target[spot], inputs.uses.reach)
        other = max(board.colour_at[move.target], 0)
        stage = inputs.stage[tables.spot_of[other, move.target]]
        row = _HIT + ((move.origin == BASE) * KINS + inputs.kin[sight.place[other]]) * STAGES + stage
        count = put_if(rows, count, row, inputs.uses.hit & (board.colour_at[move.target] != NONE))
    return count, playable, colours


@inline
def _main_colour(tables: Tables, board: Board, seat: int) -> int:
    """The seat's own, or once that is home, the first partner's that is not."""
    colour = seat
    for _ in range(tables.players):
        if board.at_home[colour] < tables.marbles:
            break
        colour = seat_after(tables, colour, tables.teams)
    return colour


@inner
def list_hand(
    tables: Tables, inputs: Inputs, sight: Sight, game: Game, board: Board, spent: int, rows: Array, count: int
) -> int:
    """Add the inputs of the hand less the cards `spent`, one bit for each, on the board that `sight` shows."""
    cards = size = one = two = three = 0
    left = sight.cards
    while left:
        card = lowest_bit(left)
        left &= left - 1
        held = 0 if spent == ALL_CARDS else game.hands[sight.seat, card] - (spent >> card & 1)
        cards |= (held > 0) << card
        size += held
        count = put_if(rows, count, _HELD + card * 4 + min(held, 4) - 1, held > 0)
        for _ in range(held):
            one, two, three = add_card(inputs.counts[card], one, two, three)
    if board.steps_left:
        count = put(rows, count, _HELD + (RANKS - 1 + board.steps_left) * 4)
        one, two, three = add_card((2 << board.steps_left) - 2, one, two, three)
    stuck = colours = 0
    if inputs.uses.stuck:
        count, playable, colours = _list_reach(tables, inputs, sight, board, cards, rows, count)
        left = cards & ~playable & ~inputs.flexible
        while left:
            count = put(rows, count, _STUCK + lowest_bit(left))
            stuck += 1
            left &= left - 1
    if tables.exchange and inputs.uses.gift:
        count = list_gifts(tables, inputs, sight, game, spent, rows, count)
    main = _main_colour(tables, board, sight.seat)
    if inputs.uses.aim and cards & inputs.aiming:
        count = list_aims(tables, inputs, sight, board, main, rows, count)
    colours |= 1 << main
    while colours:
        colour = lowest_bit(colours)
        colours &= colours - 1
        if inputs.uses.plan and one:
            count = list_plans(tables, inputs, board, colour, colour != main, cards, (one, two, three), rows, count)
        if inputs.uses.sweep and (board.steps_left or cards & inputs.sevens):
            count = list_sweeps(tables, inputs, sight, board, colour, rows, count)
    return put(rows, count, _HAND + size * HAND_SIZES + stuck)


@inline
def spent_by(game: Game, move: Move) -> int:
    """The cards that a move takes from the hand. A 7 left it with its first part."""
    if move.kind == FOLD:
        return ALL_CARDS
    return 0 if game.board.steps_left else 1 << move.card


@inner
def show_board(tables: Tables, sight: Sight, shown: Board, wanted: Board) -> None:
    """Make `sight` show another board."""
    for first in range(0, tables.track, 64):
        changed = _changed_holes(tables, shown, wanted, first)
        while changed:
            hole = first + lowest_bit(changed)
            changed &= changed - 1
            if hole < tables.track:
                _set_hole(tables, sight, hole, wanted.colour_at[hole])
