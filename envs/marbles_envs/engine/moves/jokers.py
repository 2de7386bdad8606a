"""The rules of jokers, J1 to J7, and its drawing."""

from ...rules import Rules
from ...rules.cards import ACE, EIGHT, JACK, JOKER, KING, QUEEN, RANKS, SEVEN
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
    marbles_to_go,
    offer,
    part_action,
    seat_after,
    shift,
    target_action,
)
from ..dealing import chance, deal, shuffle_all, shuffle_played_under_stock, take_card
from ..intrinsics import copy
from ..structs import (
    BACKWARD,
    BASE,
    DISCARD,
    FORWARD,
    JOKERS,
    LEAP,
    NONE,
    OUT,
    PART,
    Board,
    Game,
    Move,
    Moves,
    Tables,
    new_board,
)

HAND = 5


def describe(rules: Rules) -> dict[str, object]:
    """This game's share of the tables."""
    return {
        "game": JOKERS,
        "copies": [4 * rules.decks] * 13 + [2 * rules.decks],
        "forward": [1, 2, 3, 4, 5, 6, 0, 0, 9, 10, 10, 10, 10, 0],
        "brings_out": [card in (ACE, JACK, QUEEN, KING) for card in range(RANKS)],
        "back_card": EIGHT,
        "back_steps": 8,
        "target_card": JOKER,
        "slots": rules.marbles,
        "block": 2 * rules.marbles,
        "passes": RANKS,
    }


@inline
def colour_moved(tables: Tables, board: Board, seat: int) -> int:
    """J1."""
    colour = seat
    while board.at_home[colour] == tables.marbles:
        colour = seat_after(tables, colour, tables.teams)
        if colour == seat:
            break
    return colour


@inner
def _land(tables: Tables, board: Board, colour: int, origin: int, target: int) -> int:
    """J3: move and bump. Returns the hole where the marble ends up, or NONE if the move is illegal."""
    mover_at = NONE
    flying = True  # the marble being placed is the one that was played; a chain of partners can bump it again
    while True:
        other = board.colour_at[target]
        if other == colour:
            return NONE
        partner = other != NONE and tables.team_of[other] == tables.team_of[colour]
        knock(tables, board, target)  # a partner waits in its base for one turn of this loop
        shift(tables, board, colour, origin, target)
        mover_at, flying = (target, False) if flying else (mover_at, mover_at == target)
        if not partner:
            return mover_at
        entrance = tables.hole_of[other, tables.track]
        if target == entrance:
            return NONE
        colour, origin, target = other, BASE, entrance


@inner
def _may_bump(tables: Tables, board: Board, colour: int, origin: int, target: int) -> bool:
    trial = new_board()
    copy(trial, board)
    return _land(tables, trial, colour, origin, target) != NONE


@inline
def _may_land(tables: Tables, board: Board, colour: int, origin: int, target: int) -> bool:
    """J2, J3."""
    other = board.colour_at[target]
    if other == NONE or tables.team_of[other] != tables.team_of[colour]:
        return True
    return _may_bump(tables, board, colour, origin, target)


@inline
def room(tables: Tables, board: Board, colour: int, slot: int) -> tuple[int, int]:
    """J2: the free holes before a marble, on the way into its home, and on the way round the track."""
    spot = board.spots[colour, slot]
    ahead = board.spots[colour, slot - 1] if slot else tables.last_spot + 1
    if slot != board.at_home[colour] or spot > tables.track:  # only the leader on the track can pass the entrance
        return ahead - spot - 1, 0
    last = tables.marbles - 1
    while board.spots[colour, last] == 0:
        last -= 1
    return ahead - spot - 1, board.spots[colour, last] + tables.track - spot - 1


@inline
def _target(
    tables: Tables, board: Board, colour: int, slot: int, count: int, route: int, inward: int, onward: int
) -> int:
    """J4: the hole that `count` forward reaches by `route`, or NONE. The last two arguments are the marble's `room`."""
    spot = board.spots[colour, slot]
    if route == ALONG:
        if count > inward:
            return NONE
        target = tables.hole_of[colour, spot + count]
    else:
        if count > onward or spot + count <= tables.track or (tables.forced_entry and count <= inward):
            return NONE
        target = tables.hole_of[colour, spot + count - tables.track]
    return target if _may_land(tables, board, colour, tables.hole_of[colour, spot], target) else NONE


@inline
def _offer_backward(tables: Tables, board: Board, colour: int, slot: int, moves: Moves) -> None:
    """J5."""
    spot = board.spots[colour, slot]
    behind = board.spots[colour, slot + 1] if slot + 1 < tables.marbles else 0
    if behind == 0:
        behind = board.spots[colour, board.at_home[colour]] - tables.track
    if spot - 8 > behind:  # J2
        origin = tables.hole_of[colour, spot]
        target = tables.hole_of[colour, spot - 8 if spot > 8 else spot - 8 + tables.track]
        if _may_land(tables, board, colour, origin, target):
            offer(moves, card_action(tables, EIGHT, 2 * slot), BACKWARD, EIGHT, colour, origin, target, 8)


@inner
def _offer_leaps(tables: Tables, board: Board, seat: int, moves: Moves) -> None:
    """J7. Of the marbles in base, the last stands for all."""
    colour = colour_moved(tables, board, seat)
    for slot in range(board.at_home[colour], tables.marbles):
        origin = tables.hole_of[colour, board.spots[colour, slot]]
        if origin == BASE and slot < tables.marbles - 1:
            continue
        for other in range(tables.players):
            for other_slot in range(board.at_home[other], tables.marbles):
                target = tables.hole_of[other, board.spots[other, other_slot]]
                if other == colour or target == BASE:
                    break
                if _may_land(tables, board, colour, origin, target):
                    action = target_action(tables, seat, slot, other, other_slot)
                    offer(moves, action, LEAP, JOKER, colour, origin, target, 0)


@inner
def move_marbles(tables: Tables, board: Board, move: Move) -> None:
    hole = _land(tables, board, move.colour, move.origin, move.target)
    if move.kind == PART and move.steps < 7 and not board.steps_left and marbles_to_go(tables, board, move.colour):
        board.steps_left, board.barred = 7 - move.steps, hole  # J6
    else:
        end_seven(board)


@inner
def _offer_second_parts(tables: Tables, board: Board, seat: int, probe: bool, moves: Moves) -> bool:
    """J6: another marble goes the rest, or less if that wins. A `probe` adds nothing, and says if there is a way."""
    colour = colour_moved(tables, board, seat)
    for slot in range(tables.marbles):
        spot = board.spots[colour, slot]
        origin = tables.hole_of[colour, spot]
        if origin == BASE or origin == board.barred:
            continue
        inward, onward = room(tables, board, colour, slot)
        for route in range(2):
            count = int(board.steps_left)
            if route == ALONG and spot <= tables.track < spot + inward and marbles_to_go(tables, board, colour) == 1:
                count = min(count, inward)  # the team's last marble, to the last free hole
            target = _target(tables, board, colour, slot, count, route, inward, onward)
            if target != NONE:
                if probe:
                    return True
                offer(moves, part_action(tables, count, 2 * slot + route), PART, SEVEN, colour, origin, target, count)
    return False


@inline
def _is_free(tables: Tables, board: Board, colour: int, slot: int) -> bool:
    """Whether a marble can go any count up to 6, and will meet no partner."""
    spot = board.spots[colour, slot]
    if spot == 0 or room(tables, board, colour, slot)[0] < 6:
        return False
    for count in range(1, 7):
        other = board.colour_at[tables.hole_of[colour, spot + count]]
        if other != NONE and tables.team_of[other] == tables.team_of[colour]:
            return False
    return True


@inner
def _offer_first_parts(tables: Tables, board: Board, seat: int, moves: Moves) -> None:
    """J6: all 7, or a part after which the 7 can be finished."""
    colour, after = colour_moved(tables, board, seat), new_board()
    free = 0
    for slot in range(tables.marbles):
        free |= _is_free(tables, board, colour, slot) << slot
    for slot in range(tables.marbles):
        origin = tables.hole_of[colour, board.spots[colour, slot]]
        if origin == BASE:
            break
        inward, onward = room(tables, board, colour, slot)
        for route in range(2):
            for count in range(1, min(7, onward if route == ASIDE else inward) + 1):
                target = _target(tables, board, colour, slot, count, route, inward, onward)
                if target == NONE:
                    continue
                offer(moves, part_action(tables, count, 2 * slot + route), PART, SEVEN, colour, origin, target, count)
                # A plain step to an empty hole cannot get in the way of another marble that was free.
                if count == 7 or (route == ALONG and board.colour_at[target] == NONE and free & ~(1 << slot)):
                    continue
                copy(after, board)
                move_marbles(tables, after, moves.items[moves.count - 1])
                if after.steps_left and not _offer_second_parts(tables, after, seat, True, moves):
                    moves.count -= 1


@inner
def list_plain_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the moves that bring a marble out, or take it forward or backward by a card's count."""
    colour = colour_moved(tables, board, seat)
    start = tables.hole_of[colour, tables.start_spot]
    if any_in_base(tables, board, colour) and board.colour_at[start] != colour:
        for card in (ACE, JACK, QUEEN, KING):
            if cards >> card & 1 and _may_land(tables, board, colour, BASE, start):
                offer(moves, card_action(tables, card, 2 * tables.marbles - 2), OUT, card, colour, BASE, start, 0)
    for slot in range(tables.marbles):
        origin = tables.hole_of[colour, board.spots[colour, slot]]
        if origin == BASE:
            break
        inward, onward = room(tables, board, colour, slot)
        rest = cards & ~(1 << SEVEN | 1 << EIGHT | 1 << JOKER) if inward or onward else 0
        while rest:
            card = lowest_card(rest)
            rest &= rest - 1
            count = tables.forward[card]
            for route in range(2):
                target = _target(tables, board, colour, slot, count, route, inward, onward)
                if target != NONE:
                    offer(
                        moves, card_action(tables, card, 2 * slot + route), FORWARD, card, colour, origin, target, count
                    )
        if cards >> EIGHT & 1 and not is_home(tables, origin):
            _offer_backward(tables, board, colour, slot, moves)


@inner
def list_moves(tables: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the seat's legal moves with the set `cards`."""
    if board.steps_left:
        _offer_second_parts(tables, board, seat, False, moves)
        return
    list_plain_moves(tables, board, seat, cards, moves)
    if cards >> SEVEN & 1:
        _offer_first_parts(tables, board, seat, moves)
    without_jokers = moves.count
    if cards >> JOKER & 1:
        _offer_leaps(tables, board, seat, moves)
    if moves.count == 0 or (without_jokers == 0 and tables.joker_optional):  # J7
        for card in range(RANKS):
            if cards >> card & 1:
                offer(moves, tables.first_pass_action + card, DISCARD, card, seat, BASE, BASE, 0)


@inner
def draw(tables: Tables, game: Game) -> None:
    if game.stock_size < tables.players:  # only in a typed position
        shuffle_played_under_stock(game)
    take_card(game, game.to_move)
    game.undrawn = 0
    if game.stock_size < tables.players:
        shuffle_played_under_stock(game)


@inner
def _begin_turn(tables: Tables, game: Game) -> None:
    game.undrawn = 0
    if game.hand_sizes[game.to_move] == 0:
        draw(tables, game)
    elif game.draws_by_hand[game.to_move]:
        game.undrawn = 1
    elif tables.forget_draw == 0 or chance(game) >= tables.forget_draw:
        draw(tables, game)


@inner
def first_deal(tables: Tables, game: Game) -> None:
    shuffle_all(tables, game)
    deal(tables, game, HAND)
    _begin_turn(tables, game)


@inner
def next_turn(tables: Tables, game: Game) -> None:
    game.to_move = seat_after(tables, game.to_move, 1)
    _begin_turn(tables, game)
