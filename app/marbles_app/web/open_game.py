"""One game as the page plays it."""

import secrets
import sys
import threading

from starlette.exceptions import HTTPException

from marbles_agents.agent import AgentError
from marbles_envs import InputError
from marbles_envs.position.turns import Part
from marbles_envs.util import typed

from ..table.playback import Playback
from ..table.session import Session
from .replay_api import ReplayApi
from .views import Json, board_view, game_view, move_view, played_view

ACTS = ("look", "draw", "lay", "play", "take-back", "advance", "hint")


class OpenGame:
    """A request must quote `stamp`, which is new after every change, so none can be stale or count twice."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.stamp = secrets.token_hex(8)
        self._lock = threading.Lock()
        self._replay: ReplayApi | None = None

    def close(self) -> None:
        """The stamp changes, so that a request that was already waiting cannot write to the game any more."""
        with self._lock:
            self.stamp = secrets.token_hex(8)
            self.session.close()

    def opening(self) -> Json:
        session = self.session
        with self._lock:
            return self._view() | {"board": board_view(session.rules), "file": str(session.saves.path(session.name))}

    def act(self, name: str, body: Json) -> Json:
        act = typed.word(name, "request", ACTS)
        given = typed.keyed(body, "key", ("stamp", "card", "action"))
        if act == "hint":
            return self._hint(given)
        with self._lock:
            self._check_stamp(given)
            mover = self.session.mover
            before = self._progress()
            extra = self._do(act, given)
            if self._progress() != before:
                self.stamp = secrets.token_hex(8)
            return self._view(looking=mover) | extra

    def _view(self, looking: int | None = None) -> Json:
        return game_view(self.session, looking) | {"stamp": self.stamp}

    def _check_stamp(self, given: Json) -> None:
        if given.get("stamp") != self.stamp:
            raise HTTPException(409, "the game has moved on since this was asked, so nothing was changed")

    def _progress(self) -> tuple[object, ...]:
        record = self.session.record
        return len(record.turns), len(record.parts), record.drew, self.session.laid

    def _do(self, act: str, given: Json) -> Json:
        session = self.session
        match act:
            case "play":
                return {"played": played_view(session.games, [session.play(given.get("action"))], session.names)}
            case "advance":
                return {"played": played_view(session.games, self._advance(), session.names)}
            case "lay":
                return {"why": session.lay(given.get("card"))}
            case "look":
                session.person_to_move()
            case "draw":
                session.draw()
            case "take-back":
                session.take_back()
        return {}

    def _advance(self) -> list[Part]:
        try:
            return self.session.advance()
        except AgentError as error:  # its later lines quote the agent's hand, so they are not for the page
            print(error, file=sys.stderr)
            raise InputError(str(error).partition("\n")[0]) from None

    def _hint(self, given: Json) -> Json:
        """The thinking is done outside the lock, so that nobody waits for it."""
        session = self.session
        with self._lock:
            self._check_stamp(given)
            think = session.prepare_hints()
            view = self._view(looking=session.mover)
        hints = [
            {
                "chance": hint.win_chance,
                "text": hint.turn.words(session.names),
                "moves": [move_view(session.games, part, session.names) for part in hint.turn.parts],
            }
            for hint in think()
        ]
        return view | {"hints": hints, "adviser": session.coach.adviser.name, "notices": session.notices}

    @property
    def replay(self) -> ReplayApi:
        session = self.session
        with self._lock:
            if not session.record.over:
                raise HTTPException(403, "a replay shows every hand, so it must wait until the game is over")
            if self._replay is None:
                playback = Playback(session.record, session.names, session.people)
                seat = session.people[0] if session.people else 0
                self._replay = ReplayApi(playback, session.coach, playback.turns, seat)
            return self._replay
