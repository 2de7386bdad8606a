"""Moves for people: what each action does in words, and the legal whole turns of a position."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine import kernels
from ..engine.structs import (
    BACKWARD,
    BASE,
    BOARD,
    CENTRE,
    CORNERS,
    DISCARD,
    FOLD,
    LEAP,
    MAX_MOVES,
    MOVES,
    NONE,
    OUT,
    SWAP,
    Array,
)
from ..engine.tables import tables_for
from ..games import Games, take_structs
from ..layout import layout_for
from ..rules import Rules
from ..rules.cards import CARDS
from .holes import HoleName, hole_name, marble_names

_KEY_BYTES = BOARD.fields["at_home"][1]  # type: ignore[index]  # the fields before it determine a board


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
        """ "play", "fold" or "discard"."""
        return {FOLD: "fold", DISCARD: "discard"}.get(int(self.move["kind"]), "play")

    @property
    def card(self) -> str | None:
        return None if self.move["card"] == NONE else CARDS[self.move["card"]]

    def displaced(self) -> list[tuple[int, int, int]]:
        """(colour, from hole, to hole) for each marble that this move knocks, bumps or swaps."""
        hole_of, move, result = tables_for(self.rules)[0]["hole_of"], self.move, []
        for colour in range(self.rules.players):
            old, new = (Counter(hole_of[colour, b["spots"][colour]].tolist()) for b in (self.before, self.after))
            if colour == move["colour"]:
                old[int(move["origin"])] -= 1
                old[int(move["target"])] += 1
            pairs = zip((old - new).elements(), (new - old).elements(), strict=True)
            result += [(colour, origin, target) for origin, target in pairs]
        return result

    def _corner(self) -> int:
        """The corner by which this move leaves the centre, which its action number tells."""
        table = tables_for(self.rules)[0]
        way = layout_for(self.rules).action(self.action).corner or 0
        return int(table["corners"][(self.seat + way) % CORNERS])

    def words(self, names: Sequence[str] | None = None) -> str:
        """What happens, without the card. `names` are the seats' names."""
        rules, move = self.rules, self.move

        def place(hole: int) -> str:
            return "the centre" if hole == CENTRE else str(hole_name(rules, hole))

        def marble(colour: int, hole: int) -> str:
            owner = "" if colour == self.seat else f"{names[colour] if names else f'seat {colour}'}'s "
            where = "from base" if hole == BASE else f"{'on' if hole < rules.track else 'in'} {place(hole)}"
            return f"{owner or ('a ' if hole == BASE else 'the ')}marble {where}"

        if self.kind != "play":
            return self.kind
        subject, target = marble(move["colour"], move["origin"]), place(move["target"])
        if move["kind"] == SWAP:
            return f"swap {subject} with {marble(self.before['colour_at'][move['target']], move['target'])}"
        if move["kind"] in (OUT, LEAP):
            text = f"bring {subject} out to {target}" if move["kind"] == OUT else f"leap {subject} to {target}"
        else:
            text = f"move {subject} {'back' if move['kind'] == BACKWARD else 'forward'} {move['steps']} to {target}"
            if move["origin"] == CENTRE and move["steps"] > 1:
                text += f" by the corner on {self._corner()}"
        for colour, origin, to in self.displaced():
            text += f", sending {marble(colour, origin)} to {'base' if to == BASE else f'its entrance ({to})'}"
        return text

    @functools.cached_property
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
        if self.kind != "play":
            return f"discard {self.card}" if self.card else "fold"
        return f"{self.card}: " + "; then ".join(part.words(names) if names else part.text for part in self.parts)

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "card": self.card, "marbles": self.marbles, "text": self.words()}


def _successors(rules: Rules, board: Array, seat: int, cards: int) -> tuple[Array, Array]:
    moves, boards = np.empty(1, MOVES), np.empty(MAX_MOVES, BOARD)
    count = kernels.successors(tables_for(rules), board, seat, cards, moves, boards)
    return moves["items"][0, :count], boards[:count]


def _opening(games: Games, index: int) -> tuple[Array, int, int]:
    game = games.state[index]
    seat = int(game["to_move"])
    cards = sum(1 << card for card in np.flatnonzero(game["hands"][seat]).tolist())
    return np.frombuffer(bytearray(game["board"].tobytes()), BOARD), seat, cards


def legal_parts(games: Games, index: int = 0) -> list[Part]:
    """The legal actions of one game, each with the board after it."""
    if games.state["over"][index]:
        return []
    board, seat, cards = _opening(games, index)
    moves, boards = _successors(games.rules, board, seat, cards)
    return [Part(games.rules, seat, move, board[0], after) for move, after in zip(moves, boards, strict=True)]


def whole_turns(games: Games, index: int = 0) -> list[Turn]:
    """Every distinct outcome of the mover's turn, by card. Breadth first, so that a 7 takes as few parts as it can."""
    if games.state["over"][index]:
        return []
    first, seat, cards = _opening(games, index)
    frontier: list[tuple[Array, tuple[Part, ...]]] = [(first, ())]
    seen: set[bytes] = set()
    turns = []
    for board, path in frontier:
        moves, boards = _successors(games.rules, board, seat, cards)
        keys = boards.view(np.int8).reshape(len(boards), -1)[:, :_KEY_BYTES]
        keys = np.column_stack([keys, moves["card"], moves["kind"] == DISCARD])
        fresh = []
        for row, key in enumerate(keys.view(f"V{keys.shape[1]}").ravel().tolist()):
            if key not in seen:
                seen.add(key)
                fresh.append(row)
        moves, boards = take_structs(moves, fresh), take_structs(boards, fresh)
        for row, steps_left in enumerate(boards["steps_left"].tolist()):
            parts = (*path, Part(games.rules, seat, moves[row], board[0], boards[row]))
            if steps_left:
                frontier.append((boards[row : row + 1], parts))
            else:
                turns.append(Turn(parts))
    return sorted(turns, key=lambda turn: turn.parts[0].move["card"])
