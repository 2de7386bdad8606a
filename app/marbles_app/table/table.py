"""One game at the table, whatever shows it. Every change is on disk before it is seen, or it did not happen."""

import secrets
import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from marbles_agents import Agent
from marbles_envs import CARDS, InputError, Rules
from marbles_envs.position.turns import legal_parts
from marbles_envs.record import Record
from marbles_envs.rules.cards import read_card
from marbles_envs.util import typed

from .coach import Coach, Hints
from .commands import Command, Draw, ForbiddenError, Lay, Play, StaleError, TakeBack
from .moment import Moment, View, copy_of
from .narration import Narrator
from .reasons import why_not
from .roster import AgentRoster, identity, label
from .saves import Saves, Sitting
from .seated_agents import SeatedAgents, credit, rename
from .seating import Seat

DRAW_FIRST = "Draw first. If you play without drawing, you go on with one card fewer for good."


def _stamp() -> str:
    return secrets.token_hex(8)


class Table:
    """People act through `apply` and agents through `advance`, from any threads. `close` it at the end.

    Each change makes a new `moment`. Nobody waits while an agent or the adviser thinks.
    """

    def __init__(
        self, saves: Saves, roster: AgentRoster, name: str, record: Record, sitting: Sitting, flags: str | None
    ) -> None:
        self.saves = saves
        self.roster = roster
        self.name = name
        self.rules = record.rules
        self.coach = Coach(self._load_adviser)
        self._flags = flags
        self._agents = SeatedAgents(roster, record, sitting)
        self._adviser_notices: list[str] = []
        self._narrator = narrator = Narrator(record, [seat.name for seat in sitting.seats])
        self._changing = threading.Lock()
        self._closed = False
        stamps = [_stamp() for _ in sitting.seats]
        self.moment = Moment(record, sitting, narrator.opening, list(narrator.log), stamps, _stamp())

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
    ) -> "Table":
        roster.check(seats)
        identities = {seat.player: identity(seat.player) for seat in seats if not seat.is_person}
        alone = sum(seat.is_person for seat in seats) == 1
        sitting = Sitting(list(seats), strict, identities=identities, flags=flags, take_back=alone)
        by_hand = sitting.people if strict and not rules.deals else []
        record = Record(rules, typed.seed(seed), [seat.name for seat in seats], position, by_hand)
        table = cls(saves, roster, saves.fresh_name(rules), record, sitting, flags)
        for seat, name in table._agents.names().items():
            record.agents[seat] = name
        saves.write_sitting(table.name, sitting)
        saves.write_record(table.name, record)
        return table

    @classmethod
    def resume(cls, saves: Saves, roster: AgentRoster, name: str, flags: str | None = None) -> "Table":
        return cls(saves, roster, name, *saves.read(name), flags)

    def close(self) -> None:
        """Take no more changes, and stop the processes of agents that are programs."""
        with self._changing:
            self._closed = True
        self._agents.close()
        self.coach.close()

    def _load_adviser(self) -> Agent:
        adviser, self._adviser_notices = self.roster.load_adviser(self.rules)
        return adviser

    @property
    def notices(self) -> list[str]:
        """What the people at the table should be told about its agents."""
        return list(dict.fromkeys(self._agents.notices() + self._adviser_notices))

    @property
    def players(self) -> list[str]:
        """Each seat's agent as people call it, and "" for a person."""
        moment = self.moment
        agents = dict(enumerate(moment.record.agents)) | self._agents.names()
        return ["" if seat in moment.sitting.people else label(agent) for seat, agent in agents.items()]

    def view(self, seat: int) -> View:
        return View(self.moment, seat)

    def _view_for(self, seat: int, stamp: object, acting: bool) -> View:
        view = self.view(seat)
        moment = view.moment
        if stamp != view.stamp:
            raise StaleError
        if seat not in moment.sitting.people:
            raise InputError(f"an agent plays in {moment.names[seat]}'s seat")
        if moment.mover is None:
            raise InputError("the game is over")
        if acting and not view.acts:
            raise InputError(
                "you have picked a card" if moment.giving else f"it is {moment.names[moment.mover]}'s turn"
            )
        return view

    def apply(self, seat: int, command: Command, stamp: object) -> str | None:
        """Obey the person in a seat, or raise and change nothing. Returns why a card cannot be laid, if so."""
        with self._changing:
            view = self._view_for(seat, stamp, acting=not isinstance(command, TakeBack))
            match command:
                case Draw():
                    self._draw(view)
                case Lay(card):
                    return self._lay(view, CARDS[read_card(card)])
                case Play(action):
                    self._play(view, typed.whole(action, "action", 0, view.moment.games.layout.actions - 1))
                case TakeBack():
                    self._take_back(view)
            return None

    def _draw(self, view: View) -> None:
        if not view.undrawn and view.moment.record.drew is not False:
            raise InputError("you already have your card for this turn")
        if view.laid:
            raise InputError(f"it is too late to draw: the {view.laid} is laid")
        record = copy_of(view.moment.record)
        record.draw()
        self._commit([view.seat], record=record)

    def _lay(self, view: View, card: str) -> str | None:
        moment = view.moment
        if view.laid not in (None, card):
            raise InputError(f"the {view.laid} is laid, and must be played")
        if not view.laid and card not in view.hands[view.seat]:
            raise InputError(f"you hold no {card}")
        if moment.giving:
            return None
        if not any(part.kind == "play" and view.card_of(part) == card for part in view.allowed):
            return why_not(moment.games, card, moment.names)
        if moment.sitting.strict and not view.laid:
            self._commit([view.seat], sitting=replace(moment.sitting, laid=(len(moment.log), card)))
        return None

    def _play(self, view: View, action: int) -> None:
        moment, seat = view.moment, view.seat
        part = next((part for part in view.offered if part.action == action), None)
        if part is None:
            unlaid = moment.sitting.strict and not (view.laid or moment.giving)
            raise InputError("lay a card first" if unlaid else "that move is not legal now")
        if seat != moment.mover:
            return self._commit([seat], sitting=_with_picks(moment, moment.picks | {seat: str(part.card)}))
        record = copy_of(moment.record)
        credit(record, moment.sitting, seat, moment.names[seat])
        record.step(action)
        self._commit([seat], record=record)

    def _take_back(self, view: View) -> None:
        moment, seat, record = view.moment, view.seat, view.moment.record
        if why := moment.why_no_take_back(seat):
            raise InputError(f"nothing can be taken back: {why}")
        if record.parts and seat == moment.mover:
            self._commit([seat], record=copy_of(record, record.parts[:-1]))
        elif seat in moment.picks:
            others = {giver: card for giver, card in moment.picks.items() if giver != seat}
            self._commit([seat], sitting=_with_picks(moment, others))
        else:
            earlier = record.take_back(moment.last_turn(seat))
            self._commit(range(self.rules.players), earlier, _with_picks(moment, {}))

    def hints(self, seat: int, stamp: object) -> Hints:
        """The seat's best turns."""
        view = self._view_for(seat, stamp, acting=True)
        if not view.moment.sitting.hints:
            raise ForbiddenError("the host has switched hints off")
        if self.rules.open_hands and seat != view.moment.mover:
            raise InputError("partners see what each other picks, so a hint must wait until those before you have")
        if view.undrawn and not view.laid:
            return Hints([], DRAW_FIRST, draw=True)
        record = view.at_turn
        return self.coach.hints(record.games, record.events(seat), None if view.moment.in_seven else view.laid)

    def advance(self) -> bool:
        """Tell the agents what has been played, and let one that is to move play its turn. Returns whether one was.

        Only one thread at a time may call it. A turn is dropped if the game has changed while the agent thought.
        """
        moment = self.moment
        try:
            self._agents.follow(moment.record)
            if moment.mover is None or not moment.agent_to_move:
                return False
            record = copy_of(moment.record)
            self._agents.play_turn(record, moment.sitting)
        finally:
            if self._closed:  # meanwhile, and a program may have been started again since
                self._agents.close()
        with self._changing:
            if self.moment.record is moment.record:
                self._commit([moment.mover], record=record)
        return True

    def reseat(self, seats: Sequence[Seat]) -> None:
        """Give seats to other players, or other names. Only one thread at a time may call it."""
        old = self.moment.sitting.seats
        if list(seats) == old:
            return
        changed = [number for number, seat in enumerate(seats) if seat.player != old[number].player]
        if changed and self.moment.record.over:
            raise InputError("the game is over")
        self.roster.check([seats[number] for number in changed])
        agents = {number: seats[number].player for number in changed if not seats[number].is_person}
        loaded = {number: self._agents.load(number, [agent]) for number, agent in agents.items()}
        with self._changing:
            sitting, record = self.moment.sitting, copy_of(self.moment.record)
            for number, seat in enumerate(seats):
                rename(record, number, old[number].name, seat.name)
            identities = sitting.identities | {agent: identity(agent) for agent in agents.values()}
            self._commit(changed, record, replace(sitting, seats=list(seats), identities=identities))
        for number in changed:
            self._agents.seat(number, loaded.get(number))

    def note_flags(self) -> None:
        """From now on the same command comes back to this game, as it does after any change."""
        with self._changing:
            self._commit([])

    def allow(self, hints: bool, take_back: bool) -> None:
        with self._changing:
            self._commit([], sitting=replace(self.moment.sitting, hints=hints, take_back=take_back))

    def _commit(self, acted: Collection[int], record: Record | None = None, sitting: Sitting | None = None) -> None:
        if self._closed:
            raise StaleError
        old = self.moment
        sitting = replace(sitting or old.sitting, flags=self._flags or old.sitting.flags)
        if sitting != old.sitting:
            self.saves.write_sitting(self.name, sitting)
        if record:
            _give_picks(record, sitting)
            try:
                self.saves.write_record(self.name, record)
            except OSError:
                if sitting != old.sitting:
                    self.saves.write_sitting(self.name, old.sitting)
                raise
        record, names = record or old.record, [seat.name for seat in sitting.seats]
        retold = len(record.turns) < len(old.log) or names != old.names
        if retold:
            self._narrator = Narrator(record, names)
        narrator = self._narrator
        for turn in record.turns[len(narrator.log) :]:
            narrator.tell(turn)
        new = Moment(record, sitting, narrator.opening, list(narrator.log), [], _stamp() if retold else old.telling)
        still_picking = old.waiting_for if old.giving and new.giving else []
        called = {*new.waiting_for} - {*still_picking} if len(new.log) != len(old.log) else set()
        stamps = [_stamp() if seat in acted or seat in called else stamp for seat, stamp in enumerate(old.stamps)]
        self.moment = replace(new, stamps=stamps)


def _with_picks(moment: Moment, picks: dict[int, str]) -> Sitting:
    return replace(moment.sitting, picks={moment.gift_turns[seat]: card for seat, card in picks.items()})


def _give_picks(record: Record, sitting: Sitting) -> None:
    """Play the gifts that were picked early, as far as the engine now asks for them."""
    while card := sitting.picks.get(len(record.turns)):
        gifts = [part for part in legal_parts(record.games) if (part.kind, part.card) == ("give", card)]
        if not gifts:
            return
        record.step(gifts[0].action)
