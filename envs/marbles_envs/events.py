"""Events: the one stream of what happened in a game, from the engine, and each whole turn as one seat may know it.

`take_steps` plays actions and returns what the engine noted of them. Records, narration, bots and agents with a state
are all told from that, and a history as an array is made of the same notes.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .engine.notes import SINGLES
from .engine.structs import MAX_HAND, Array
from .games import Games, take_structs
from .position.effects import EVENT_KINDS, Effect, effects_of, moved_as_json
from .position.holes import hole_name, read_hole
from .rules import MAX_TURNS, Rules
from .rules.cards import CARDS, read_card
from .util import typed
from .util.errors import InputError, blame, show

MAX_EVENTS = 50_000  # in a history that is read from JSON
_MOST_SHIFTS = 64


class Event(dict[str, Any]):
    """One turn as plain JSON types, with seats and holes as in a position. `event.card` is `event["card"]`.

    Attributes:
        turn: how many turns came before it.
        seat: who played it.
        kind: "play", "fold", "discard" or "give".
        card: None for a fold, and for another seat's gift.
        held: how many cards the seat chose from.
        moved: `{"seat", "from", "to"}` for each marble, in order.
        face_up: the cards that everybody saw.
        received: the card that the observer got, on the turn that ends an exchange.
        dealt: a new round began after it.
    """

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"an event has no {name!r}. It has {', '.join(self)}")
        return self[name]


def listed_events(rules: Rules, history: object) -> list[Any]:
    """The JSON of a history, which is no longer than a game. Its events are not looked at yet."""
    most = min(rules.max_turns, MAX_EVENTS)
    return history if isinstance(history, list) and len(history) <= most else typed.listed(history, "it", most)


def read_history(rules: Rules, history: object) -> list[Event]:
    """Events from JSON. Each needs `seat` and `kind`, and keys that are not known are dropped."""
    events = []
    for number, given in enumerate(listed_events(rules, history)):
        with blame(f"event {number}"):
            if not isinstance(given, dict):
                raise InputError(f'an event is an object with "seat", "kind" and "card", got {show(given)}')
            events.append(_read_event(rules, {"turn": number} | given))
    return events


def check_rounds(rules: Rules, events: Sequence[Event]) -> None:
    """Refuse a history in which a seat lays more cards than a round deals."""
    laid: Counter[int] = Counter()
    for number, event in enumerate(events if rules.deals else ()):
        laid[event["seat"]] += event["kind"] != "give"
        if laid[event["seat"]] > max(rules.deals):
            problem = f"event {number}: seat {event['seat']} has more turns than a round has cards"
            raise InputError(f'{problem}. Set "dealt": true on the last turn of each round')
        if event["dealt"]:
            laid.clear()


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


class Steps(NamedTuple):
    """One action in each of some games, with a row for each."""

    moves: Array  # MOVE
    before: Array  # GAME
    after: Array  # GAME
    notes: Array  # NOTE: the engine's, of the turn so far

    @property
    def ends_turn(self) -> Array:
        return self.after["turn"] != self.before["turn"]

    def effects(self, tables: Array) -> Array:
        spots = self.before["board"]["spots"], self.after["board"]["spots"]
        return effects_of(tables, self.before["to_move"], self.moves, *spots)


def take_steps(games: Games, rows: Array, actions: Array) -> Steps:
    """Take an action in each of the games `rows`, and tell what happened. An illegal one raises and changes nothing."""
    with games.lock:
        if not len(games.rings):
            games.keep_history(1)
        found = games.find(actions, rows)
        moves, before = take_structs(games.legal["items"], (rows, found)), take_structs(games.state, rows)
        games.advance(rows, found)
        notes = take_structs(games.rings, (rows, before["turn"] % games.rings.shape[1]))
        return Steps(moves, before, take_structs(games.state, rows), notes)


class Happening:
    """A whole turn with all its secrets, from its NOTE and the effect of each of its actions. Agents get `seen_by`."""

    def __init__(self, rules: Rules, turn: int, note: bytes, effects: Sequence[Effect]) -> None:
        noted, counts = dict(zip(SINGLES, note, strict=False)), list(enumerate(note[len(SINGLES) :]))
        self.turn = turn
        self.seat = noted["seat"]
        self.kind = kind = EVENT_KINDS[noted["kind"] - 1]
        self.card = CARDS[noted["card"] - 1] if noted["card"] else None
        self.held = noted["held"]
        self.face_up = [] if kind == "give" else [CARDS[card] for card, count in counts for _ in range(count)]
        self.moved = [shift for effect in effects for shift in effect.shifts(rules)]
        self.received = {seat: CARDS[card - 1] for seat, card in counts if card} if kind == "give" else {}
        self.dealt = bool(noted["dealt"])

    def seen_by(self, seat: int) -> Event:
        """A new object each time, so that no agent can write to another's."""
        secret = self.kind == "give" and seat != self.seat
        return Event(
            turn=self.turn,
            seat=self.seat,
            kind=self.kind,
            card=None if secret else self.card,
            held=self.held,
            moved=moved_as_json(self.moved),
            face_up=list(self.face_up),
            received=self.received.get(seat),
            dealt=self.dealt,
        )


class Chronicle:
    """Follows games on copies of its own, action by action, and tells each turn as it ends."""

    def __init__(self, rules: Rules, num_games: int) -> None:
        self.games = Games.new(rules, np.arange(num_games))
        self._unfinished: dict[int, list[Effect]] = {}  # by game, the parts of a seven so far

    def start(self, rows: Array, state: Array) -> None:
        """Follow these games from the GAME structs `state` on."""
        self.games.put(state, rows)
        for row in rows.tolist():
            self._unfinished.pop(row, None)

    def step(self, rows: Array, actions: Array) -> list[tuple[int, Happening]]:
        """Take an action in each of the games `rows`. Returns each turn that this ended, with its game."""
        steps = take_steps(self.games, rows, actions)
        columns = rows, steps.effects(self.games.tables), steps.before["turn"], steps.ends_turn
        ended = []
        for note, row, effect, turn, ends in zip(steps.notes, *(column.tolist() for column in columns), strict=True):
            self._unfinished.setdefault(row, []).append(Effect.of(effect))
            if ends:
                ended.append((row, Happening(self.games.rules, turn, note.tobytes(), self._unfinished.pop(row))))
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
