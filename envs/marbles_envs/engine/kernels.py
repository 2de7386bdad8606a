"""The engine's entry points. Each loops over games; `table_array` is an array of one struct.

`lists` has each game's legal moves as bytes, since the length of a list depends on the rules.
"""

import numpy as np

from ..compiler import inline, kernel
from ..compiler.intrinsics import copy, prefetch
from .course import find_move, list_legal, make_move, reward, start
from .dealing import GOLDEN, below, mix, seed_streams
from .drawing import draw
from .encoding import decode, encode, encode_all_hands, encode_mask
from .guessing import guess_unseen
from .notes import erase, note_after, note_before
from .structs import GAME, NONE, Array, moves_in

STAY, DEAL = -1, -2  # for `advance`, in place of a move: only list the moves; first deal anew from the game's seed
ONE_MOVE, SKIP_FORCED, LOOK_UP = range(3)  # its modes
_LINE = 64  # bytes that a cache holds together
_STOCK, _PLAYED = (GAME.fields[pile][1] for pile in ("stock", "played"))  # type: ignore[index]
_GAME_BYTES, _USUAL_MOVES_BYTES = _STOCK + _LINE, 3 * _LINE


@inline
def _fetch_ahead(structs: Array, index: Array, row: int, size: int) -> None:
    """Ask for the first `size` bytes of a later row's struct. In a large batch, waiting for memory takes most time."""
    if row < len(index):
        for offset in range(0, size, _LINE):
            prefetch(structs[index[row]], offset)


@inline
def _fetch_moves(lists: Array, index: Array, row: int, size: int) -> None:
    if row < len(index):
        for offset in range(0, size, _LINE):
            prefetch(moves_in(lists, index[row]), offset)


@inline
def _fetch_piles(games: Array, index: Array, row: int) -> None:
    """Of the stock and the played cards, a turn needs only the top."""
    if row < len(index):
        game = games[index[row]]
        prefetch(game, _STOCK + game.stock_size - 1)
        prefetch(game, _PLAYED + game.played_size)


@kernel
def seed_games(games: Array, index: Array, seeds: Array) -> None:
    for row in range(len(index)):
        seed_streams(games[index[row]], seeds[row])


@kernel
def draw_card(table_array: Array, games: Array, index: int) -> None:
    draw(table_array[0], games[index])


@kernel
def find_moves(lists: Array, index: Array, actions: Array, found: Array) -> int:
    """Look the actions up among the legal moves. Returns the first row whose action is illegal, or NONE."""
    for row in range(len(index)):
        _fetch_moves(lists, index, row + 8, _USUAL_MOVES_BYTES)
        found[row] = find_move(moves_in(lists, index[row]), actions[row])
        if found[row] == NONE:
            return row
    return NONE


@kernel
def pick_random(games: Array, lists: Array, index: Array, calls: int, actions: Array) -> None:
    """Reads the games' streams without moving them, so that asking has no effect on play."""
    for row in range(len(games)):
        _fetch_moves(lists, index, row + 8, _USUAL_MOVES_BYTES)
        _fetch_ahead(games, index, row + 8, _LINE)
        game = games[row]
        moment = np.uint64(((game.turn * 8 + game.board.steps_left) << 32) + calls)
        choice = below(game.chance_stream ^ mix(moment), moves_in(lists, row).count)
        actions[row] = moves_in(lists, row).items[choice].action


@kernel
def advance(
    table_array: Array,
    games: Array,
    lists: Array,
    index: Array,
    found: Array,
    ended: Array,
    rings: Array,
    mode: int,
    observations: Array,
    masks: Array,
    movers: Array,
    terminated: Array,
    truncated: Array,
    rewards: Array,
) -> int:
    """Make move `found[row]` in game `index[row]`. Returns how many games that ended.

    STAY and DEAL come here too, so that the rules, which are most of the engine, are compiled into one kernel.

    If `observations` has any rows, the next mover and its view are written to the same row. A game that ends then also
    writes its `terminated`, `truncated` and `rewards` (float32[rows, players]), which the others leave as they are.
    If `ended` has any rows, a finished game is copied there and starts anew. If `rings` has any, each turn is noted in
    its game's. With SKIP_FORCED, play goes on while only one move is legal. LOOK_UP spares a single game the call of
    `find_moves`: `found` then holds an action, and if that is illegal the result is NONE.
    """
    tables, finished_games = table_array[0], 0
    for row in range(len(index)):
        _fetch_ahead(games, index, row + 2, _GAME_BYTES)
        game, moves, choice = games[index[row]], moves_in(lists, index[row]), found[row]
        if mode == LOOK_UP:
            choice = find_move(moves, choice)
            if choice == NONE:
                return NONE
        if choice == DEAL:
            start(tables, game, game.seed)
        while True:
            finished = False
            if choice >= 0:
                slot = game.turn % rings.shape[1] if len(rings) else NONE
                if slot != NONE:
                    note_before(tables, game, moves.items[choice], rings[index[row], slot])
                dealt = make_move(tables, game, moves.items[choice])
                if slot != NONE:
                    note_after(tables, game, dealt, rings[index[row], slot])
                finished = game.over != 0
            if finished:
                finished_games += 1
                if len(observations):
                    terminated[row], truncated[row] = game.winner != NONE, game.winner == NONE
                    for seat in range(tables.players):
                        rewards[row, seat] = reward(tables, game, seat)
                if len(ended):
                    copy(ended[index[row]], game)
                    start(tables, game, mix(game.seed ^ GOLDEN))
                    for slot in range(rings.shape[1]):
                        erase(rings[index[row], slot])
            list_legal(tables, game, moves)
            if finished or mode != SKIP_FORCED or moves.count != 1:
                break
            choice = 0
        _fetch_moves(lists, index, row + 2, _USUAL_MOVES_BYTES)  # apart from the game's, so that neither has to queue
        _fetch_piles(games, index, row + 1)
        if len(observations):
            movers[row] = game.to_move
            encode(tables, game, game.to_move, observations[row])
            encode_mask(moves, True, masks[row])
    return finished_games


@kernel
def observe(
    table_array: Array, games: Array, lists: Array, index: Array, seats: Array, views: Array, masks: Array
) -> None:
    """Write observations, or states if the rows of `views` are that long. A seat of NONE is the mover."""
    tables = table_array[0]
    for row in range(len(index)):
        game = games[index[row]]
        seat = game.to_move if seats[row] == NONE else seats[row]
        encode(tables, game, seat, views[row])
        if views.shape[1] > tables.at.hands:
            encode_all_hands(tables, game, views[row])
        else:
            encode_mask(moves_in(lists, index[row]), seat == game.to_move, masks[row])


@kernel
def guess_games(table_array: Array, observations: Array, games: Array) -> int:
    """Decode into seeded games and guess the rest. Returns the first row that is no observation, or NONE."""
    for row in range(len(games)):
        if not (decode(table_array[0], observations[row], games[row]) and guess_unseen(table_array[0], games[row])):
            return row
    return NONE
