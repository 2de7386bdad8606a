"""The search's two kernels: a whole race with a network's rollouts, and one round of a race whose caller plays them."""

import numpy as np

from marbles_envs.compiler import inline, inner, kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.course import list_legal, make_move
from marbles_envs.engine.dealing import mix, seed_streams
from marbles_envs.engine.encoding import decode
from marbles_envs.engine.guessing import guess_unseen
from marbles_envs.engine.structs import NONE, Array, Game, Tables

from .dealing import believe_discards, deal_hidden, observation_key
from .race import Race, chance_of, enter, plan, record, report
from .turns import Network, Work, evaluate, list_turns, play_parts, value_turns

REFUSED, RUNNING, FINISHED = range(3)
_TRIES = 16  # deals, of which one becomes a determinization
_DEEPER_AFTER = (16, 64)  # determinizations. A further lap shows more, with noise that only many rollouts cancel
_MOST_GLANCES = 20_000  # at turns, in all the ways that the position may be


@inner
def _guess(tables: Tables, race: Race, observations: Array, number: int, game: Game) -> bool:
    seed_streams(game, mix(race.seed + np.uint64(number)))
    sound = decode(tables, observations[number % race.ways], game) and guess_unseen(tables, game)
    game.turn = race.game_turn
    return sound and game.to_move == 0


@inline
def _begin(tables: Tables, race: Race, observations: Array, work: Work) -> bool:
    """False unless all the observations are of a mover. Leaves a guess at the first in `work.root`."""
    if not decode(tables, observations[0], work.root):
        return False
    race.ways = min(len(observations), len(race.luck_by_way))
    race.seed = observation_key(tables, observations[0], race.seed)
    for number in range(race.ways - 1, -1, -1):
        if not _guess(tables, race, observations, number, work.root):
            return False
    if not race.believes:
        believe_discards(tables, work.root, work.moves, race.belief)
    return True


@inline
def _determinize(tables: Tables, race: Race, observations: Array, number: int, game: Game) -> None:
    _guess(tables, race, observations, number, game)
    deal_hidden(tables, game, race.belief, _TRIES, race.surplus)


@inner
def roll_out(network: Network, work: Work, depth: int) -> float:
    """Team 0's chance after a turn from `work.root` has led to `work.game`, whose moves are listed.

    Each seat plays the network's best move by its own view. Only seat 0 knows which cards it kept, so the chance is its
    estimate at its first turn in each of `depth` laps, the later ones weighing more. A game that is cut off is shared.
    """
    tables, game = network[0], work.game
    lap, total = 0, 0.0
    while lap < depth:
        choice = 0
        if game.over:
            estimate = 1 / tables.teams if game.winner == NONE else 1.0 * (game.winner == 0)
            laps = depth
        else:
            laps = min((game.turn - work.root.turn - 1) // tables.players + 1, depth) if game.to_move == 0 else 0
            if laps > lap or work.moves.count > 1:
                evaluate(network, work)
                choice = work.values.best
            estimate = chance_of(work.values.log_odds[choice]) if laps > lap else 0.0
        while lap < laps:
            lap += 1
            total += lap * estimate
        if lap < depth:
            make_move(tables, game, work.moves.items[choice])
            list_legal(tables, game, work.moves)
    return total / (depth * (depth + 1) // 2)


@kernel
def run_race(
    table_array: Array,
    input_array: Array,
    embedding: Array,
    head_array: Array,
    observations: Array,
    mask: Array,
    turns: Array,
    race_array: Array,
    room: Array,
    pause_after: int,
) -> int:
    """Race `race.turns` given turns, or if none, list them. Call it again while it is RUNNING.

    It pauses at the end of the round in which the race has had `pause_after` rollouts.
    """
    tables, race, work = table_array[0], race_array[0], room[0]
    network = tables, input_array[0], embedding, head_array[0]
    if not race.begun:
        if not _begin(tables, race, observations, work):
            return REFUSED
        listed = race.turns == 0
        if listed:
            race.turns = list_turns(network, work, mask, turns)
        for way in range(int(listed), min(race.ways, 1 + _MOST_GLANCES // max(race.turns, 1))):
            _guess(tables, race, observations, way, work.root)
            value_turns(network, work, turns, race.turns, way)
        enter(race, turns)
    while plan(race):
        if race.rollouts >= pause_after:
            return RUNNING
        for _ in range(race.round):
            number = race.determinizations
            depth = 1 + (number >= _DEEPER_AFTER[0]) + (number >= _DEEPER_AFTER[1])
            _determinize(tables, race, observations, number, work.root)
            for place in range(race.starters):
                turn = turns[race.turn_of[race.running[place]]]
                copy(work.game, work.root)
                play_parts(tables, work, turn, turn.parts)
                race.outcomes[place] = roll_out(network, work, depth)
            record(race, race.outcomes)
    report(race, turns)
    return FINISHED


@kernel
def step_race(
    table_array: Array,
    observations: Array,
    turns: Array,
    race_array: Array,
    room: Array,
    outcomes: Array,
    games: Array,
) -> int:
    """Record float[round, starters] `outcomes`, which has no rows at first, and deal the next round into `games`."""
    tables, race = table_array[0], race_array[0]
    if not race.begun:
        if not _begin(tables, race, observations, room[0]):
            return REFUSED
        enter(race, turns)
    for row in range(len(outcomes)):
        record(race, outcomes[row])
    if not plan(race):
        report(race, turns)
        return FINISHED
    for row in range(race.round):
        _determinize(tables, race, observations, race.determinizations + row, games[row])
    return RUNNING
