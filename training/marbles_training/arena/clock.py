"""Who is being asked for a move, and since when, kept where another thread or process can read it.

An agent that hangs or kills its process cannot report that, so the note is written before it is asked.
"""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from marbles_envs import Rules
from marbles_envs.engine.structs import GAME, Array, struct
from marbles_envs.games import Games
from marbles_envs.util import typed

from .failures import AgentFailedError, failure_at

_MOST_SECONDS = 1_000_000
_GAME_BYTES = f"V{GAME.itemsize}"
NOTE = struct(since="f8", moves="i8", agent="U300", game=_GAME_BYTES)  # `moves` is 0 while nobody is asked


def read_limit(move_seconds: object) -> float:
    return math.inf if move_seconds is None else typed.number(move_seconds, "move_seconds", 0.001, _MOST_SECONDS)


class Clock(event.Listener):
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
        game = games.state.view(_GAME_BYTES)[rows[0]]
        self._timed = timed
        self._note["since"] = time.monotonic() if timed else math.inf
        self._note["agent"] = agent
        self._note["game"] = game
        self._note["moves"] = len(rows)
        yield
        if self.limited:
            self.check(games.rules)
        self._note["moves"] = 0

    def asked(self) -> str | None:
        """The agent that owes an answer."""
        note = self._note.copy()[0]
        return str(note["agent"]) if note["moves"] else None

    def check(self, rules: Rules) -> None:
        """Raise AgentFailedError if the agent that owes an answer is out of time."""
        now = time.monotonic()
        note = self._note.copy()[0]
        moves = int(note["moves"])
        if moves and now - note["since"] > moves * self.limit:
            raise self._too_slow(note, rules)

    def _too_slow(self, note: Any, rules: Rules) -> AgentFailedError:
        asked = "a move" if note["moves"] == 1 else f"each of {note['moves']} moves that it was asked for together"
        message = (
            f"agent {note['agent']} took more than {self.limit:g} s for {asked}. Raise --move-seconds to allow that"
        )
        games = Games.of(rules, np.frombuffer(bytearray(note["game"].tobytes()), GAME))
        return failure_at(message, games, 0)

    def excusing_compiling(self) -> AbstractContextManager[Any]:
        """An agent's first move may compile a kernel, which takes seconds and is not its fault."""
        return event.install_listener("numba:compiler_lock", self) if self.limited else nullcontext()

    def on_start(self, event: event.Event) -> None:
        self._note["since"] = math.inf

    def on_end(self, event: event.Event) -> None:
        # The lock is taken again for each function within a kernel, and the last to let go sets the time for good.
        self._note["since"] = time.monotonic() if self._timed and not global_compiler_lock.is_locked() else math.inf
