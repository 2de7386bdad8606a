"""Driving any agent in a batch of games. One that hears events gets an object for each seat of each game."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from marbles_envs.engine.structs import NONE, Array
from marbles_envs.events import Chronicle
from marbles_envs.games import Games, game_seeds
from marbles_envs.history import give_past
from marbles_envs.record import Record

from .agent import Agent, AgentError, Evaluator, blaming

DRAW = -2  # among a game's past actions: the mover drew its card by hand
_SEED_STREAM = 0x5EA7


class Seated:
    """An agent in some seats of `num_games` games, which the caller plays. `rows` is an array of distinct games.

    Call `begin` when games begin, `act` for the agent's moves, and `follow` with everybody's actions. For an agent with
    no state, `act` is `act_batch` and the rest do nothing. An AgentError's `row` is its game.

    The turns are worked out on copies of the games, so the caller may skip forced moves and restart finished games.
    """

    def __init__(self, agent: Agent, num_games: int, seed: int = 0) -> None:
        self.agent = agent
        self.has_state = agent.has_state
        self._in_batches = bool(agent.history_turns) and not agent.hears_events  # a history is its whole state
        self.seed = seed  # with a game's own, it gives each object's
        self._num_games = num_games
        # Is entered with the games, and whether the time counts, whenever the agent's own code runs.
        self.asking: Callable[[Array, bool], AbstractContextManager[Any]] = _untimed
        self._players: dict[int, dict[int, Any]] = {}  # by game and seat, while the game lasts
        self._actions: dict[int, list[int]] = {}  # by game
        self._start: bytes | None = None  # of the record that `catch_up` was last given

    @functools.cached_property
    def _chronicle(self) -> Chronicle:
        chronicle = Chronicle(self.agent.rules, self._num_games)
        chronicle.games.keep_history(self.agent.history_turns)
        return chronicle

    def begin(self, rows: Array, state: Array, seats: Array, past: Array | None = None) -> None:
        """These games begin as the GAME structs `state`, with the agent where bool[rows, players] `seats` is true.

        With `past`, which is rows of what `past()` gave, the new objects are then told those turns again.
        """
        if not self.has_state:
            return
        self._chronicle.start(rows, state)
        for place, (row, game_seed) in enumerate(zip(rows.tolist(), state["seed"].tolist(), strict=True)):
            self._players.pop(row, None)
            self._actions[row] = []
            if own := np.flatnonzero(seats[place]).tolist():
                self._players[row] = {} if self._in_batches else self._new_players(row, own, game_seed)
        for column in () if past is None else past.T:
            self.follow(rows, column)

    def _new_players(self, row: int, seats: list[int], game_seed: int) -> dict[int, Any]:
        seeds = game_seeds(self.seed, self.agent.rules.players, _SEED_STREAM, game_seed).tolist()
        return {seat: self._new_player(row, seat, seeds[seat]) for seat in seats}

    def _new_player(self, row: int, seat: int, seed: int) -> Any:
        with self.asking(np.array([row]), False), blaming(f"agent {self.agent.name}: spawn", row):
            player: Any = self.agent.spawn(seed)  # this is loading, whose time does not count
        with self.asking(np.array([row]), True), blaming(f"agent {self.agent.name}: begin", row):
            player.begin(seat)
        return player

    def recall(self, rows: Array, histories: Array) -> None:
        """These games have just begun, after the turns that seat 0 saw as uint8[rows, history_turns, fields]."""
        if self._in_batches:
            give_past(self._chronicle.games, rows, histories)

    def evaluator(self, rows: Array) -> Evaluator | None:
        """The agent's network, to be asked about the movers' observations in these games."""
        if self._in_batches:
            return self.agent.recalling(self._chronicle.games.history(rows)).evaluator
        return self.agent.evaluator and (self.agent.player(0, 0) if self.has_state else self.agent).evaluator

    def act(self, rows: Array, observations: Array, masks: Array) -> Array:
        """The agent's action in each of these games, in which it is to move."""
        try:
            if not self.has_state:
                return self.agent.act_batch(observations, masks)
            if self._in_batches:
                return self.agent.act_batch(observations, masks, history=self._chronicle.games.history(rows))
            movers = self._chronicle.games.to_move[rows].tolist()
            players = [self._players[row][seat] for row, seat in zip(rows.tolist(), movers, strict=True)]
            return self.agent.act_for(players, observations, masks)
        except AgentError as error:
            error.row = int(rows[error.row])
            raise

    def follow(self, rows: Array, actions: Array, skip_forced: bool = False) -> None:
        """These actions have been taken, by anybody. -1 is none.

        With `skip_forced`, so has every action after them that was the only legal one, up to the end of a game.
        """
        if not self._players:
            return
        followed = np.isin(rows, list(self._players)) & (actions != NONE)
        rows, actions = rows[followed], actions[followed]
        while len(rows):
            self._step(rows, actions)
            if not skip_forced:
                return
            rows, actions = forced_moves(self._chronicle.games, rows)

    def _step(self, rows: Array, actions: Array) -> None:
        games = self._chronicle.games
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            self._actions[row].append(action)
            if action == DRAW:
                games.draw(row)
        moved = actions != DRAW
        if self._in_batches:
            games.step(actions[moved], rows[moved])
        elif turns := self._chronicle.step(rows[moved], actions[moved]):
            news = [(row, own, turn.seen_by(seat)) for row, turn in turns for seat, own in self._players[row].items()]
            with self.asking(np.array([row for row, _, _ in news]), True):
                for row, player, event in news:
                    with blaming(f"agent {self.agent.name}: observe", row):
                        player.observe(event)
        for row in rows[games.over[rows]].tolist():
            self.end(row, [games.winner[row]])

    def end(self, row: int, winners: Sequence[int]) -> None:
        """A game has ended, be it off the board as by a forfeit, and these teams have won."""
        for seat, player in self._players.pop(row, {}).items():
            with self.asking(np.array([row]), True), blaming(f"agent {self.agent.name}: end", row):
                player.end(seat % self.agent.rules.teams in winners)

    def past(self) -> Array:
        """int32[games, most actions]: what has been played since `begin` where the agent sits, padded with -1."""
        actions = np.full((self._num_games, max(map(len, self._actions.values()), default=0)), NONE, np.int32)
        for row, own in self._actions.items():
            actions[row, : len(own)] = own
        return actions

    def catch_up(self, record: Record, seats: Sequence[int]) -> None:
        """Make game 0 the record's, in place of `begin` and `follow`. Call it before `act`, and after each turn.

        The objects are told what is new. If turns were taken back, new objects are told the game from its start.
        """
        if not self.has_state:
            return
        first = np.zeros(1, np.int64)
        start = record.start().state
        actions = _actions_in(record)
        told = self._actions.get(0, [])
        if self._start != start.tobytes() or actions[: len(told)] != told:
            self.begin(first, start, np.isin(np.arange(record.rules.players), seats)[None])
            told = []
        self._start = None  # if the agent fails half way, the next call begins anew
        for action in actions[len(told) :]:
            self.follow(first, np.array([action]))
        self._start = start.tobytes()


def forced_moves(games: Games, rows: Array) -> tuple[Array, Array]:
    """Those of `rows` that have just one legal action, and that action."""
    rows = rows[games.legal["count"][rows] == 1]
    return rows, games.legal["items"]["action"][rows, 0]


def _untimed(rows: Array, counts: bool) -> AbstractContextManager[None]:
    return nullcontext()


def _actions_in(record: Record) -> list[int]:
    turns = [(turn.drew, turn.actions) for turn in record.turns]
    turns.append((record.drew, [part.action for part in record.parts]))
    return [action for drew, actions in turns for action in [DRAW] * bool(drew) + actions]
