"""A habit, and the agent that keeps it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from marbles_envs.engine.structs import Array
from marbles_envs.games import Games
from marbles_envs.position.turns import WholeTurns

from ..agent import Agent, Evaluator
from ..search.searcher import SearchAgent
from .moves import LegalMoves

_ROWS_AT_ONCE = 256  # each becomes a game, with room for a list of moves


@dataclass(frozen=True)
class Clause:
    """One table of a habit's file. Each key of `about` and of `when` must have one of its values."""

    prefers: bool
    about: Mapping[str, tuple[object, ...]]
    when: Mapping[str, tuple[object, ...]]

    def welcomes(self, moves: LegalMoves) -> Array:
        """bool[moves]. It is about discards and gifts only if its `power` says so."""
        matches = moves.plays | ("power" in self.about)
        for key, values in {**self.about, **self.when}.items():
            matches &= np.any([moves.where(key, value) for value in values], axis=0)
        return matches == self.prefers


@dataclass(frozen=True)
class Habit:
    """A rule of thumb: clauses that each prefer or avoid some moves."""

    name: str
    clauses: tuple[Clause, ...]

    def narrow(self, games: Games, rows: Array, masks: Array) -> Array:
        """The masks of these games, less the moves that break it. Each clause chooses among what the earlier left."""
        moves = LegalMoves(games, rows)
        left = masks[moves.owners, moves.actions] != 0
        for clause in self.clauses:
            welcome = left & clause.welcomes(moves)
            can_keep = np.bincount(moves.owners[welcome], minlength=len(rows)) > 0
            left = np.where(can_keep[moves.owners], welcome, left)
        narrowed = masks.copy()
        narrowed[moves.owners[~left], moves.actions[~left]] = 0
        return narrowed


class HabitAgent(Agent):
    """`master`, except that it keeps `habit` whenever it can. Each part of a seven is a move of its own."""

    repeatable = True

    def __init__(self, name: str, master: Agent, habit: Habit) -> None:
        super().__init__(name, master.rules)
        self.master = master
        self.habit = habit

    @property
    def evaluator(self) -> Evaluator | None:
        return self.master.evaluator

    def warm_up(self) -> None:
        self.choose(*Games.new(self.rules, [0]).observe())

    def narrow(self, observations: Array, masks: Array) -> Array:
        """The masks, less the moves that break the habit."""
        narrowed = masks.copy()
        for start in range(0, len(masks), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            seeds = np.zeros(len(masks[part]))  # any will do, since no move depends on the hidden cards
            games = Games.guessed(self.rules, observations[part], seeds)
            narrowed[part] = self.habit.narrow(games, games.everyone, masks[part])
        return narrowed

    def choose(self, observations: Array, masks: Array) -> Array:
        return self.master.choose(observations, self.narrow(observations, masks))


class HabitSearch(SearchAgent):
    """`search:habit:FILE`: a search among the moves that keep the habit. Its rollouts are the master's."""

    agent: HabitAgent

    def act_for(self, players: Sequence[SearchAgent], observations: Array, masks: Array) -> Array:
        return super().act_for(players, observations, self.agent.narrow(observations, masks))

    def act_in_doubt(self, observations: Array, masks: Array) -> int:
        return super().act_in_doubt(observations, self.agent.narrow(observations, masks))

    def best_among(self, games: Games, turns: WholeTurns, rows: Array) -> int:
        firsts, offered = turns.actions[rows, 0], np.zeros((1, games.layout.actions), np.int8)
        offered[0, firsts] = 1
        kept = self.agent.habit.narrow(games, games.everyone[:1], offered)[0]
        return super().best_among(games, turns, rows[kept[firsts] != 0])
