"""A feature set as one value, and the loop over observations and their moves that the compiled sets share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler import kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.course import list_legal
from marbles_envs.engine.encoding import decode
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import MOVES, Array, new_board, new_game, struct
from marbles_envs.engine.tables import tables_for
from marbles_envs.games import Games, checked_observations, refuse_row
from marbles_envs.layout import layout_for
from marbles_envs.rules.cards import RANKS
from marbles_envs.util.threads import scratch

from ..scripted.distance import distances_for
from .history import describe_history, history_names, turn_size

_USUAL_MOVES = 16
_NO_FLOATS = np.zeros((0, 0), np.float32)
_NO_INDICES = np.zeros(0, np.int64)
Compiled = tuple[Callable[..., tuple[int, int]], np.dtype[Any]]  # a set's kernel, and the struct that it works in


class Features(NamedTuple):
    """A batch of positions, and the legal moves of them all in one list.

    Attributes:
        positions: float32[rows, position features].
        moves: float32[moves, move features].
        owners: int64[moves], the row that each move belongs to, ascending.
        actions: int64[moves], each move's action number.
    """

    positions: Array
    moves: Array
    owners: Array
    actions: Array

    def of(self, rows: Array) -> "Features":
        """Those of the rows where bool[rows] is true."""
        kept = rows[self.owners]
        return Features(
            self.positions[rows], self.moves[kept], (rows.cumsum() - 1)[self.owners[kept]], self.actions[kept]
        )


class Sizes(NamedTuple):
    """How many features a position has, how many a move, and how many the hands that only a critic sees."""

    position: int
    move: int
    hidden: int


class Names(NamedTuple):
    """What each column of `Features.positions` and of `Features.moves` holds."""

    position: list[str]
    move: list[str]


def hands_size(rules: Rules) -> int:
    return (rules.players - 1) * RANKS


def legal_masks(observations: Array, rules: Rules) -> Array:
    """int8[rows, actions], for a set with no kernel that lists the moves. No mask depends on the guessed cards."""
    return Games.guessed(rules, observations, np.zeros(len(observations))).observe(seats=0)[1]


@dataclass(frozen=True, kw_only=True)
class FeatureSet(ABC):
    """What a network is told. With `history`, a position's own features are followed by those of so many turns."""

    name: ClassVar[str]
    network: ClassVar[str] = "scorer"  # the built-in one that reads it
    history: int = 0

    @abstractmethod
    def own_sizes(self, rules: Rules) -> Sizes:
        """`sizes` without the history. It refuses rules that the set cannot describe."""

    @abstractmethod
    def own_names(self, rules: Rules) -> Names:
        """`names` without the history."""

    @abstractmethod
    def own_features(self, observations: Array, rules: Rules, sizes: Sizes, with_moves: bool) -> Features:
        """`describe` without the history, of observations that have been checked."""

    def with_history(self, turns: int) -> "FeatureSet":
        return replace(self, history=turns)

    def sizes(self, rules: Rules) -> Sizes:
        own = self.own_sizes(rules)
        return own._replace(position=own.position + self.history * turn_size(rules)) if self.history else own

    def names(self, rules: Rules) -> Names:
        self.own_sizes(rules)
        own = self.own_names(rules)
        return own._replace(position=own.position + history_names(rules, self.history))

    def describe(
        self, observations: Array, rules: Rules, with_moves: bool = True, history: Array | None = None
    ) -> Features:
        """The features of float32[rows, observation]. A player who is not to move has no moves."""
        observations = checked_observations(rules, observations)
        features = self.own_features(observations, rules, self.own_sizes(rules), with_moves)
        if not self.history:
            return features
        turns = describe_history(history, rules, len(observations), self.history)
        return features._replace(positions=np.concatenate([features.positions, turns], axis=1))

    def describe_hidden(self, states: Array, rules: Rules) -> Array:
        """For a critic: float32[rows, hidden features] of the other seats' hands, from the engine's own states."""
        return layout_for(rules).fields(states)["hands"][:, 1:].reshape(len(states), hands_size(rules))


class CompiledSet(FeatureSet):
    """A set that is worked out in a kernel."""

    compiled: ClassVar[Compiled]

    def own_features(self, observations: Array, rules: Rules, sizes: Sizes, with_moves: bool) -> Features:
        describe, work = self.compiled
        tables = tables_for(rules), distances_for(rules)
        positions = np.empty((len(observations), sizes.position), np.float32)
        pieces: list[tuple[Array, Array, Array]] = []
        done = 0
        while not pieces or done < len(observations):  # again only if there are unusually many moves
            room = with_moves * ((len(observations) - done) * _USUAL_MOVES + int(tables[0]["most_moves"][0]))
            moves = np.empty((room, sizes.move), np.float32)
            owners, actions = np.empty((2, room), np.int64)
            outputs = positions[done:], moves, owners, actions, _NO_FLOATS
            rows, count = describe(*tables, observations[done:], *outputs, scratch(work))
            if rows < 0:
                refuse_row(rules, done - 1 - rows)
            pieces.append((moves[:count], owners[:count] + done, actions[:count]))
            done += rows
        return Features(positions, *(pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))))

    def describe_hidden(self, states: Array, rules: Rules) -> Array:
        describe, work = self.compiled
        hidden = np.empty((len(states), self.own_sizes(rules).hidden), np.float32)
        outputs = _NO_FLOATS, _NO_FLOATS, _NO_INDICES, _NO_INDICES, hidden
        describe(tables_for(rules), distances_for(rules), np.ascontiguousarray(states), *outputs, scratch(work))
        return hidden


def describing(name: str, notes_type: np.dtype[Any], of_position: Any, of_move: Any, of_hidden: Any) -> Compiled:
    """A set's kernel, from three compiled functions that take (tables, distances, game, notes, ..., out).

    `of_position` may leave what it worked out in `notes`, a struct of the set's own. `of_move` then also gets the move
    and the board after it, which it may change. Only `of_hidden` gets a game with the other hands filled in.
    """

    def describe(
        table_array: Array,
        distance_array: Array,
        observations: Array,
        positions: Array,
        moves: Array,
        owners: Array,
        actions: Array,
        hidden: Array,
        room: Array,
    ) -> tuple[int, int]:
        """Fill `hidden` if it has rows. Otherwise fill `positions`, and `moves` if it has rows, until one is full.

        Returns how many rows and moves were written; the first is -1 - row if that row is no observation.
        """
        tables, distances = table_array[0], distance_array[0]
        game, legal, after, notes = new_game(), room[0].legal, new_board(), room[0].notes
        written = 0
        for row in range(len(observations)):
            if not decode(tables, observations[row], game):
                return -1 - row, written
            if len(hidden):
                for seat in range(1, tables.players):
                    for card in range(RANKS):
                        game.hands[seat, card] = observations[row, tables.at.hands + seat * RANKS + card]
                of_hidden(tables, distances, game, notes, hidden[row])
                continue
            legal.count = 0
            if len(moves) and game.to_move == 0:
                list_legal(tables, game, legal)
            if written + legal.count > len(moves):
                return row, written
            of_position(tables, distances, game, notes, positions[row])
            for index in range(legal.count):
                move = legal.items[index]
                copy(after, game.board)
                move_marbles(tables, after, move)
                of_move(tables, distances, game, notes, move, after, moves[written])
                owners[written] = row
                actions[written] = move.action
                written += 1
        return len(observations), written

    describe.__name__ = describe.__qualname__ = f"describe_{name}"  # machine code is found by this name
    return kernel(describe), struct(legal=MOVES, notes=notes_type)
