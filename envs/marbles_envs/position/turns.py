"""Moves for people: the legal actions and whole turns of a position, each of which can say what it does."""

import functools
import itertools
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine.structs import MAX_MARBLES, MAX_PLAYERS, MOVE, MOVES, NONE, Array
from ..engine.tables import tables_for
from ..games import Games, take_structs
from ..rules import Rules
from ..rules.cards import CARDS, read_card
from ..util import typed
from ..util.errors import InputError, show
from ..util.threads import scratch
from .effects import EFFECT, EVENT_KINDS, KINDS, Effect, card_name, effects_of, moved_as_json, turn_words
from .expansion import BEFORE_HOLES, ROOT, find_turns, follow, turn_tree
from .given import offsets
from .holes import HoleName, hole_names, marble_names, read_marbles, read_seats, seats_in
from .showing import SHOWN, show_turn

Json = dict[str, Any]
_SHOWN_NUMBERS = struct.Struct(f"{4 + MAX_PLAYERS * MAX_MARBLES}i")  # up to the end of its marbles
_SHOWN_EFFECTS = range(offsets(SHOWN)["effects"], SHOWN.itemsize, EFFECT.itemsize)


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

    def as_json(self) -> Json:
        last = self.parts[-1]
        shifts = [shift for part in self.parts for shift in part.effect.shifts(last.rules)]
        return _as_json(last.rules, self.kind, self.card, self.marbles, shifts, self.words(), last.after["fresh"])


def _as_json(rules: Rules, kind: str, card: str | None, marbles: Any, shifts: Any, text: str, fresh: int) -> Json:
    turn = {"kind": kind, "card": card, "marbles": marbles, "moved": moved_as_json(shifts), "text": text}
    return turn | {"fresh": seats_in(fresh)} if rules.fresh_matters else turn


class WholeTurns:
    """Every distinct outcome of the mover's turn, by card. Index it or loop over it for each `Turn`.

    A 7 can have tens of thousands, so they are held as arrays with a row for each:
    cards: int[turns], -1 for a fold. actions: int[turns, parts], padded with -1. boards: BOARD[turns], after the turn.
    """

    def __init__(self, rules: Rules, state: Array) -> None:
        """`state` is GAME[1], which must not change afterwards."""
        self.rules = rules
        self.seat = int(state["to_move"][0])
        self.tree = turn_tree(rules, state, whole=True)
        self._state = state

    @functools.cached_property
    def cards(self) -> Array:
        return self.tree.nodes["move"]["card"][self.tree.paths["end"]]

    @functools.cached_property
    def actions(self) -> Array:
        paths = self.tree.paths
        nodes = paths["nodes"][:, : paths["parts"].max(initial=1)]
        return np.where(nodes == ROOT, NONE, self.tree.nodes["move"]["action"].astype(np.int64)[nodes])

    @functools.cached_property
    def boards(self) -> Array:
        return take_structs(self.tree.nodes["board"], self.tree.paths["end"])

    def __len__(self) -> int:
        return len(self.tree.paths)

    def __getitem__(self, row: int) -> Turn:
        return _ListedTurn(self, range(len(self))[row])

    def __iter__(self) -> Iterator[Turn]:
        return (_ListedTurn(self, row) for row in range(len(self)))

    def parts(self, row: int) -> tuple[Part, ...]:
        nodes = self.tree.nodes
        path = [nodes[node] for node in self.tree.paths["nodes"][row].tolist() if node != ROOT]
        steps = itertools.pairwise([nodes[ROOT], *path])
        return tuple(
            Part(self.rules, self.seat, node["move"], parent["board"], node["board"]) for parent, node in steps
        )

    def row_of(self, actions: Sequence[int]) -> int:
        """The turn that these actions come to, by whatever way. Raises InputError unless they are one whole turn."""
        nodes, _, slots = self.tree
        row = follow(tables_for(self.rules), self._state, nodes, slots, np.array(actions, np.int32), scratch(MOVES))
        if row == NONE:
            raise InputError(f"the actions {actions} are not a whole turn")
        return row

    def rows_of(self, moves: Sequence[object]) -> Array:
        """int[moves]: which turn each is, from JSON with at least `card` and `marbles`. All must be legal."""
        outcomes = []
        try:
            for move in moves:
                outcomes += _read_outcome(self.rules, move)
        except InputError as error:
            raise InputError(f"entry {len(outcomes) // _outcome_size(self.rules)}: {error}") from None
        rows, (nodes, _, slots) = np.empty(len(moves), np.int64), self.tree
        wrong = find_turns(tables_for(self.rules), nodes, slots, np.array(outcomes, np.int32), rows)
        if wrong != NONE:
            raise InputError(f"entry {wrong} is not a legal turn. List some of those that marbles moves --json gives")
        return rows

    def _told(self) -> Iterator[tuple[int, int, list[Any], str]]:
        """The kind of each turn's last move, its card, its shifts and its words."""
        nodes, paths, _ = self.tree
        spots = nodes["board"]["spots"]
        seats = np.full(len(nodes) - 1, self.seat, np.int8)
        moves = take_structs(nodes["move"], np.arange(1, len(nodes)))
        effects = effects_of(tables_for(self.rules), seats, moves, spots[nodes["parent"][1:]], spots[1:]).tolist()
        told = {effect: _shifts_and_words(self.rules, effect) for effect in set(effects)}
        kinds = nodes["move"]["kind"][paths["end"]].tolist()
        for kind, card, path in zip(kinds, self.cards.tolist(), paths["nodes"].tolist(), strict=True):
            shifts, words = zip(*(told[effects[node - 1]] for node in path if node != ROOT), strict=True)
            yield kind, card, list(itertools.chain(*shifts)), turn_words(kind, card, words)

    def one_as_json(self, row: int) -> Json:
        """`Turn.as_json` of a row, without making its parts."""
        rules, shown, (nodes, paths, _) = self.rules, scratch(SHOWN), self.tree
        show_turn(tables_for(rules), self.seat, nodes, paths, range(len(paths))[row], shown)
        kind, card, fresh, parts, *holes = _SHOWN_NUMBERS.unpack_from(packed := shown.tobytes())
        effects = [packed[at : at + EFFECT.itemsize] for at in _SHOWN_EFFECTS[:parts]]
        shifts, words = zip(*[_shifts_and_words(rules, effect) for effect in effects], strict=True)
        names = list(map(hole_names(rules).__getitem__, holes))
        marbles = [names[at : at + rules.marbles] for at in range(0, rules.players * MAX_MARBLES, MAX_MARBLES)]
        text = turn_words(Effect.of(effects[0]).kind, card, words)
        return _as_json(rules, EVENT_KINDS[kind], card_name(card), marbles, itertools.chain(*shifts), text, fresh)

    def texts(self) -> list[str]:
        """`Turn.words` of each."""
        return [text for *_, text in self._told()]

    def as_json(self) -> list[Json]:
        """`Turn.as_json` of each."""
        columns = self._told(), marble_names(self.rules, self.boards), self.boards["fresh"].tolist()
        return [
            _as_json(self.rules, KINDS.get(kind, "play"), card_name(card), marbles, shifts, text, fresh)
            for (kind, card, shifts, text), marbles, fresh in zip(*columns, strict=True)
        ]


@functools.lru_cache(maxsize=4096)
def _shifts_and_words(rules: Rules, packed: bytes) -> tuple[list[Any], str]:
    effect = Effect.of(packed)
    return effect.shifts(rules), effect.words(rules)


def _outcome_size(rules: Rules) -> int:
    return BEFORE_HOLES + rules.players * rules.marbles


def _read_outcome(rules: Rules, move: object) -> list[int]:
    """As `find_turns` takes it."""
    if not isinstance(move, dict) or "marbles" not in move:
        raise InputError(f'a turn is an object with "kind", "card" and "marbles", got {show(move)}')
    kind, card, fresh = move.get("kind"), move.get("card"), move.get("fresh")
    if kind is not None and kind not in EVENT_KINDS:
        kind = typed.word(kind, "kind", EVENT_KINDS)
    return [
        NONE if kind is None else EVENT_KINDS.index(kind),
        NONE if card is None else CARDS.index(card) if card in CARDS else read_card(card),
        NONE if fresh is None or not rules.fresh_matters else read_seats(rules, fresh),
        *read_marbles(rules, move["marbles"]),
    ]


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

    def as_json(self) -> Json:
        return self._turns.one_as_json(self._row)


def legal_parts(games: Games, index: int = 0) -> list[Part]:
    """The legal actions of one game, each with the board after it."""
    nodes = turn_tree(games.rules, take_structs(games.state, [index]), whole=False).nodes
    seat = int(games.to_move[index])
    root = nodes[ROOT]["board"]
    afters = zip(nodes["move"][1:], nodes["board"][1:], strict=True)
    return [Part(games.rules, seat, move, root, after) for move, after in afters]


def whole_turns(games: Games, index: int = 0) -> WholeTurns:
    """The whole turns of one game. A finished game has none."""
    return WholeTurns(games.rules, take_structs(games.state, [index]))
