"""The rules of tock, T1 to T9, and its dealing."""

from ...rules import Rules
from ...rules.cards import ACE, FOUR, JACK, JOKER, KING, RANKS, SEVEN
from ...util.compiling import inline, inner
from ..board import (
    ALONG,
    ASIDE,
    any_in_base,
    card_action,
    end_seven,
    is_home,
    knock,
    lowest_card,
    offer,
    part_action,
    seat_after,
    shift,
    target_action,
)
from ..dealing import deal, shuffle_all
from ..intrinsics import copy, on_stack
from ..structs import (
    BACKWARD,
    BASE,
    BOARD,
    CENTRE,
    CORNERS,
    FOLD,
    FORWARD,
    HELP_ENTERED,
    HELP_HOME,
    NONE,
    OUT,
    PART,
    SWAP,
    TOCK,
    Board,
    Game,
    Move,
    Moves,
    Tables,
    new_board,
    new_moves,
    struct,
)

LONGEST_MOVE = 15
_EVERY_CARD = (1 << RANKS) - 1
# A search of a 7 is at most 6 deep. At each depth 10 marbles have a step each, and 4 of them a second.
_new_search = on_stack(struct(boards=(BOARD, (6 * 14,))))


def describe(rules: Rules) -> dict[str, object]:
    """This game's share of the tables."""
    return {
        "game": TOCK,
        "copies": [4] * 14,
        "forward": [1, 2, 3, 0, 5, 6, 0, 8, 9, 10, 11 if rules.jack_moves else 0, 12, 13, 15],
        "brings_out": [card in (ACE, KING, JOKER) for card in range(14)],
        "back_card": FOUR,
        "back_steps": 4,
        "target_card": JACK,
        "slots": 2 * rules.marbles,
        "block": 4 * rules.marbles + CORNERS,
        "passes": 1,
    }


@inline
def colours_moved(tables: Tables, board: Board, seat: int) -> int:
    """T1: 1 if the seat moves its own marbles only, 2 if its partner's too."""
    if tables.help_partner == HELP_ENTERED:
        return 1 if any_in_base(tables, board, seat) else 2
    return 2 if tables.help_partner == HELP_HOME and board.at_home[seat] == tables.marbles else 1


@inline
def may_land(tables: Tables, board: Board, colour: int, hole: int) -> bool:
    """T3."""
    return board.colour_at[hole] != colour or (tables.knock_own and not is_home(tables, hole))


@inline
def reach(tables: Tables, board: Board, colour: int, spot: int) -> int:
    """T2, T4: the longest count from `spot` that passes no marble and stays on the board."""
    limit = min(LONGEST_MOVE, tables.last_spot - spot)
    for count in range(1, limit):
        if board.colour_at[tables.hole_of[colour, spot + count]] != NONE:
            return count
    return limit


@inline
def _offer_forward(
    tables: Tables, board: Board, colour: int, origin: int, spot: int, column: int, cards: int, moves: Moves
) -> None:
    longest = reach(tables, board, colour, spot)
    may_enter = origin != CENTRE and may_land(tables, board, colour, CENTRE)  # T7: no return
    while cards:
        card = lowest_card(cards)
        cards &= cards - 1
        count = tables.forward[card]
        if 0 < count <= longest:
            target = tables.hole_of[colour, spot + count]
            if may_land(tables, board, colour, target):
                offer(moves, card_action(tables, card, column), FORWARD, card, colour, origin, target, count)
            if tables.leads_to_centre[tables.hole_of[colour, spot + count - 1]] and may_enter:  # T6
                offer(moves, card_action(tables, card, column + ASIDE), FORWARD, card, colour, origin, CENTRE, count)


@inner
def _offer_backward(
    tables: Tables, board: Board, colour: int, origin: int, spot: int, column: int, moves: Moves
) -> None:
    """T5."""
    for step in range(1, 5):
        if step == 4 and origin != CENTRE and tables.leads_to_centre[tables.hole_of[colour, spot]]:  # T6
            if may_land(tables, board, colour, CENTRE):
                offer(moves, card_action(tables, FOUR, column + ASIDE), BACKWARD, FOUR, colour, origin, CENTRE, 4)
        if spot == 1 and not tables.back_past_entrance:
            return
        spot = spot - 1 if spot > 1 else tables.track
        hole = tables.hole_of[colour, spot]
        if step == 4 and may_land(tables, board, colour, hole):
            offer(moves, card_action(tables, FOUR, column), BACKWARD, FOUR, colour, origin, hole, 4)
        if board.colour_at[hole] != NONE:  # T2
            return


@inner
def _offer_swaps(tables: Tables, board: Board, seat: int, colour: int, origin: int, slot: int, moves: Moves) -> None:
    """T9. A swap between the partners' colours is offered once, from the seat's own marble."""
    for other in range(tables.players):
        if other != colour and other != seat:
            for other_slot in range(tables.marbles):
                target = tables.hole_of[other, board.spots[other, other_slot]]
                if target < tables.track or target == CENTRE:
                    action = target_action(tables, seat, slot, other, other_slot)
                    offer(moves, action, SWAP, JACK, colour, origin, target, 0)


@inline
def _way(tables: Tables, seat: int, colour: int, origin: int, slot: int, way: int) -> tuple[int, int]:
    """The spot of a marble's first step forward, and its action column. From the centre each corner is a way (T7)."""
    if origin == CENTRE:
        return tables.spot_of[colour, tables.corners[(seat + way) % CORNERS]], 2 * tables.slots + way
    return tables.spot_of[colour, origin] + 1, 2 * slot + ALONG


@inline
def _offer_runs(
    tables: Tables, board: Board, seat: int, colour: int, origin: int, spot: int, column: int, left: int, moves: Moves
) -> bool:
    """T8: one marble's runs of single steps, from its first step on `spot`. True if it can make all `left`."""
    first, hole = tables.hole_of[colour, spot], origin
    may_enter = origin != CENTRE and origin != board.barred and may_land(tables, board, colour, CENTRE)  # T7
    for steps in range(1, left + 1):
        if tables.leads_to_centre[hole] and may_enter:  # T6
            offer(moves, part_action(tables, steps, column + ASIDE), PART, SEVEN, colour, origin, CENTRE, steps)
            moves.items[moves.count - 1].first = first
        hole = tables.hole_of[colour, spot]
        if spot > tables.last_spot or not may_land(tables, board, colour, hole):
            return False
        offer(moves, part_action(tables, steps, column), PART, SEVEN, colour, origin, hole, steps)
        moves.items[moves.count - 1].first = first
        if colour != seat and board.colour_at[hole] == seat:  # T1: with a marble back in base, the help ends
            return steps == left
        spot += 1
    return True


@inner
def _offer_parts(tables: Tables, board: Board, seat: int, probe: bool, moves: Moves) -> bool:
    """Every run, whether or not the 7 can then be finished. A `probe` stops with True at a marble that finishes it."""
    left = board.steps_left or 7
    for helped in range(colours_moved(tables, board, seat)):
        colour = seat_after(tables, seat, 2 * helped)
        for slot in range(tables.marbles):
            origin = tables.hole_of[colour, board.spots[colour, slot]]
            if origin == BASE or (origin == CENTRE and board.centre_locked):  # T7
                continue
            for way in range(CORNERS if origin == CENTRE else 1):
                spot, column = _way(tables, seat, colour, origin, helped * tables.marbles + slot, way)
                if _offer_runs(tables, board, seat, colour, origin, spot, column, left, moves) and probe:
                    return True
    return False


@inner
def _play_part(tables: Tables, board: Board, move: Move) -> None:
    """T8: each step knocks off what it lands on."""
    spot = tables.spot_of[move.colour, move.first]
    barred = move.origin == CENTRE or move.origin == board.barred
    for step in range(move.steps):
        hole = move.target if step == move.steps - 1 else tables.hole_of[move.colour, spot + step]
        knock(tables, board, hole)
        if hole == board.barred:
            board.barred = NONE
    shift(tables, board, move.colour, move.origin, move.target)
    if barred:
        board.barred = move.target
    if move.target == CENTRE:
        board.centre_locked = 1
    board.steps_left = (board.steps_left or 7) - move.steps
    if board.steps_left == 0:
        end_seven(board)


@inner
def _can_finish_after(tables: Tables, board: Board, seat: int, part: Move) -> bool:
    """T8: a depth-first search by single steps. Nearly always, some marble has the room at once."""
    stack, current, runs = _new_search().boards, new_board(), new_moves()
    copy(stack[0], board)
    _play_part(tables, stack[0], part)
    size = 1
    while size:
        size -= 1
        copy(current, stack[size])
        runs.count = 0
        if current.steps_left == 0 or _offer_parts(tables, current, seat, True, runs):
            return True
        for index in range(runs.count):
            if runs.items[index].steps == 1:
                copy(stack[size], current)
                _play_part(tables, stack[size], runs.items[index])
                size += 1
    return False


@inner
def _offer_seven(tables: Tables, board: Board, seat: int, moves: Moves) -> None:
    """T8: only the parts after which the 7 can be finished."""
    begin, left = moves.count, board.steps_left or 7
    _offer_parts(tables, board, seat, False, moves)
    sound_origin = sound_first = NONE  # a run that can be finished vouches for the shorter runs along it
    for index in range(moves.count - 1, begin - 1, -1):
        part = moves.items[index]
        if part.origin == sound_origin and part.first == sound_first and part.target != CENTRE:
            continue
        if part.steps < left and not _can_finish_after(tables, board, seat, part):
            moves.count -= 1
            copy(part, moves.items[moves.count])
        elif part.target != CENTRE:
            sound_origin, sound_first = part.origin, part.first


@inline
def _offer_out(tables: Tables, board: Board, colour: int, column: int, cards: int, moves: Moves) -> None:
    start = tables.hole_of[colour, tables.start_spot]
    if may_land(tables, board, colour, start):
        for card in (ACE, KING, JOKER):
            if cards >> card & 1:
                offer(moves, card_action(tables, card, column), OUT, card, colour, BASE, start, 0)


@inline
def _offer_counts(
    tables: Tables, board: Board, colour: int, origin: int, spot: int, column: int, cards: int, moves: Moves
) -> None:
    """Forward and backward, for a marble whose first step forward is on `spot`."""
    _offer_forward(tables, board, colour, origin, spot - 1, column, cards, moves)
    if cards >> FOUR & 1 and not is_home(tables, origin):
        _offer_backward(tables, board, colour, origin, spot + (1 if origin == CENTRE else -1), column, moves)


@inner
def list_plain_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the moves that bring a marble out, or take it forward or backward by a card's count."""
    for helped in range(colours_moved(tables, board, seat)):
        colour = seat_after(tables, seat, 2 * helped)
        if any_in_base(tables, board, colour):
            _offer_out(tables, board, colour, 2 * ((helped + 1) * tables.marbles - 1), cards, moves)
        for slot in range(tables.marbles):
            origin = tables.hole_of[colour, board.spots[colour, slot]]
            if origin == BASE:
                break
            for way in range(CORNERS if origin == CENTRE else 1):
                spot, column = _way(tables, seat, colour, origin, helped * tables.marbles + slot, way)
                _offer_counts(tables, board, colour, origin, spot, column, cards, moves)


@inner
def list_marble_moves(tables: Tables, board: Board, colour: int, origin: int, moves: Moves) -> None:
    """For looking ahead: add what each card could do with the marble on `origin`, a swap aside.

    The action numbers mean nothing, and a part of a 7 is added whether or not the 7 could then be finished.
    """
    if origin == BASE:
        _offer_out(tables, board, colour, 0, _EVERY_CARD, moves)
        return
    for way in range(CORNERS if origin == CENTRE else 1):
        spot, column = _way(tables, colour, colour, origin, 0, way)
        _offer_counts(tables, board, colour, origin, spot, column, _EVERY_CARD, moves)
        _offer_runs(tables, board, colour, colour, origin, spot, column, 7, moves)


@inner
def list_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the seat's legal moves with the set `cards`."""
    if board.steps_left or cards >> SEVEN & 1:
        _offer_seven(tables, board, seat, moves)
        if board.steps_left:
            return
    list_plain_moves(tables, board, seat, cards, moves)
    if cards >> JACK & 1:
        for helped in range(colours_moved(tables, board, seat)):
            colour = seat_after(tables, seat, 2 * helped)
            for slot in range(tables.marbles):
                origin = tables.hole_of[colour, board.spots[colour, slot]]
                if origin < tables.track or origin == CENTRE:
                    _offer_swaps(tables, board, seat, colour, origin, helped * tables.marbles + slot, moves)
    if moves.count == 0:
        offer(moves, tables.first_pass_action, FOLD, NONE, seat, BASE, BASE, 0)


@inner
def move_marbles(tables: Tables, board: Board, move: Move) -> None:
    if move.kind == PART:
        _play_part(tables, board, move)
    elif move.kind == SWAP:
        other = board.colour_at[move.target]
        shift(tables, board, move.colour, move.origin, move.target)
        shift(tables, board, other, move.target, move.origin)
    else:
        knock(tables, board, move.target)  # T3
        shift(tables, board, move.colour, move.origin, move.target)


@inner
def first_deal(tables: Tables, game: Game) -> None:
    shuffle_all(tables, game)
    game.round = 0
    deal(tables, game, tables.deals[0])


@inner
def next_turn(tables: Tables, game: Game) -> None:
    """Pass the turn to the next player who holds cards, dealing when nobody does."""
    for places in range(1, tables.players + 1):
        seat = seat_after(tables, game.to_move, places)
        if game.hand_sizes[seat]:
            game.to_move = seat
            return
    if game.round + 1 < tables.rounds:
        game.round += 1
        deal(tables, game, tables.deals[game.round])
    else:
        game.dealer = seat_after(tables, game.dealer, 1)
        first_deal(tables, game)
