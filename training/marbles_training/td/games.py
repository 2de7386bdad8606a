"""Games to learn from: for each choice, the inputs after it and what it came to."""

from typing import Any

from marbles_agents.value.evaluating import WON, ActionValues, evaluate_moves, list_standing
from marbles_agents.value.features.group import UNREAD, Inputs
from marbles_agents.value.features.listing import list_afterstate, spent_by
from marbles_agents.value.network import Head, forward, new_layers, softmax, sum_rows
from marbles_envs.compiler import inline, inner, kernel
from marbles_envs.compiler.intrinsics import copy, on_stack
from marbles_envs.engine.board import counted_spot, seat_after
from marbles_envs.engine.course import list_legal, make_move, start
from marbles_envs.engine.dealing import chance
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import (
    MAX_PLAYERS,
    NONE,
    Array,
    Board,
    Game,
    Move,
    Moves,
    Tables,
    moves_in,
    new_board,
    new_game,
    struct,
)

from .styles import choose_in_style

MOST_INPUTS = 718  # of a sample. A position with more, which takes dozens of marbles in a crowd, is not learned from
SAMPLE = struct(
    target=("f4", (MAX_PLAYERS,)),  # each team's chance, the seat's first
    count="i2",  # of its inputs. With none, it is not for learning
    teams="i1",
    seat="i1",
    waiting="?",  # the seat has not just moved
    active=("u2", (MOST_INPUTS,)),
)
ROOM = 50  # samples for each marble of a game, a few times what one takes. A game that runs out is cut off
FORCED_SHARE = 0.125  # of forced moves give a sample too. Play gains nothing by it, but the stated chances do
WAITING_SHARE = 0.04  # of all moves give one of another seat, likewise
_new_returns = on_stack(struct(of=("f4", (MAX_PLAYERS, MAX_PLAYERS))))


@inline
def fill_sample(tables: Tables, sample: Any, seat: int, waiting: bool, active: Array, count: int) -> None:
    sample.teams, sample.seat, sample.waiting = tables.teams, seat, waiting
    sample.count = 0 if count > MOST_INPUTS else count
    for index in range(sample.count):
        sample.active[index] = active[index]


@inner
def _note_choice(
    tables: Tables,
    inputs: Inputs,
    embedding: Array,
    head: Head,
    game: Game,
    move: Move,
    is_best: bool,
    values: ActionValues,
    sample: Any,
) -> None:
    """`sample` gets the inputs after the move, and for now the learner's own estimate as its target."""
    after, layers, wins = new_board(), new_layers(), values.logits[0] == WON
    copy(after, game.board)
    move_marbles(tables, after, move)
    count = list_afterstate(tables, inputs, game, game.to_move, after, spent_by(game, move), values.view, values.on)
    fill_sample(tables, sample, game.to_move, False, values.on, 0 if wins else count)
    if is_best or wins:
        softmax(values.logits, tables.teams, sample.target)
    else:
        sum_rows(embedding, values.on, count, layers.sums)
        forward(head, embedding.shape[1], tables.teams, layers)
        softmax(layers.logits, tables.teams, sample.target)


@inline
def _leader(tables: Tables, board: Board) -> int:
    """The team whose marbles have come furthest, with a lap more for each that is home."""
    leader, furthest = 0, -1
    for team in range(tables.teams):
        holes = 0
        for colour in range(team, tables.players, tables.teams):
            holes += board.at_home[colour] * tables.track
            for slot in range(tables.marbles):
                spot = counted_spot(tables, board, colour, board.spots[colour, slot])
                holes += spot if spot <= tables.last_spot + 1 else 1
        if holes > furthest:
            leader, furthest = team, holes
    return leader


@inner
def end_game(tables: Tables, game: Game, td_lambda: float, samples: Array) -> None:
    """Turn each estimate of one game into its λ-return, over the same seat's later choices.

    Turns do not alternate and another seat knows other cards, so each seat has a chain of its own. A game that was cut
    off goes to the team in front: a new network may never finish one, and would have nothing to learn from.
    """
    winner = _leader(tables, game.board) if game.winner == NONE else game.winner
    later = _new_returns().of
    for seat in range(tables.players):
        for team in range(tables.teams):
            later[seat, team] = (seat + team) % tables.teams == winner
    for index in range(len(samples) - 1, -1, -1):
        sample = samples[index]
        for team in range(tables.teams):
            estimate = sample.target[team]
            sample.target[team] = later[sample.seat, team]
            if not sample.waiting:
                later[sample.seat, team] = (1 - td_lambda) * estimate + td_lambda * sample.target[team]


@inline
def room_for(tables: Tables) -> int:
    return ROOM * tables.players * max(tables.marbles, 2)


@inner
def play_on(
    tables: Tables,
    inputs: Inputs,
    game: Game,
    moves: Moves,
    choice: int,
    values: ActionValues,
    samples: Array,
    written: int,
) -> int:
    """Make the move `choice`, unless it is NONE, and go on until `moves` are to be evaluated for the next sample.

    `moves` are empty once the game is over or its `samples` are full. Returns how many of those are written by then.
    """
    while True:
        if choice != NONE:
            make_move(tables, game, moves.items[choice])
            if inputs.waiting != UNREAD and not game.over and written < len(samples) and chance(game) < WAITING_SHARE:
                seat = seat_after(tables, game.to_move, 1 + int(chance(game) * (tables.players - 1)))
                count = list_standing(tables, inputs, game, seat, values)
                fill_sample(tables, samples[written], seat, True, values.on, count)
                written += 1
        if game.over or written >= len(samples):
            moves.count = 0
            return written
        list_legal(tables, game, moves)
        if moves.count > 1 or chance(game) < FORCED_SHARE:
            return written
        choice = 0


@kernel
def play_games(
    table_array: Array,
    input_array: Array,
    embedding: Array,
    head_array: Array,
    past_embedding: Array,
    past_head_array: Array,
    td_lambda: float,
    kinds: Array,
    seeds: Array,
    styles: Array,
    samples: Array,
    move_array: Array,
    value_array: Array,
) -> tuple[int, int]:
    """Self-play: a whole game for each seed, under the rules `kinds[game]` and in the `styles[game, seat]`.

    Every seat's choices are samples, whatever its style, so that the chances stay true for the company as a whole.
    Returns how many samples were written, and how many moves were evaluated.
    """
    game, moves, values = new_game(), move_array[0], value_array[0]
    for seat in range(MAX_PLAYERS):
        game.draws_by_hand[seat] = 0
    written = evaluated = 0
    for number in range(len(seeds)):
        tables, inputs = table_array[kinds[number]], input_array[kinds[number]]
        start(tables, game, seeds[number])
        own = samples[written : written + room_for(tables)]
        count = play_on(tables, inputs, game, moves, NONE, values, own, 0)
        while moves.count:
            style = styles[number, game.to_move]
            rows, heads = (past_embedding, past_head_array) if style.past else (embedding, head_array)
            evaluate_moves(tables, inputs, rows, heads[0], game, moves, values)
            evaluated += moves.count
            choice = values.best
            if style.judgement and values.logits[0] != WON:
                choice = choose_in_style(tables, inputs, game, moves, values, style)
            move, is_best = moves.items[choice], choice == values.best and not style.past
            _note_choice(tables, inputs, embedding, head_array[0], game, move, is_best, values, own[count])
            count = play_on(tables, inputs, game, moves, choice, values, own, count + 1)
        end_game(tables, game, td_lambda, own[:count])
        written += count
    return written, evaluated


@kernel
def choose_in_games(
    table_array: Array,
    input_array: Array,
    embedding: Array,
    head_array: Array,
    games: Array,
    lists: Array,
    index: Array,
    places: Array,
    samples: Array,
    actions: Array,
    value_array: Array,
) -> None:
    """Against an agent in Python: the learner's action in game `index[row]`, noted in `samples[places[row]]`."""
    tables, inputs, head, values = table_array[0], input_array[0], head_array[0], value_array[0]
    for row in range(len(index)):
        game, moves = games[index[row]], moves_in(lists, index[row])
        evaluate_moves(tables, inputs, embedding, head, game, moves, values)
        move = moves.items[values.best]
        _note_choice(tables, inputs, embedding, head, game, move, True, values, samples[places[row]])
        actions[row] = move.action


@kernel
def fill_targets(table_array: Array, games: Array, index: int, td_lambda: float, samples: Array) -> None:
    end_game(table_array[0], games[index], td_lambda, samples)
