"""The rules of tock, T1 to T9, and its dealing."""

from ...rules import Rules
from ...rules.cards import ACE, FOUR, JACK, JOKER, KING, RANKS, SEVEN
from ...util.compiling import copy, inline, inner, on_stack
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
    record,
)

LONGEST_MOVE = 15
_EVERY_CARD = (1 << RANKS) - 1
# A search of a 7 is at most 6 deep. At each depth 10 marbles have a step each, and 4 of them a second.
_new_search = on_stack(record(boards=(BOARD, (6 * 14,))))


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
def colours_moved(rules: Tables, board: Board, seat: int) -> int:
    """T1: 1 if the seat moves its own marbles only, 2 if its partner's too."""
    if rules.help_partner == HELP_ENTERED:
        return 1 if any_in_base(rules, board, seat) else 2
    return 2 if rules.help_partner == HELP_HOME and board.at_home[seat] == rules.marbles else 1


@inline
def may_land(rules: Tables, board: Board, colour: int, hole: int) -> bool:
    """T3."""
    return board.colour_at[hole] != colour or (rules.knock_own and not is_home(rules, hole))


@inline
def reach(rules: Tables, board: Board, colour: int, spot: int) -> int:
    """T2, T4: the longest count from `spot` that passes no marble and stays on the board."""
    limit = min(LONGEST_MOVE, rules.last_spot - spot)
    for count in range(1, limit):
        if board.colour_at[rules.hole_of[colour, spot + count]] != NONE:
            return count
    return limit


@inline
def _offer_forward(
    rules: Tables, board: Board, colour: int, origin: int, spot: int, column: int, cards: int, moves: Moves
) -> None:
    longest = reach(rules, board, colour, spot)
    may_enter = origin != CENTRE and may_land(rules, board, colour, CENTRE)  # T7: no return
    while cards:
        card = lowest_card(cards)
        cards &= cards - 1
        count = rules.forward[card]
        if 0 < count <= longest:
            target = rules.hole_of[colour, spot + count]
            if may_land(rules, board, colour, target):
                offer(moves, card_action(rules, card, column), FORWARD, card, colour, origin, target, count)
            if rules.leads_to_centre[rules.hole_of[colour, spot + count - 1]] and may_enter:  # T6
                offer(moves, card_action(rules, card, column + ASIDE), FORWARD, card, colour, origin, CENTRE, count)


@inner
def _offer_backward(
    rules: Tables, board: Board, colour: int, origin: int, spot: int, column: int, moves: Moves
) -> None:
    """T5."""
    for step in range(1, 5):
        if step == 4 and origin != CENTRE and rules.leads_to_centre[rules.hole_of[colour, spot]]:  # T6
            if may_land(rules, board, colour, CENTRE):
                offer(moves, card_action(rules, FOUR, column + ASIDE), BACKWARD, FOUR, colour, origin, CENTRE, 4)
        if spot == 1 and not rules.back_past_entrance:
            return
        spot = spot - 1 if spot > 1 else rules.track
        hole = rules.hole_of[colour, spot]
        if step == 4 and may_land(rules, board, colour, hole):
            offer(moves, card_action(rules, FOUR, column), BACKWARD, FOUR, colour, origin, hole, 4)
        if board.colour_at[hole] != NONE:  # T2
            return


@inner
def _offer_swaps(rules: Tables, board: Board, seat: int, colour: int, origin: int, slot: int, moves: Moves) -> None:
    """T9. A swap between the partners' colours is offered once, from the seat's own marble."""
    for other in range(rules.players):
        if other != colour and other != seat:
            for other_slot in range(rules.marbles):
                target = rules.hole_of[other, board.spots[other, other_slot]]
                if target < rules.track or target == CENTRE:
                    action = target_action(rules, seat, slot, other, other_slot)
                    offer(moves, action, SWAP, JACK, colour, origin, target, 0)


@inline
def _way(rules: Tables, seat: int, colour: int, origin: int, slot: int, way: int) -> tuple[int, int]:
    """The spot of a marble's first step forward, and its action column. From the centre each corner is a way (T7)."""
    if origin == CENTRE:
        return rules.spot_of[colour, rules.corners[(seat + way) % CORNERS]], 2 * rules.slots + way
    return rules.spot_of[colour, origin] + 1, 2 * slot + ALONG


@inline
def _offer_runs(
    rules: Tables, board: Board, seat: int, colour: int, origin: int, spot: int, column: int, left: int, moves: Moves
) -> bool:
    """T8: one marble's runs of single steps, from its first step on `spot`. True if it can make all `left`."""
    first, hole = rules.hole_of[colour, spot], origin
    may_enter = origin != CENTRE and origin != board.barred and may_land(rules, board, colour, CENTRE)  # T7
    for steps in range(1, left + 1):
        if rules.leads_to_centre[hole] and may_enter:  # T6
            offer(moves, part_action(rules, steps, column + ASIDE), PART, SEVEN, colour, origin, CENTRE, steps)
            moves.items[moves.count - 1].first = first
        hole = rules.hole_of[colour, spot]
        if spot > rules.last_spot or not may_land(rules, board, colour, hole):
            return False
        offer(moves, part_action(rules, steps, column), PART, SEVEN, colour, origin, hole, steps)
        moves.items[moves.count - 1].first = first
        if colour != seat and board.colour_at[hole] == seat:  # T1: with a marble back in base, the help ends
            return steps == left
        spot += 1
    return True


@inner
def _offer_parts(rules: Tables, board: Board, seat: int, probe: bool, moves: Moves) -> bool:
    """Every run, whether or not the 7 can then be finished. A `probe` stops with True at a marble that finishes it."""
    left = board.steps_left or 7
    for helped in range(colours_moved(rules, board, seat)):
        colour = seat_after(rules, seat, 2 * helped)
        for slot in range(rules.marbles):
            origin = rules.hole_of[colour, board.spots[colour, slot]]
            if origin == BASE or (origin == CENTRE and board.centre_locked):  # T7
                continue
            for way in range(CORNERS if origin == CENTRE else 1):
                spot, column = _way(rules, seat, colour, origin, helped * rules.marbles + slot, way)
                if _offer_runs(rules, board, seat, colour, origin, spot, column, left, moves) and probe:
                    return True
    return False


@inner
def _play_part(rules: Tables, board: Board, move: Move) -> None:
    """T8: each step knocks off what it lands on."""
    spot = rules.spot_of[move.colour, move.first]
    barred = move.origin == CENTRE or move.origin == board.barred
    for step in range(move.steps):
        hole = move.target if step == move.steps - 1 else rules.hole_of[move.colour, spot + step]
        knock(rules, board, hole)
        if hole == board.barred:
            board.barred = NONE
    shift(rules, board, move.colour, move.origin, move.target)
    if barred:
        board.barred = move.target
    if move.target == CENTRE:
        board.centre_locked = 1
    board.steps_left = (board.steps_left or 7) - move.steps
    if board.steps_left == 0:
        end_seven(board)


@inner
def _can_finish_after(rules: Tables, board: Board, seat: int, part: Move) -> bool:
    """T8: a depth-first search by single steps. Nearly always, some marble has the room at once."""
    stack, current, runs = _new_search().boards, new_board(), new_moves()
    copy(stack[0], board)
    _play_part(rules, stack[0], part)
    size = 1
    while size:
        size -= 1
        copy(current, stack[size])
        runs.count = 0
        if current.steps_left == 0 or _offer_parts(rules, current, seat, True, runs):
            return True
        for index in range(runs.count):
            if runs.items[index].steps == 1:
                copy(stack[size], current)
                _play_part(rules, stack[size], runs.items[index])
                size += 1
    return False


@inner
def _offer_seven(rules: Tables, board: Board, seat: int, moves: Moves) -> None:
    """T8: only the parts after which the 7 can be finished."""
    begin, left = moves.count, board.steps_left or 7
    _offer_parts(rules, board, seat, False, moves)
    sound_origin = sound_first = NONE  # a run that can be finished vouches for the shorter runs along it
    for index in range(moves.count - 1, begin - 1, -1):
        part = moves.items[index]
        if part.origin == sound_origin and part.first == sound_first and part.target != CENTRE:
            continue
        if part.steps < left and not _can_finish_after(rules, board, seat, part):
            moves.count -= 1
            copy(part, moves.items[moves.count])
        elif part.target != CENTRE:
            sound_origin, sound_first = part.origin, part.first


@inline
def _offer_out(rules: Tables, board: Board, colour: int, column: int, cards: int, moves: Moves) -> None:
    start = rules.hole_of[colour, rules.start_spot]
    if may_land(rules, board, colour, start):
        for card in (ACE, KING, JOKER):
            if cards >> card & 1:
                offer(moves, card_action(rules, card, column), OUT, card, colour, BASE, start, 0)


@inline
def _offer_counts(
    rules: Tables, board: Board, colour: int, origin: int, spot: int, column: int, cards: int, moves: Moves
) -> None:
    """Forward and backward, for a marble whose first step forward is on `spot`."""
    _offer_forward(rules, board, colour, origin, spot - 1, column, cards, moves)
    if cards >> FOUR & 1 and not is_home(rules, origin):
        _offer_backward(rules, board, colour, origin, spot + (1 if origin == CENTRE else -1), column, moves)


@inner
def list_plain_moves(rules: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the moves that bring a marble out, or take it forward or backward by a card's count."""
    for helped in range(colours_moved(rules, board, seat)):
        colour = seat_after(rules, seat, 2 * helped)
        if any_in_base(rules, board, colour):
            _offer_out(rules, board, colour, 2 * ((helped + 1) * rules.marbles - 1), cards, moves)
        for slot in range(rules.marbles):
            origin = rules.hole_of[colour, board.spots[colour, slot]]
            if origin == BASE:
                break
            for way in range(CORNERS if origin == CENTRE else 1):
                spot, column = _way(rules, seat, colour, origin, helped * rules.marbles + slot, way)
                _offer_counts(rules, board, colour, origin, spot, column, cards, moves)


@inner
def list_marble_moves(rules: Tables, board: Board, colour: int, origin: int, moves: Moves) -> None:
    """For looking ahead: add what each card could do with the marble on `origin`, a swap aside.

    The action numbers mean nothing, and a part of a 7 is added whether or not the 7 could then be finished.
    """
    if origin == BASE:
        _offer_out(rules, board, colour, 0, _EVERY_CARD, moves)
        return
    for way in range(CORNERS if origin == CENTRE else 1):
        spot, column = _way(rules, colour, colour, origin, 0, way)
        _offer_counts(rules, board, colour, origin, spot, column, _EVERY_CARD, moves)
        _offer_runs(rules, board, colour, colour, origin, spot, column, 7, moves)


@inner
def list_moves(rules: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the seat's legal moves with the set `cards`."""
    if board.steps_left or cards >> SEVEN & 1:
        _offer_seven(rules, board, seat, moves)
        if board.steps_left:
            return
    list_plain_moves(rules, board, seat, cards, moves)
    if cards >> JACK & 1:
        for helped in range(colours_moved(rules, board, seat)):
            colour = seat_after(rules, seat, 2 * helped)
            for slot in range(rules.marbles):
                origin = rules.hole_of[colour, board.spots[colour, slot]]
                if origin < rules.track or origin == CENTRE:
                    _offer_swaps(rules, board, seat, colour, origin, helped * rules.marbles + slot, moves)
    if moves.count == 0:
        offer(moves, rules.first_pass_action, FOLD, NONE, seat, BASE, BASE, 0)


@inner
def move_marbles(rules: Tables, board: Board, move: Move) -> None:
    if move.kind == PART:
        _play_part(rules, board, move)
    elif move.kind == SWAP:
        other = board.colour_at[move.target]
        shift(rules, board, move.colour, move.origin, move.target)
        shift(rules, board, other, move.target, move.origin)
    else:
        knock(rules, board, move.target)  # T3
        shift(rules, board, move.colour, move.origin, move.target)


@inner
def first_deal(rules: Tables, game: Game) -> None:
    shuffle_all(rules, game)
    game.round = 0
    deal(rules, game, rules.deals[0])


@inner
def next_turn(rules: Tables, game: Game) -> None:
    """Pass the turn to the next player who holds cards, dealing when nobody does."""
    for places in range(1, rules.players + 1):
        seat = seat_after(rules, game.to_move, places)
        if game.hand_sizes[seat]:
            game.to_move = seat
            return
    if game.round + 1 < rules.rounds:
        game.round += 1
        deal(rules, game, rules.deals[game.round])
    else:
        game.dealer = seat_after(rules, game.dealer, 1)
        first_deal(rules, game)
