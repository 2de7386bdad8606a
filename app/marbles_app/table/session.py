"""One game at the table, whatever shows it. Every change is on disk before it is seen, or it did not happen."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.advice import Advice
from marbles_envs import CARDS, InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games
from marbles_envs.position.turns import Part, legal_parts
from marbles_envs.record import Record
from marbles_envs.rules.cards import read_card
from marbles_envs.util import typed

from .coach import Coach
from .narration import Entry, Narrator, hand_of
from .powers import receiver
from .reasons import why_not
from .roster import AgentRoster, identity, label
from .saves import Saves, Sitting
from .seated_agents import SeatedAgents
from .seating import Seat


def _reading_order(part: Part) -> list[int]:
    return [int(part.move[field]) for field in ("card", "colour", "origin", "steps", "target")]


class Session:
    """People act through `draw`, `lay`, `play` and `take_back`, and agents through `advance`. `close` it at the end."""

    def __init__(
        self, saves: Saves, roster: AgentRoster, name: str, record: Record, sitting: Sitting, flags: str | None
    ) -> None:
        self.saves = saves
        self.roster = roster
        self.name = name
        self.record = record
        self.sitting = sitting
        self.flags = flags  # noted at the first change, so that the same command comes back to this game
        self.rules = record.rules
        self.seats = sitting.seats
        self.strict = sitting.strict
        self.names = [seat.name for seat in self.seats]
        self.people = sitting.people
        self.agents = SeatedAgents(roster, record, sitting)
        self.narrator = Narrator(record, self.names)
        self.coach = Coach(self._load_adviser)
        self._adviser_notices: list[str] = []

    @classmethod
    def begin(
        cls,
        saves: Saves,
        roster: AgentRoster,
        rules: Rules,
        seats: Sequence[Seat],
        strict: bool = False,
        seed: int | None = None,
        position: Any = None,
        flags: str | None = None,
    ) -> "Session":
        roster.check(seats)
        identities = {seat.player: identity(seat.player) for seat in seats if not seat.is_person}
        sitting = Sitting(list(seats), strict, identities=identities, flags=flags)
        by_hand = sitting.people if strict and not rules.deals else []
        record = Record(rules, typed.seed(seed), [seat.name for seat in seats], position, by_hand)
        session = cls(saves, roster, saves.fresh_name(rules), record, sitting, flags)
        for seat, name in session.agents.names().items():
            record.agents[seat] = name
        saves.write_sitting(session.name, sitting)
        record.save(saves.path(session.name))
        return session

    @classmethod
    def resume(cls, saves: Saves, roster: AgentRoster, name: str, flags: str | None = None) -> "Session":
        return cls(saves, roster, name, *saves.read(name), flags)

    def close(self) -> None:
        """Stop the processes of agents that are programs."""
        self.agents.seating.close()
        self.coach.close()

    def _sit(self, sitting: Sitting) -> None:
        self.saves.write_sitting(self.name, sitting)
        self.sitting = sitting

    def _load_adviser(self) -> Agent:
        adviser, self._adviser_notices = self.roster.load_adviser(self.rules)
        return adviser

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys(self.agents.notices + self._adviser_notices))

    @property
    def players(self) -> list[str]:
        """Each seat's agent as people call it, and "" for a person."""
        agents = dict(enumerate(self.record.agents)) | self.agents.names()
        return ["" if seat in self.people else label(agent) for seat, agent in agents.items()]

    @property
    def log(self) -> list[Entry]:
        return self.narrator.log

    @property
    def agent_to_move(self) -> bool:
        return self.mover is not None and self.mover not in self.people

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
        if self._in_seven:  # the game began inside it
            return CARDS[self.games.tables["seven_card"][0]]
        turn, card = self.sitting.laid or (None, None)
        return card if turn == len(self.record.turns) else None

    @property
    def _in_seven(self) -> bool:
        return bool(self.games.state["board"]["steps_left"][0])

    @property
    def giving(self) -> bool:
        return bool(self.games.state["giving"][0])

    def card_of(self, part: Part) -> str | None:
        """The engine lists the later parts of every seven under one card, even if a wild one began it."""
        return self.laid if self._in_seven else part.card

    @property
    def draws_by_hand(self) -> bool:
        return self.mover in self.record.draws_by_hand

    def _seen_by(self, viewer: int) -> dict[str, Array]:
        """The viewer's observation, so that a person is shown just what an agent would be."""
        views, _ = self.games.observe(seats=viewer)
        return self.games.layout.fields(views[0])

    def hands_seen_by(self, viewer: int | None) -> dict[int, list[str]]:
        if viewer is None:
            return {}
        fields, rules = self._seen_by(viewer), self.rules
        hands = [fields["hand"], *(fields["partner_hands"] if rules.open_hands else ())]
        return {
            (viewer + place * rules.teams) % rules.players: np.repeat(CARDS, counts.astype(int)).tolist()
            for place, counts in enumerate(hands)
        }

    def exchange_seen_by(self, viewer: int | None) -> str | None:
        """What the viewer gave and got in this round."""
        if viewer is None or not self.rules.exchange:
            return None
        fields = self._seen_by(viewer)
        taker = self.names[receiver(self.rules, viewer)]
        giver = self.names[(viewer - self.rules.teams) % self.rules.players]
        gave = [f"You gave {taker} the {CARDS[card]}." for card in np.flatnonzero(fields["gave"])]
        got = [f"{giver} gave you the {CARDS[card]}." for card in np.flatnonzero(fields["got"])]
        return " ".join(gave + got) or None

    def allowed(self) -> list[Part]:
        """What the mover may do: the engine's moves, narrowed to a card once that is laid."""
        parts = sorted(legal_parts(self.games), key=_reading_order)
        if not self.laid:
            return parts
        return [part for part in parts if part.kind == "play" and self.card_of(part) == self.laid]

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
        """Pick a card, which in strict mode binds unless it is a gift. Returns why it cannot be played, if so."""
        seat = self.person_to_move()
        card = CARDS[read_card(spelling)]
        if self.laid not in (None, card):
            raise InputError(f"the {self.laid} is laid, and must be played")
        if not self.laid and card not in hand_of(self.games, seat):
            raise InputError(f"you hold no {card}")
        if self.giving:
            return None
        if not any(part.kind == "play" and self.card_of(part) == card for part in self.allowed()):
            return why_not(self.games, card, self.names)
        if self.strict and not self.laid:
            self._sit(replace(self.sitting, laid=(len(self.record.turns), card)))
        return None

    def play(self, action: object) -> Part:
        self.person_to_move()
        number = typed.whole(action, "action", 0, self.games.layout.actions - 1)
        part = next((part for part in self.offered() if part.action == number), None)
        if part is None:
            raise InputError("lay a card first" if self.strict and not self.laid else "that move is not legal now")
        with self._saving():
            self.record.step(number)
        return part

    def prepare_hints(self) -> Callable[[], list[Advice]]:
        """What works out the mover's best turns. It has a copy of the game, so play may go on while it runs."""
        history = self.record.events(self.person_to_move())
        return partial(self.coach.hints, self.games.take(0), [part.action for part in self.allowed()], history)

    def _last_own_turn(self) -> int | None:
        return next((entry.number for entry in reversed(self.log) if entry.seat in self.people), None)

    def why_no_take_back(self) -> str | None:
        if self.record.over:
            return "the game is over"
        if self.record.parts:
            return None
        if len(self.people) > 1:
            return "among several people, only the parts of an unfinished seven can be"
        if self.strict:
            return "in strict mode, only the parts of an unfinished seven can be"
        return None if self._last_own_turn() else "you have not played a turn yet"

    def take_back(self) -> None:
        """Undo the last part of a seven. Or else, for one who plays alone, their last turn and all that followed."""
        if why := self.why_no_take_back():
            raise InputError(f"there is nothing to take back: {why}")
        record = self.record
        with self._saving():
            if record.parts:
                self.record = _cut(record, len(record.turns), record.parts[:-1], record.drew)
            else:
                self.record = record.take_back(self._last_own_turn() or 0)

    def advance(self) -> list[Part]:
        """Let the agent that is to move play its whole turn."""
        if not self.agent_to_move:
            raise InputError("no agent is to move")
        record = self.record
        seat = int(self.games.to_move[0])
        credit = self.agents.credit(record, self.sitting, seat)
        with self._saving():
            while not record.step(self.agents.seating.act_in(record)):
                pass
            record.agents[seat] = credit
        return list(record.turns[-1].parts)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        record = self.record
        before = len(record.turns), list(record.parts), record.drew
        try:
            yield
            if self.flags not in (None, self.sitting.flags):
                self._sit(replace(self.sitting, flags=self.flags))
            self.record.save(self.saves.path(self.name))
        except Exception:
            self.record = _cut(record, *before)
            raise
        if len(self.record.turns) < len(self.log):
            self.narrator = Narrator(self.record, self.names)
        for turn in self.record.turns[len(self.log) :]:
            self.narrator.tell(turn)
        self.agents.follow(self.record)


def _cut(record: Record, turns: int, parts: Sequence[Part], drew: bool | None) -> Record:
    """A copy that ends after `turns` turns, and this much of the next."""
    shorter = record.until(turns)
    shorter.play([part.action for part in parts], drew)
    return shorter
