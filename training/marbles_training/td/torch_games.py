"""The games of `games`, for a network that runs outside kernels: many go side by side, and pause at each choice."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from marbles_agents.agent import best_moves
from marbles_agents.policy.torch_master import judged
from marbles_agents.value.evaluating import ACTION_VALUES, WON, ActionValues
from marbles_agents.value.features.group import Inputs
from marbles_agents.value.features.listing import list_afterstate, spent_by
from marbles_agents.value.mixture import Mixture
from marbles_envs.compiler import inline, kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.board import marbles_to_go
from marbles_envs.engine.course import list_legal, start
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import GAME, MAX_PLAYERS, MOVES, NONE, Array, Game, Moves, Tables, new_board, struct
from marbles_envs.games import Games, take_structs
from marbles_envs.util.threads import scratch

from ..job.algorithm import Job
from .games import MOST_INPUTS, SAMPLE, end_game, fill_sample, play_on, room_for
from .opponent import play_among
from .rounds import SelfPlay
from .styles import STYLE, choose_in_style

Network: TypeAlias = Callable[[Array], Array]  # from what `padded` gives to float32[afterstates, teams] logits
_STANDING = struct(kind="i8", written="i8", options="i8")  # of a game: its rules, its samples so far, and its moves
_NO_SEEDS, _NO_LOG_ODDS = np.zeros(0, np.uint64), np.zeros(0, np.float32)


@inline
def _choose(
    tables: Tables, inputs: Inputs, game: Game, moves: Moves, log_odds: Array, values: ActionValues, style: Any
) -> int:
    best = 0
    for index in range(moves.count):
        values.log_odds[index] = log_odds[index]
        if log_odds[index] > log_odds[best]:
            best = index
    if style.judgement and log_odds[best] != WON:
        return choose_in_style(tables, inputs, game, moves, values, style)
    return best


@inline
def _list(tables: Tables, inputs: Inputs, game: Game, moves: Moves, values: ActionValues, afterstates: Array) -> None:
    """A SAMPLE for each move, whose first target says whether the move wins."""
    after, seat = new_board(), game.to_move
    for index in range(moves.count):
        move = moves.items[index]
        copy(after, game.board)
        move_marbles(tables, after, move)
        count = list_afterstate(tables, inputs, game, seat, after, spent_by(game, move), values.view, values.on)
        fill_sample(tables, afterstates[index], seat, False, values.on, min(count, MOST_INPUTS))
        afterstates[index].target[0] = marbles_to_go(tables, after, seat) == 0


@kernel
def advance_games(
    table_array: Array,
    input_array: Array,
    games: Array,
    standings: Array,
    styles: Array,
    td_lambda: float,
    samples: Array,
    move_array: Array,
    value_array: Array,
    seeds: Array,
    log_odds: Array,
    afterstates: Array,
) -> int:
    """Play each game on to its next choice: from its seed, or by the `log_odds` of its `afterstates`, if there are any.

    Then list the `afterstates` of all those choices, if they fit, and return their number. Each game has an equal share
    of `samples`.
    """
    moves, values, room, place = move_array[0], value_array[0], len(samples) // len(games), 0
    for number in range(len(games)):
        game, standing = games[number], standings[number]
        if len(seeds) or (len(log_odds) and standing.options):
            tables, inputs, choice = table_array[standing.kind], input_array[standing.kind], NONE
            own = samples[number * room : number * room + min(room, room_for(tables))]
            if len(seeds):
                start(tables, game, seeds[number])
            else:
                list_legal(tables, game, moves)
                choice = _choose(tables, inputs, game, moves, log_odds[place:], values, styles[number, game.to_move])
                copy(own[standing.written], afterstates[place + choice])
                standing.written += 1
                place += moves.count
            standing.written = play_on(tables, inputs, game, moves, choice, values, own, standing.written)
            standing.options = moves.count
            if moves.count == 0:
                end_game(tables, game, td_lambda, own[: standing.written])
    listed = 0
    for number in range(len(games)):
        game, standing = games[number], standings[number]
        if standing.options and listed + standing.options <= len(afterstates):
            list_legal(table_array[standing.kind], game, moves)
            _list(table_array[standing.kind], input_array[standing.kind], game, moves, values, afterstates[listed:])
        listed += standing.options
    return listed


def padded(samples: Array, rows: Any) -> Array:
    """int64[rows, the most that any has]: the active inputs of these samples, padded with -1."""
    counts = samples["count"][rows]
    inputs = samples["active"][rows, : counts.max()].astype(np.int64)
    inputs[np.arange(inputs.shape[1]) >= counts[:, None]] = NONE
    return inputs


def _logits(network: Network, afterstates: Array, rows: Any) -> Array:
    logits = network(padded(afterstates, rows))
    logits[np.arange(logits.shape[1]) >= afterstates["teams"][rows, None]] = -np.inf
    return logits


def _evaluate(afterstates: Array, network: Network, past: Network, of_past: Array) -> Array:
    """The log odds that each mover goes by. The afterstates become samples, with the learner's estimates as targets."""
    wins = afterstates["target"][:, 0] == 1
    chances, log_odds = judged(_logits(network, afterstates, slice(None)), wins)
    if len(of_past):
        log_odds[of_past] = judged(_logits(past, afterstates, of_past), wins[of_past]).log_odds
    afterstates["target"][:, : chances.shape[1]] = chances
    afterstates["count"][wins | (afterstates["count"] == MOST_INPUTS)] = 0
    return log_odds


class _Batch:
    """The arrays of `advance_games`."""

    def __init__(
        self, rules: tuple[Array, Array], games: Array, styles: Array, td_lambda: float, samples: Array
    ) -> None:
        self.standings = np.zeros(len(games), _STANDING)
        self._arguments: Any = *rules, games, self.standings, styles, td_lambda, samples
        self._afterstates = np.zeros(0, SAMPLE)

    def advance(self, seeds: Array = _NO_SEEDS, log_odds: Array = _NO_LOG_ODDS) -> Array:
        """Returns the afterstates."""
        arguments: Any = *self._arguments, scratch(MOVES), scratch(ACTION_VALUES), seeds, log_odds, self._afterstates
        listed = advance_games(*arguments)
        if listed <= len(self._afterstates):
            return self._afterstates[:listed]
        self._afterstates = np.zeros(2 * listed, SAMPLE)
        return self.advance()


class TorchSelfPlay(SelfPlay):
    """Wherever `SelfPlay` takes weights, this takes a `Network`."""

    task_games = 64  # fewer would leave the calls of the network too small. It never follows the cores, so runs repeat

    def __init__(self, job: Job, mixture: Mixture, groups: tuple[str, ...]) -> None:
        if not job.recipe.device.startswith("cpu"):
            self.task_games = math.ceil(job.recipe.games / job.recipe.steps / job.ranks.world_size)
        super().__init__(job, mixture, groups)
        self.most_teams = int(self._tables["teams"].max())

    def _play(self, weights: Any, past: Any, *arguments: Any) -> tuple[int, int]:
        td_lambda, kinds, seeds, styles, samples = arguments
        games = np.zeros(len(seeds), GAME)
        batch = _Batch((self._tables, self._inputs), games, styles, td_lambda, samples)
        batch.standings["kind"] = kinds
        afterstates, evaluated = batch.advance(seeds), 0
        while len(afterstates):
            by_past = styles["past"][np.arange(len(games)), games["to_move"]].repeat(batch.standings["options"])
            evaluated += len(afterstates)
            afterstates = batch.advance(log_odds=_evaluate(afterstates, weights, past, np.flatnonzero(by_past)))
        room = len(samples) // len(games)
        written = np.concatenate(
            [room * game + np.arange(count) for game, count in enumerate(batch.standings["written"])]
        )
        samples[: len(written)] = take_structs(samples, written)
        return len(written), evaluated

    def _play_with(self, *arguments: Any) -> tuple[int, int]:
        players, roles, network, td_lambda, seeds, samples = arguments

        def choose(games: Games, rows: Array, places: Array) -> Array:
            if not len(rows):
                return rows
            styles, options = np.zeros((len(rows), MAX_PLAYERS), STYLE), games.legal["count"][rows]
            batch = _Batch((self._tables, self._inputs), take_structs(games.state, rows), styles, td_lambda, samples)
            batch.standings["options"] = options
            afterstates = batch.advance()
            best = best_moves(_evaluate(afterstates, network, network, rows[:0]), rows.repeat(options))
            samples[places] = take_structs(afterstates, best)
            return games.legal["items"]["action"][rows, best - (options.cumsum() - options)].astype(np.int64)

        return play_among(players, roles, choose, td_lambda, seeds, samples)
