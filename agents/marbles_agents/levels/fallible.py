"""A master that errs as a person does: it overlooks threats, and takes a move that is nearly the best."""

import numpy as np

from marbles_envs.compiler import inline, kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.board import marbles_to_go
from marbles_envs.engine.course import list_legal
from marbles_envs.engine.dealing import GOLDEN, mix
from marbles_envs.engine.encoding import decode, offers_only
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import NONE, Array, Board, Tables, new_board, new_game, new_moves
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import Games
from marbles_envs.position.turns import whole_turns
from marbles_envs.util import typed

from ..agent import Agent, mismatch, observation_keys
from ..scripted.distance import Distances, distances_for, turns_to_go
from ..value.agent import Master

_NOISE = 0.05  # in log odds, for each unit of sloppiness
_PER_TURN = 0.05  # about what a turn's lead in the race is worth, in log odds
_INSTINCT = 0.2  # how much of the master's judgement is left in a careless one, so that it can tell cards apart
_SEVEN = 7


class Fallible(Agent):
    """At `sloppiness` 0 it is the master. It is the chance of judging by the race alone, and it scales the noise.

    Its errors follow from the observation and the seed, so a choice owes nothing to its batch or its time.
    """

    def __init__(self, name: str, master: Master, sloppiness: float, seed: int = 0) -> None:
        super().__init__(name, master.rules)
        self.master = master
        self.sloppiness = float(sloppiness)
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._seed = typed.seed(seed)

    def choose(self, observations: Array, masks: Array) -> Array:
        rules = self.rules
        log_odds = self.master.log_odds(observations)
        keys = observation_keys(observations, self._seed)
        actions = np.empty(len(masks), np.int64)
        may_win = np.zeros(len(masks), bool)
        arrays = tables_for(rules), distances_for(rules), observations, masks, log_odds, keys
        row = _choose(*arrays, self.sloppiness, actions, may_win)
        if row != NONE:
            raise mismatch(rules, row)
        for row in np.flatnonzero(may_win).tolist():
            winning = self._winning_actions(observations[row])
            winning = winning[masks[row, winning] != 0]
            if len(winning):
                actions[row] = winning[0]
        return actions

    def _winning_actions(self, observation: Array) -> Array:
        """The first action of each whole turn that wins, which may be a seven in several parts."""
        rules = self.rules
        turns = whole_turns(Games.guessed(rules, observation[None], [0]))
        wins = (turns.boards["at_home"][:, : rules.players : rules.teams] == rules.marbles).all(axis=1)
        return turns.actions[wins, 0]


@inline
def _uniform(key: int, draw: int) -> float:
    """A number between 0 and 1, both left out."""
    return ((mix(key + GOLDEN * np.uint64(draw)) >> np.uint64(12)) + 0.5) / 2.0**52


@inline
def _lead(tables: Tables, distances: Distances, board: Board) -> float:
    """Team 0's lead in the race, in turns."""
    lead = 0.0
    for colour in range(tables.players):
        weight = 1 / (tables.teams - 1) if tables.team_of[colour] else -1.0
        lead += weight * turns_to_go(tables, distances, board, colour)
    return lead


@inline
def _hurts_team(tables: Tables, distances: Distances, before: Board, after: Board) -> bool:
    """Whether a marble of team 0 has gone to base, or a partner has been set back."""
    for colour in range(tables.players):
        if tables.team_of[colour] == 0:
            knocked = 0
            for slot in range(tables.marbles):
                knocked += int(after.spots[colour, slot] == 0) - int(before.spots[colour, slot] == 0)
            setback = turns_to_go(tables, distances, after, colour) - turns_to_go(tables, distances, before, colour)
            if knocked > 0 or (colour > 0 and setback > 0):
                return True
    return False


@inline
def _is_nearly_home(tables: Tables, board: Board) -> bool:
    """False only if no turn can win for team 0. One marble may be far off, since a leap or a bump can fetch it."""
    far = 0
    for colour in range(tables.players):
        for slot in range(tables.marbles):
            far += tables.team_of[colour] == 0 and board.spots[colour, slot] <= tables.track - _SEVEN
    return far <= 1


@kernel
def _choose(
    table_array: Array,
    distance_array: Array,
    observations: Array,
    masks: Array,
    log_odds: Array,
    keys: Array,
    sloppiness: float,
    actions: Array,
    may_win: Array,
) -> int:
    """Returns the first row whose mask offers an illegal action, or NONE.

    Only the master's own choice may hurt the team or split a seven, whose other parts might. It finishes every seven.
    """
    tables = table_array[0]
    distances = distance_array[0]
    game = new_game()
    moves = new_moves()
    after = new_board()
    for row in range(len(observations)):
        if not decode(tables, observations[row], game):
            return row
        moves.count = 0
        if game.to_move == 0:
            list_legal(tables, game, moves)
        if not offers_only(moves, masks[row]):
            return row
        best = NONE
        for index in range(moves.count):
            action = moves.items[index].action
            if masks[row, action] and (best == NONE or log_odds[row, action] > log_odds[row, best]):
                best = action
        actions[row] = best
        careless = _uniform(keys[row], 0) < sloppiness
        nearly_home = moves.count > 1 and _is_nearly_home(tables, game.board)
        highest = -np.inf
        for index in range(moves.count):
            move = moves.items[index]
            copy(after, game.board)
            move_marbles(tables, after, move)
            may_win[row] |= nearly_home and (after.steps_left > 0 or marbles_to_go(tables, after, 0) == 0)
            if move.action != best:
                in_seven = game.board.steps_left > 0 or after.steps_left > 0
                if in_seven or not masks[row, move.action] or _hurts_team(tables, distances, game.board, after):
                    continue
            score = np.float64(log_odds[row, move.action])
            if careless:
                # The rest of a seven is worth about a turn.
                lead = _lead(tables, distances, after) + after.steps_left / _SEVEN
                score = _INSTINCT * score + _PER_TURN * lead
            score -= _NOISE * sloppiness * np.log(-np.log(_uniform(keys[row], 1 + index)))  # Gumbel's noise
            if score > highest:
                highest = score
                actions[row] = move.action
    return NONE
