"""Who is being asked for a move, and since when, kept where another thread or process can read it.

An agent that hangs or kills its process cannot report that, so the note is written before it is asked.
"""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from marbles_envs import Rules
from marbles_envs.compiler.query import watching_compiler
from marbles_envs.engine.structs import GAME, Array, struct
from marbles_envs.games import Games
from marbles_envs.util import typed

from .failures import AgentFailedError, failure_at

_MOST_SECONDS = 1_000_000
_GRACE_SECONDS = 0.25  # for whoever watches the clock to excuse a pause
_GAME_BYTES = f"V{GAME.itemsize}"
NOTE = struct(since="f8", until="f8", moves="i8", agent="U300", game=_GAME_BYTES)  # `moves` is 0 while nobody is asked


def read_limit(move_seconds: object) -> float:
    return math.inf if move_seconds is None else typed.number(move_seconds, "move_seconds", 0.001, _MOST_SECONDS)


class Clock:
    """Times the agents of one batch. `note` is an array of one NOTE, and `limit` the seconds for a move."""

    def __init__(self, limit: float = math.inf, note: Array | None = None) -> None:
        self.limit = limit
        self._timed = True  # false while the agent that is asked keeps the time itself
        self._note = np.zeros(1, NOTE) if note is None else note

    @property
    def limited(self) -> bool:
        return self.limit < math.inf

    @contextmanager
    def asking(self, agent: str, games: Games, rows: Array, timed: bool = True) -> Iterator[None]:
        """If the block raises, the note stays, to tell who was interrupted."""
        self._timed = timed
        self._note["agent"] = agent
        self._note["game"] = games.state.view(_GAME_BYTES)[rows[0]]
        self._note["until"] = math.inf
        self._restart()
        self._note["moves"] = len(rows)
        yield
        self._note["until"] = time.monotonic()
        if self.limited and self._failure(games.rules):
            time.sleep(_GRACE_SECONDS)
            self.check(games.rules)
        self._note["moves"] = 0

    def _restart(self, compiling: bool = False) -> None:
        self._note["since"] = time.monotonic() if self._timed and not compiling else math.inf

    def excusing_compiling(self) -> AbstractContextManager[Any]:
        """An agent's first move may compile a kernel, which takes seconds and is not its fault."""
        return watching_compiler(self._restart) if self.limited else nullcontext()

    def excuse(self, seconds: float) -> None:
        """The whole match stood still for so long."""
        self._note["since"] += seconds

    def asked(self) -> str | None:
        """The agent that owes an answer."""
        note = self._note.copy()[0]
        return str(note["agent"]) if note["moves"] else None

    def check(self, rules: Rules) -> None:
        """Raise AgentFailedError if the agent that owes an answer is out of time."""
        if failure := self._failure(rules):
            raise failure

    def _failure(self, rules: Rules) -> AgentFailedError | None:
        now = time.monotonic()
        note = self._note.copy()[0]
        moves = int(note["moves"])
        if not moves or min(now, note["until"]) - note["since"] <= moves * self.limit:
            return None
        asked = "a move" if moves == 1 else f"each of {moves} moves that it was asked for together"
        problem = f"agent {note['agent']} took more than {self.limit:g} s for {asked}"
        games = Games.of(rules, np.frombuffer(bytearray(note["game"].tobytes()), GAME))
        return failure_at(f"{problem}. Raise --move-seconds to allow that", games, 0)
