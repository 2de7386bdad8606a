"""Moves for people: the legal actions and whole turns of a position, each of which can say what it does."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine.structs import MOVE, NONE, Array
from ..engine.tables import tables_for
from ..games import Games, take_structs
from ..rules import Rules
from ..util.errors import InputError
from .effects import KINDS, Effect, card_name, effects_of, turn_words
from .expansion import ROOT, turn_tree
from .holes import HoleName, fresh_seats, marble_names


@dataclass(frozen=True, eq=False)
class Part:
    """One action: a whole turn, or part of a 7. `move` is a MOVE struct; `before` and `after` are BOARD structs."""

    rules: Rules
    seat: int
    move: Any
    before: Any
    after: Any

    @property
    def action(self) -> int:
        return int(self.move["action"])

    @property
    def kind(self) -> str:
        """One of "play", "fold", "discard" and "give"."""
        return KINDS.get(int(self.move["kind"]), "play")

    @property
    def card(self) -> str | None:
        return card_name(self.move["card"])

    @functools.cached_property
    def effect(self) -> Effect:
        seats = np.array([self.seat], np.int8)
        moves = np.frombuffer(self.move.tobytes(), MOVE)
        effects = effects_of(
            tables_for(self.rules), seats, moves, self.before["spots"][None], self.after["spots"][None]
        )
        return Effect.of(effects.tobytes())

    def displaced(self) -> list[tuple[int, int, int]]:
        """(colour, from hole, to hole) for each marble that this move knocks, bumps or swaps."""
        return list(self.effect.displaced)

    def words(self, names: Sequence[str] | None = None) -> str:
        """What happens, without the card. `names` are the seats' names."""
        return self.effect.words(self.rules, names)

    @property
    def text(self) -> str:
        return self.words()


@dataclass(frozen=True, eq=False)
class Turn:
    """A whole turn, by one of the shortest ways to play it."""

    parts: tuple[Part, ...] = field(repr=False)

    @property
    def actions(self) -> list[int]:
        return [part.action for part in self.parts]

    @property
    def kind(self) -> str:
        return self.parts[0].kind

    @property
    def card(self) -> str | None:
        return self.parts[0].card

    @property
    def marbles(self) -> list[list[HoleName]]:
        """The board after it, as in a position."""
        return marble_names(self.parts[-1].rules, self.parts[-1].after)

    def words(self, names: Sequence[str] | None = None) -> str:
        move = self.parts[0].move
        return turn_words(int(move["kind"]), move["card"], [part.words(names) for part in self.parts])

    def as_json(self) -> dict[str, Any]:
        last = self.parts[-1]
        fresh = {"fresh": fresh_seats(last.after)} if last.rules.fresh_matters else {}
        return _as_json(self.kind, self.card, self.marbles, self.words()) | fresh


def _as_json(kind: str, card: str | None, marbles: Any, text: str) -> dict[str, Any]:
    return {"kind": kind, "card": card, "marbles": marbles, "text": text}


class WholeTurns:
    """Every distinct outcome of the mover's turn, by card. Index it or loop over it for each `Turn`.

    A 7 can have tens of thousands, so they are held as arrays with a row for each:
    cards: int[turns], -1 for a fold. actions: int[turns, parts], padded with -1. boards: BOARD[turns], after the turn.
    """

    def __init__(self, games: Games, index: int) -> None:
        self.rules = games.rules
        self.seat = int(games.to_move[index])
        self._game = take_structs(games.state, [index])
        self._nodes = nodes = turn_tree(games, index, whole=True)
        ends = 1 + np.flatnonzero(nodes["board"]["steps_left"][1:] == 0)
        self._ends = ends[np.argsort(nodes["move"]["card"][ends], kind="stable")]
        self._paths = _paths(nodes["parent"].copy(), self._ends)
        self.cards = nodes["move"]["card"][self._ends]
        self.actions = np.where(self._paths == ROOT, NONE, nodes["move"]["action"].astype(np.int64)[self._paths])
        self.boards = take_structs(nodes["board"], self._ends)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, row: int) -> Turn:
        return _ListedTurn(self, range(len(self))[row])

    def __iter__(self) -> Iterator[Turn]:
        return (_ListedTurn(self, row) for row in range(len(self)))

    def parts(self, row: int) -> tuple[Part, ...]:
        path = [self._nodes[node] for node in self._paths[row].tolist() if node != ROOT]
        steps = itertools.pairwise([self._nodes[ROOT], *path])
        return tuple(
            Part(self.rules, self.seat, node["move"], parent["board"], node["board"]) for parent, node in steps
        )

    def row_of(self, actions: list[int]) -> int:
        """The turn that these actions come to, by whatever way. Raises InputError unless they are one whole turn."""
        padded = actions + [NONE] * (self.actions.shape[1] - len(actions))
        if len(padded) == self.actions.shape[1] and (same := (self.actions == padded).all(axis=1)).any():
            return int(same.argmax())
        after = self._after(actions)
        rows = np.flatnonzero((self.boards["spots"] == after["board"]["spots"]).all(axis=(1, 2)))
        for row in rows.tolist():
            if self._after(self[row].actions).tobytes() == after.tobytes():
                return row
        raise InputError(f"the actions {actions} are not a whole turn")

    def _after(self, actions: Sequence[int]) -> Array:
        games = Games.of(self.rules, take_structs(self._game, [0]))
        for action in actions:
            games.step([action])
        return games.state

    def texts(self) -> list[str]:
        """`Turn.words` of each."""
        nodes = self._nodes
        spots = nodes["board"]["spots"]
        seats = np.full(len(nodes) - 1, self.seat, np.int8)
        moves = take_structs(nodes["move"], np.arange(1, len(nodes)))
        effects = effects_of(tables_for(self.rules), seats, moves, spots[nodes["parent"][1:]], spots[1:]).tolist()
        worded = {effect: Effect.of(effect).words(self.rules) for effect in set(effects)}
        words = ["", *map(worded.__getitem__, effects)]
        return [
            turn_words(kind, card, [words[node] for node in path if node != ROOT])
            for kind, card, path in zip(self._kinds(), self.cards.tolist(), self._paths.tolist(), strict=True)
        ]

    def as_json(self) -> list[dict[str, Any]]:
        """`Turn.as_json` of each."""
        kinds = [KINDS.get(kind, "play") for kind in self._kinds()]
        cards = map(card_name, self.cards.tolist())
        turns = list(map(_as_json, kinds, cards, marble_names(self.rules, self.boards), self.texts()))
        if self.rules.fresh_matters:
            for turn, board in zip(turns, self.boards, strict=True):
                turn["fresh"] = fresh_seats(board)
        return turns

    def _kinds(self) -> list[int]:
        return self._nodes["move"]["kind"][self._ends].tolist()


class _ListedTurn(Turn):
    """A row of `WholeTurns`, whose parts are made only if they are asked for."""

    def __init__(self, turns: WholeTurns, row: int) -> None:
        vars(self).update(_turns=turns, _row=row)

    _turns: WholeTurns
    _row: int

    @functools.cached_property
    def parts(self) -> tuple[Part, ...]:
        return self._turns.parts(self._row)

    @property
    def actions(self) -> list[int]:
        return [action for action in self._turns.actions[self._row].tolist() if action != NONE]

    @property
    def card(self) -> str | None:
        return card_name(self._turns.cards[self._row])


def _paths(parents: Array, ends: Array) -> Array:
    """int[ends, parts]: the nodes from the root's child to each end, padded with ROOT."""
    upwards = [ends]
    while (above := parents[upwards[-1]]).any():
        upwards.append(above)
    paths = np.column_stack(upwards[::-1])
    return np.take_along_axis(paths, np.argsort(paths == ROOT, axis=1, kind="stable"), axis=1)


def legal_parts(games: Games, index: int = 0) -> list[Part]:
    """The legal actions of one game, each with the board after it."""
    nodes = turn_tree(games, index, whole=False)
    seat = int(games.to_move[index])
    root = nodes[ROOT]["board"]
    afters = zip(nodes["move"][1:], nodes["board"][1:], strict=True)
    return [Part(games.rules, seat, move, root, after) for move, after in afters]


def whole_turns(games: Games, index: int = 0) -> WholeTurns:
    """The whole turns of one game. A finished game has none."""
    return WholeTurns(games, index)
