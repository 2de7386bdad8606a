"""One game at the table, whatever shows it. Every change is on disk before it is seen, or it did not happen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_envs import CARDS, InputError, Rules
from marbles_envs.games import Games, game_seeds
from marbles_envs.position.turns import Part, legal_parts
from marbles_envs.record import Record
from marbles_envs.rules.cards import read_card
from marbles_envs.util import typed

from .narration import entry_for, hand_of
from .reasons import why_not
from .saves import Saves, Sitting
from .seating import Bench, Seat


def _reading_order(part: Part) -> list[int]:
    return [int(part.move[field]) for field in ("card", "colour", "origin", "steps", "target")]


class Session:
    """People act through `draw`, `lay`, `play` and `take_back`, and agents through `advance`."""

    def __init__(self, saves: Saves, bench: Bench, name: str, record: Record, sitting: Sitting) -> None:
        self.saves = saves
        self.bench = bench
        self.name = name
        self.record = record
        self.sitting = sitting
        self.rules = record.rules
        self.seats = sitting.seats
        self.strict = sitting.strict
        self.names = [seat.name for seat in self.seats]
        self.people = [number for number, seat in enumerate(self.seats) if seat.is_person]
        self.notices: list[str] = []
        self.agents = {n: self._load(seat.player, n) for n, seat in enumerate(self.seats) if not seat.is_person}
        self.log = [
            entry_for(number, turn, hand_of(games, turn.seat), self.names)
            for number, (games, turn) in enumerate(record.replay(), start=1)
        ]
        self._adviser: Agent | None = None

    @classmethod
    def begin(
        cls,
        saves: Saves,
        bench: Bench,
        rules: Rules,
        seats: Sequence[Seat],
        strict: bool = False,
        seed: int | None = None,
        position: Any = None,
    ) -> "Session":
        bench.check(seats)
        by_hand = []
        if strict and rules.game == "jokers":
            by_hand = [number for number, seat in enumerate(seats) if seat.is_person]
        record = Record(rules, typed.seed(seed), [seat.name for seat in seats], position, by_hand)
        session = cls(saves, bench, saves.fresh_name(rules), record, Sitting(list(seats), strict))
        for number, agent in session.agents.items():
            record.agents[number] = agent.name
        saves.write_sitting(session.name, session.sitting)
        record.save(saves.path(session.name))
        return session

    @classmethod
    def resume(cls, saves: Saves, bench: Bench, name: str) -> "Session":
        return cls(saves, bench, name, *saves.read(name))

    def _load(self, spelling: str, stream: int) -> Agent:
        # An agent's seed is never the game's own, from which the deal follows.
        seed = int(game_seeds(self.record.seed, 1, stream)[0])
        agent, notices = self.bench.load(spelling, self.rules, seed)
        self.notices = list(dict.fromkeys(self.notices + notices))
        return agent

    @property
    def adviser(self) -> Agent:
        self._adviser = self._adviser or self._load(self.bench.adviser, self.rules.players)
        return self._adviser

    @property
    def games(self) -> Games:
        return self.record.games

    @property
    def mover(self) -> int | None:
        return None if self.record.over else int(self.games.to_move[0])

    @property
    def laid(self) -> str | None:
        """The card that the mover is bound to."""
        if self.record.parts:
            return self.record.parts[0].card
        turn, card = self.sitting.laid or (None, None)
        return card if turn == len(self.record.turns) else None

    @property
    def draws_by_hand(self) -> bool:
        return self.mover in self.record.draws_by_hand

    def hands_seen_by(self, viewer: int | None) -> dict[int, list[str]]:
        """Read from the viewer's observation, so that a person is shown just what an agent would be."""
        if viewer is None:
            return {}
        views, _ = self.games.observe(seats=viewer)
        fields = self.games.layout.fields(views[0])
        rows = [fields["hand"]]
        if self.rules.open_hands:
            rows.extend(fields["partner_hands"])
        hands = {}
        for place, counts in enumerate(rows):
            seat = (viewer + place * self.rules.teams) % self.rules.players
            hands[seat] = np.repeat(CARDS, counts.astype(int)).tolist()
        return hands

    def allowed(self) -> list[Part]:
        """What the mover may do: the engine's moves, narrowed to a card once that is laid."""
        parts = sorted(legal_parts(self.games), key=_reading_order)
        if not self.laid:
            return parts
        return [part for part in parts if part.kind == "play" and part.card == self.laid]

    def offered(self) -> list[Part]:
        """What the mover is shown. In strict mode a card's moves stay unseen until it is laid."""
        if self.strict and not self.laid:
            return [part for part in self.allowed() if part.kind != "play"]
        return self.allowed()

    def person_to_move(self) -> int:
        if self.mover is None:
            raise InputError("the game is over")
        if self.mover not in self.people:
            raise InputError(f"it is {self.names[self.mover]}'s turn, and that seat is an agent's")
        return self.mover

    def draw(self) -> None:
        self.person_to_move()
        if self.laid:
            raise InputError(f"it is too late to draw: the {self.laid} is laid")
        if not self.games.state["undrawn"][0]:
            raise InputError("you already have your card for this turn")
        with self._saving():
            self.record.draw()

    def lay(self, spelling: object) -> str | None:
        """Pick a card, which in strict mode binds. Returns why it cannot be played, if it cannot."""
        seat = self.person_to_move()
        card = CARDS[read_card(spelling)]
        if self.laid not in (None, card):
            raise InputError(f"the {self.laid} is laid, and must be played")
        if not self.laid and card not in hand_of(self.games, seat):
            raise InputError(f"you hold no {card}")
        if not any(part.kind == "play" and part.card == card for part in self.allowed()):
            return why_not(self.games, card, self.names)
        if self.strict and not self.laid:
            sitting = replace(self.sitting, laid=(len(self.record.turns), card))
            self.saves.write_sitting(self.name, sitting)
            self.sitting = sitting
        return None

    def play(self, action: object) -> Part:
        self.person_to_move()
        number = typed.whole(action, "action", 0, self.games.layout.actions - 1)
        part = next((part for part in self.offered() if part.action == number), None)
        if part is None:
            raise InputError("lay a card first" if self.strict and not self.laid else "that move is not legal now")
        with self._saving():
            self._step(number)
        return part

    def take_back(self) -> None:
        """Undo the last part of a 7."""
        self.person_to_move()
        if not self.record.parts:
            raise InputError("there is nothing to take back: only the parts of an unfinished 7 can be")
        with self._saving():
            self._go_back(len(self.record.turns), self.record.parts[:-1], self.record.drew)

    def advance(self) -> list[Part]:
        """Let the agent that is to move play its whole turn."""
        if self.mover is None or self.mover in self.people:
            raise InputError("no agent is to move")
        agent = self.agents[self.mover]
        turns = len(self.record.turns)
        with self._saving():
            while len(self.record.turns) == turns:
                views, masks = self.games.observe()
                self._step(agent.act({"observation": views[0], "action_mask": masks[0]}))
        return list(self.record.turns[-1].parts)

    def _step(self, action: int) -> None:
        hand = hand_of(self.games, int(self.games.to_move[0]))
        if turn := self.record.step(action):
            self.log.append(entry_for(len(self.record.turns), turn, hand, self.names))

    def _go_back(self, turns: int, parts: Sequence[Part], drew: bool | None) -> None:
        self.record = self.record.until(turns)
        self.record.play([part.action for part in parts], drew)
        del self.log[turns:]

    @contextmanager
    def _saving(self) -> Iterator[None]:
        before = len(self.record.turns), list(self.record.parts), self.record.drew
        try:
            yield
            self.record.save(self.saves.path(self.name))
        except Exception:
            self._go_back(*before)
            raise
