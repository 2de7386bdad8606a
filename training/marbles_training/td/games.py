"""Games to learn from: for each choice, the inputs after it and what it came to."""

from typing import Any

from marbles_agents.value.evaluating import WON, evaluate_moves, list_after, new_values
from marbles_agents.value.inputs import Inputs
from marbles_agents.value.network import Head, softmax
from marbles_envs.compiler import inline, inner, kernel
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.engine.board import counted_spot
from marbles_envs.engine.course import list_legal, make_move, start
from marbles_envs.engine.dealing import chance
from marbles_envs.engine.structs import (
    MAX_PLAYERS,
    NONE,
    Array,
    Board,
    Game,
    Moves,
    Tables,
    moves_in,
    new_game,
    new_moves,
    struct,
)

MOST_INPUTS = 718  # of a sample. A position with more, which takes dozens of marbles in a crowd, is not learned from
SAMPLE = struct(
    target=("f4", (MAX_PLAYERS,)),  # each team's chance, the mover's first
    count="i2",  # of its inputs. With none, it is not for learning
    teams="i1",
    seat="i1",
    rows=("u2", (MOST_INPUTS,)),
)
ROOM = 50  # samples for each marble of a game, a few times what one takes. A game that runs out is cut off
FORCED_SHARE = 0.125  # of forced moves are judged too. Play gains nothing by it, but the stated chances do
_new_returns = on_stack(struct(of=("f4", (MAX_PLAYERS, MAX_PLAYERS))))


@inner
def _choose(tables: Tables, inputs: Inputs, rows: Array, head: Head, game: Game, moves: Moves, sample: Any) -> int:
    """The best move. `sample` gets the inputs after it, and for now the network's own estimate as its target."""
    values = new_values()
    on = values.on
    setting = evaluate_moves(tables, inputs, rows, head, game, moves, values)
    count = list_after(tables, inputs, game, moves.items[values.best], values, on, setting)
    softmax(values.logits, tables.teams, sample.target)
    sample.teams = tables.teams
    sample.seat = game.to_move
    wins = values.logits[0] == WON
    sample.count = 0 if wins or count > MOST_INPUTS else count
    for index in range(sample.count):
        sample.rows[index] = on[index]
    return values.best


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
def _fill_targets(tables: Tables, game: Game, td_lambda: float, samples: Array) -> None:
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
            later[sample.seat, team] = (1 - td_lambda) * estimate + td_lambda * sample.target[team]


@kernel
def play_games(
    table_array: Array,
    input_array: Array,
    rows: Array,
    head_array: Array,
    td_lambda: float,
    kinds: Array,
    seeds: Array,
    samples: Array,
) -> tuple[int, int]:
    """Self-play: a whole game for each seed, under the rules `kinds[game]`.

    Returns how many samples were written, and how many moves were judged.
    """
    game, moves = new_game(), new_moves()
    for seat in range(MAX_PLAYERS):
        game.draws_by_hand[seat] = 0
    written = judged = 0
    for number in range(len(seeds)):
        tables, inputs = table_array[kinds[number]], input_array[kinds[number]]
        start(tables, game, seeds[number])
        first = written
        room = min(ROOM * tables.players * max(tables.marbles, 2), len(samples) - written)
        while not game.over and written - first < room:
            list_legal(tables, game, moves)
            choice = 0
            if moves.count > 1 or chance(game) < FORCED_SHARE:
                choice = _choose(tables, inputs, rows, head_array[0], game, moves, samples[written])
                written += 1
                judged += moves.count
            make_move(tables, game, moves.items[choice])
        _fill_targets(tables, game, td_lambda, samples[first:written])
    return written, judged


@kernel
def choose_in_games(
    table_array: Array,
    input_array: Array,
    rows: Array,
    head_array: Array,
    games: Array,
    lists: Array,
    index: Array,
    places: Array,
    samples: Array,
    actions: Array,
) -> None:
    """Against an agent in Python: the learner's action in game `index[row]`, noted in `samples[places[row]]`."""
    for row in range(len(index)):
        game, moves = games[index[row]], moves_in(lists, index[row])
        choice = _choose(table_array[0], input_array[0], rows, head_array[0], game, moves, samples[places[row]])
        actions[row] = moves.items[choice].action


@kernel
def fill_targets(table_array: Array, games: Array, index: int, td_lambda: float, samples: Array) -> None:
    _fill_targets(table_array[0], games[index], td_lambda, samples)
