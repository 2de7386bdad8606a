"""Events: each whole turn of a game, as one seat may know it."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from .engine.structs import MAX_HAND, Array
from .games import Games, take_structs
from .position.effects import KINDS, Effect, card_name, effects_of
from .position.holes import HoleName, hole_name, read_hole
from .rules import MAX_TURNS, Rules
from .rules.cards import CARDS, read_card
from .util import typed
from .util.errors import InputError, blame, show

EVENT_KINDS = ("play", "fold", "discard", "give")
_MOST_SHIFTS = 64
Shift: TypeAlias = tuple[int, HoleName, HoleName]  # a marble's colour, and the holes that it left and reached


class Event(dict[str, Any]):
    """One turn as plain JSON types, with seats and holes as in a position. `event.card` is `event["card"]`.

    turn: how many turns came before it. seat: who played it. kind: "play", "fold", "discard" or "give".
    card: None for a fold, and for another seat's gift. held: how many cards the seat chose from.
    moved: `{"seat", "from", "to"}` for each marble, in order. face_up: the cards that everybody saw.
    received: the card that the observer got, on the turn that ends an exchange. dealt: a new round began after it.
    """

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"an event has no {name!r}. It has {', '.join(self)}")
        return self[name]


def read_history(rules: Rules, history: object) -> list[Event]:
    """Events from JSON. Each needs `seat` and `kind`, and keys that are not known are dropped."""
    events = []
    for number, given in enumerate(typed.listed(history, "it", MAX_TURNS)):
        with blame(f"event {number}"):
            if not isinstance(given, dict):
                raise InputError(f'an event is an object with "seat", "kind" and "card", got {show(given)}')
            events.append(_read_event(rules, {"turn": number} | given))
    return events


def _read_event(rules: Rules, given: dict[str, Any]) -> Event:
    kind = typed.word(given.get("kind"), "kind", EVENT_KINDS)
    card = _read_card(given.get("card"))
    shown = [card] if card and kind != "give" else []
    held = given.get("held")
    return Event(
        turn=typed.whole(given["turn"], "turn", 0, MAX_TURNS),
        seat=typed.whole(given.get("seat"), "seat", 0, rules.players - 1),
        kind=kind,
        card=card,
        held=None if held is None else typed.whole(held, "held", 1, MAX_HAND),
        moved=[_read_shift(rules, shift) for shift in typed.listed(given.get("moved", []), "moved", _MOST_SHIFTS)],
        face_up=[CARDS[read_card(one)] for one in typed.listed(given.get("face_up", shown), "face_up", MAX_HAND)],
        received=_read_card(given.get("received")),
        dealt=typed.flag(given.get("dealt", False), "dealt"),
    )


def _read_card(name: object) -> str | None:
    return None if name is None else CARDS[read_card(name)]


def _read_shift(rules: Rules, given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f'each of moved is an object with "seat", "from" and "to", got {show(given)}')
    colour = typed.whole(given.get("seat"), "a marble's seat", 0, rules.players - 1)
    return {"seat": colour} | {
        key: hole_name(rules, read_hole(rules, colour, given.get(key))) for key in ("from", "to")
    }


@dataclass
class Happening:
    """A turn with all its secrets. Agents get `seen_by`."""

    turn: int
    seat: int
    kind: str
    card: str | None
    held: int
    face_up: list[str] = field(default_factory=list)
    moved: list[Shift] = field(default_factory=list)
    received: dict[int, str] = field(default_factory=dict)  # by seat
    dealt: bool = False

    def seen_by(self, seat: int) -> Event:
        """A new object each time, so that no agent can write to another's."""
        secret = self.kind == "give" and seat != self.seat
        return Event(
            turn=self.turn,
            seat=self.seat,
            kind=self.kind,
            card=None if secret else self.card,
            held=self.held,
            moved=[{"seat": colour, "from": origin, "to": target} for colour, origin, target in self.moved],
            face_up=list(self.face_up),
            received=self.received.get(seat),
            dealt=self.dealt,
        )


class Chronicle:
    """Follows games on copies of its own, action by action, and tells each turn as it ends."""

    def __init__(self, rules: Rules, num_games: int) -> None:
        self.games = Games.new(rules, np.arange(num_games))
        self._unfinished: dict[int, Happening] = {}  # by game

    def start(self, rows: Array, state: Array) -> None:
        """Follow these games from the GAME structs `state` on."""
        self.games.put(state, rows)
        for row in rows.tolist():
            self._unfinished.pop(row, None)

    def step(self, rows: Array, actions: Array) -> list[tuple[int, Happening]]:
        """Take an action in each of the games `rows`. Returns each turn that this ended, with its game."""
        games = self.games
        moves = take_structs(games.legal["items"], (rows, games.find(actions, rows)))
        before = take_structs(games.state, rows)
        games.step(actions, rows)
        after = take_structs(games.state, rows)
        seats = before["to_move"]
        effects = effects_of(games.tables, seats, moves, before["board"]["spots"], after["board"]["spots"]).tolist()
        laid = before["board"]["steps_left"] > 0  # a position may begin in the middle of a seven
        held = before["hand_sizes"][np.arange(len(rows)), seats] + laid
        kinds = [KINDS.get(kind, "play") for kind in moves["kind"].tolist()]
        cards = map(card_name, moves["card"].tolist())
        openings = zip(before["turn"].tolist(), seats.tolist(), kinds, cards, held.tolist(), strict=True)
        ends_turn = (after["turn"] != before["turn"]).tolist()
        more_cards = (after["hand_sizes"].sum(axis=1) > before["hand_sizes"].sum(axis=1)).tolist()
        ended = []
        for index, (row, opening) in enumerate(zip(rows.tolist(), openings, strict=True)):
            happening = self._unfinished.pop(row, None) or Happening(*opening)
            if happening.kind != "give" and happening.card:
                happening.face_up = [happening.card]
            if happening.kind == "play":
                happening.moved += _shifts(games.rules, Effect.of(effects[index]))
            elif happening.kind == "fold":
                happening.face_up = np.repeat(CARDS, before["hands"][index, happening.seat]).tolist()
            elif happening.kind == "give":
                happening.received = _gifts(happening, before["hands"][index], after["hands"][index])
            if ends_turn[index]:
                happening.dealt = bool(games.rules.deals) and happening.kind != "give" and more_cards[index]
                ended.append((row, happening))
            else:
                self._unfinished[row] = happening
        return ended


class Log:
    """One game's actions, which become events only when they are asked for."""

    def __init__(self, games: Games) -> None:
        self.actions: list[int] = []  # still to be told
        self._rules = games.rules
        self._start = take_structs(games.state, [0])
        self._chronicle: Chronicle | None = None
        self._happenings: list[Happening] = []

    def events(self, seat: int, first: int = 0) -> list[Event]:
        rows = np.zeros(1, np.int64)
        if self._chronicle is None:
            self._chronicle = Chronicle(self._rules, 1)
            self._chronicle.start(rows, self._start)
        while self.actions:
            self._happenings += [one for _, one in self._chronicle.step(rows, np.array([self.actions.pop(0)]))]
        return [happening.seen_by(seat) for happening in self._happenings[first:]]


def _shifts(rules: Rules, effect: Effect) -> list[Shift]:
    shifts = [(effect.colour, effect.origin, effect.target), *effect.displaced]
    return [(colour, hole_name(rules, origin), hole_name(rules, target)) for colour, origin, target in shifts]


def _gifts(pick: Happening, before: Array, after: Array) -> dict[int, str]:
    """What each seat got as this card was picked: nothing, unless it was the last pick."""
    gained = after - before
    gained[pick.seat, CARDS.index(pick.card)] += 1
    return {seat: CARDS[card] for seat, card in np.argwhere(gained > 0).tolist()}
