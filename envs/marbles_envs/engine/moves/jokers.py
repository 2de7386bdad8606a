"""The rules of jokers, J1 to J7, and its drawing."""

from ...rules import Rules
from ...rules.cards import ACE, EIGHT, JACK, JOKER, KING, QUEEN, RANKS, SEVEN
from ...util.compiling import copy, inline, inner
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
def colour_moved(rules: Tables, board: Board, seat: int) -> int:
    """J1."""
    colour = seat
    while board.at_home[colour] == rules.marbles:
        colour = seat_after(rules, colour, rules.teams)
        if colour == seat:
            break
    return colour


@inner
def _land(rules: Tables, board: Board, colour: int, origin: int, target: int) -> int:
    """J3: move and bump. Returns the hole where the marble ends up, or NONE if the move is illegal."""
    mover_at = NONE
    flying = True  # the marble being placed is the one that was played; a chain of partners can bump it again
    while True:
        other = board.colour_at[target]
        if other == colour:
            return NONE
        partner = other != NONE and rules.team_of[other] == rules.team_of[colour]
        knock(rules, board, target)  # a partner waits in its base for one turn of this loop
        shift(rules, board, colour, origin, target)
        mover_at, flying = (target, False) if flying else (mover_at, mover_at == target)
        if not partner:
            return mover_at
        entrance = rules.hole_of[other, rules.track]
        if target == entrance:
            return NONE
        colour, origin, target = other, BASE, entrance


@inner
def _may_bump(rules: Tables, board: Board, colour: int, origin: int, target: int) -> bool:
    trial = new_board()
    copy(trial, board)
    return _land(rules, trial, colour, origin, target) != NONE


@inline
def _may_land(rules: Tables, board: Board, colour: int, origin: int, target: int) -> bool:
    """J2, J3."""
    other = board.colour_at[target]
    if other == NONE or rules.team_of[other] != rules.team_of[colour]:
        return True
    return _may_bump(rules, board, colour, origin, target)


@inline
def room(rules: Tables, board: Board, colour: int, slot: int) -> tuple[int, int]:
    """J2: the free holes before a marble, on the way into its home, and on the way round the track."""
    spot = board.spots[colour, slot]
    ahead = board.spots[colour, slot - 1] if slot else rules.last_spot + 1
    if slot != board.at_home[colour] or spot > rules.track:  # only the leader on the track can pass the entrance
        return ahead - spot - 1, 0
    last = rules.marbles - 1
    while board.spots[colour, last] == 0:
        last -= 1
    return ahead - spot - 1, board.spots[colour, last] + rules.track - spot - 1


@inline
def _target(
    rules: Tables, board: Board, colour: int, slot: int, count: int, route: int, inward: int, onward: int
) -> int:
    """J4: the hole that `count` forward reaches by `route`, or NONE. The last two arguments are the marble's `room`."""
    spot = board.spots[colour, slot]
    if route == ALONG:
        if count > inward:
            return NONE
        target = rules.hole_of[colour, spot + count]
    else:
        if count > onward or spot + count <= rules.track or (rules.forced_entry and count <= inward):
            return NONE
        target = rules.hole_of[colour, spot + count - rules.track]
    return target if _may_land(rules, board, colour, rules.hole_of[colour, spot], target) else NONE


@inline
def _offer_backward(rules: Tables, board: Board, colour: int, slot: int, moves: Moves) -> None:
    """J5."""
    spot = board.spots[colour, slot]
    behind = board.spots[colour, slot + 1] if slot + 1 < rules.marbles else 0
    if behind == 0:
        behind = board.spots[colour, board.at_home[colour]] - rules.track
    if spot - 8 > behind:  # J2
        origin = rules.hole_of[colour, spot]
        target = rules.hole_of[colour, spot - 8 if spot > 8 else spot - 8 + rules.track]
        if _may_land(rules, board, colour, origin, target):
            offer(moves, card_action(rules, EIGHT, 2 * slot), BACKWARD, EIGHT, colour, origin, target, 8)


@inner
def _offer_leaps(rules: Tables, board: Board, seat: int, moves: Moves) -> None:
    """J7. Of the marbles in base, the last stands for all."""
    colour = colour_moved(rules, board, seat)
    for slot in range(board.at_home[colour], rules.marbles):
        origin = rules.hole_of[colour, board.spots[colour, slot]]
        if origin == BASE and slot < rules.marbles - 1:
            continue
        for other in range(rules.players):
            for other_slot in range(board.at_home[other], rules.marbles):
                target = rules.hole_of[other, board.spots[other, other_slot]]
                if other == colour or target == BASE:
                    break
                if _may_land(rules, board, colour, origin, target):
                    action = target_action(rules, seat, slot, other, other_slot)
                    offer(moves, action, LEAP, JOKER, colour, origin, target, 0)


@inner
def move_marbles(rules: Tables, board: Board, move: Move) -> None:
    hole = _land(rules, board, move.colour, move.origin, move.target)
    if move.kind == PART and move.steps < 7 and not board.steps_left and marbles_to_go(rules, board, move.colour):
        board.steps_left, board.barred = 7 - move.steps, hole  # J6
    else:
        end_seven(board)


@inner
def _offer_second_parts(rules: Tables, board: Board, seat: int, probe: bool, moves: Moves) -> bool:
    """J6: another marble goes the rest, or less if that wins. A `probe` adds nothing, and says if there is a way."""
    colour = colour_moved(rules, board, seat)
    for slot in range(rules.marbles):
        spot = board.spots[colour, slot]
        origin = rules.hole_of[colour, spot]
        if origin == BASE or origin == board.barred:
            continue
        inward, onward = room(rules, board, colour, slot)
        for route in range(2):
            count = int(board.steps_left)
            if route == ALONG and spot <= rules.track < spot + inward and marbles_to_go(rules, board, colour) == 1:
                count = min(count, inward)  # the team's last marble, to the last free hole
            target = _target(rules, board, colour, slot, count, route, inward, onward)
            if target != NONE:
                if probe:
                    return True
                offer(moves, part_action(rules, count, 2 * slot + route), PART, SEVEN, colour, origin, target, count)
    return False


@inline
def _is_free(rules: Tables, board: Board, colour: int, slot: int) -> bool:
    """Whether a marble can go any count up to 6, and will meet no partner."""
    spot = board.spots[colour, slot]
    if spot == 0 or room(rules, board, colour, slot)[0] < 6:
        return False
    for count in range(1, 7):
        other = board.colour_at[rules.hole_of[colour, spot + count]]
        if other != NONE and rules.team_of[other] == rules.team_of[colour]:
            return False
    return True


@inner
def _offer_first_parts(rules: Tables, board: Board, seat: int, moves: Moves) -> None:
    """J6: all 7, or a part after which the 7 can be finished."""
    colour, after = colour_moved(rules, board, seat), new_board()
    free = 0
    for slot in range(rules.marbles):
        free |= _is_free(rules, board, colour, slot) << slot
    for slot in range(rules.marbles):
        origin = rules.hole_of[colour, board.spots[colour, slot]]
        if origin == BASE:
            break
        inward, onward = room(rules, board, colour, slot)
        for route in range(2):
            for count in range(1, min(7, onward if route == ASIDE else inward) + 1):
                target = _target(rules, board, colour, slot, count, route, inward, onward)
                if target == NONE:
                    continue
                offer(moves, part_action(rules, count, 2 * slot + route), PART, SEVEN, colour, origin, target, count)
                # A plain step to an empty hole cannot get in the way of another marble that was free.
                if count == 7 or (route == ALONG and board.colour_at[target] == NONE and free & ~(1 << slot)):
                    continue
                copy(after, board)
                move_marbles(rules, after, moves.items[moves.count - 1])
                if after.steps_left and not _offer_second_parts(rules, after, seat, True, moves):
                    moves.count -= 1


@inner
def list_plain_moves(rules: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the moves that bring a marble out, or take it forward or backward by a card's count."""
    colour = colour_moved(rules, board, seat)
    start = rules.hole_of[colour, rules.start_spot]
    if any_in_base(rules, board, colour) and board.colour_at[start] != colour:
        for card in (ACE, JACK, QUEEN, KING):
            if cards >> card & 1 and _may_land(rules, board, colour, BASE, start):
                offer(moves, card_action(rules, card, 2 * rules.marbles - 2), OUT, card, colour, BASE, start, 0)
    for slot in range(rules.marbles):
        origin = rules.hole_of[colour, board.spots[colour, slot]]
        if origin == BASE:
            break
        inward, onward = room(rules, board, colour, slot)
        rest = cards & ~(1 << SEVEN | 1 << EIGHT | 1 << JOKER) if inward or onward else 0
        while rest:
            card = lowest_card(rest)
            rest &= rest - 1
            count = rules.forward[card]
            for route in range(2):
                target = _target(rules, board, colour, slot, count, route, inward, onward)
                if target != NONE:
                    offer(
                        moves, card_action(rules, card, 2 * slot + route), FORWARD, card, colour, origin, target, count
                    )
        if cards >> EIGHT & 1 and not is_home(rules, origin):
            _offer_backward(rules, board, colour, slot, moves)


@inner
def list_moves(rules: Tables, board: Board, seat: int, cards: int, moves: Moves) -> None:
    """Add the seat's legal moves with the set `cards`."""
    if board.steps_left:
        _offer_second_parts(rules, board, seat, False, moves)
        return
    list_plain_moves(rules, board, seat, cards, moves)
    if cards >> SEVEN & 1:
        _offer_first_parts(rules, board, seat, moves)
    without_jokers = moves.count
    if cards >> JOKER & 1:
        _offer_leaps(rules, board, seat, moves)
    if moves.count == 0 or (without_jokers == 0 and rules.joker_optional):  # J7
        for card in range(RANKS):
            if cards >> card & 1:
                offer(moves, rules.first_pass_action + card, DISCARD, card, seat, BASE, BASE, 0)


@inner
def draw(rules: Tables, game: Game) -> None:
    if game.stock_size < rules.players:  # only in a typed position
        shuffle_played_under_stock(game)
    take_card(game, game.to_move)
    game.undrawn = 0
    if game.stock_size < rules.players:
        shuffle_played_under_stock(game)


@inner
def _begin_turn(rules: Tables, game: Game) -> None:
    game.undrawn = 0
    if game.hand_sizes[game.to_move] == 0:
        draw(rules, game)
    elif game.draws_by_hand[game.to_move]:
        game.undrawn = 1
    elif rules.forget_draw == 0 or chance(game) >= rules.forget_draw:
        draw(rules, game)


@inner
def first_deal(rules: Tables, game: Game) -> None:
    shuffle_all(rules, game)
    deal(rules, game, HAND)
    _begin_turn(rules, game)


@inner
def next_turn(rules: Tables, game: Game) -> None:
    game.to_move = seat_after(rules, game.to_move, 1)
    _begin_turn(rules, game)
