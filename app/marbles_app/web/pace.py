"""The thread that moves the agents, slowly enough for people to follow."""

import threading
import time
import traceback
from collections.abc import Callable
from typing import NamedTuple

from marbles_envs import InputError
from marbles_envs.util.progress import say

from ..table.commands import StaleError
from ..table.moment import Moment
from ..table.table import Table


class Pace(NamedTuple):
    """In milliseconds: `step` for each hole that a marble travels, and then `pause` before an agent's turn."""

    step: int
    pause: int


_PATIENCE_SECONDS = 5  # at the end, with an agent that is still thinking
PACES = {"slow": Pace(260, 1400), "normal": Pace(120, 700), "fast": Pace(45, 220), "instant": Pace(0, 0)}


def _seconds_before_agent(moment: Moment, pace: Pace) -> float:
    if not moment.agent_to_move or moment.giving:
        return 0
    holes = sum(int(part.move["steps"]) or 1 for turn in moment.record.turns[-1:] for part in turn.parts)
    return (pace.pause + holes * pace.step) / 1000


class Pacer:
    """`current` gives the table and the pace, and `changed` is called after each turn. `wake` it after any change.

    When an agent fails, it stops until `retry`, or until the game changes.
    """

    def __init__(self, current: Callable[[], tuple[Table | None, Pace]], changed: Callable[[], object]) -> None:
        self._current = current
        self._changed = changed
        self._failure: tuple[Moment, str] | None = None
        self._woken = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="agents", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def retry(self) -> None:
        self._failure = None

    def stop(self) -> None:
        self._stopped = True
        self.wake()
        self._thread.join(_PATIENCE_SECONDS)

    def trouble(self, moment: Moment) -> str | None:
        """Why the agents have stopped at this moment, if they have."""
        failure = self._failure
        return failure[1] if failure and failure[0].record is moment.record else None

    def _run(self) -> None:
        seen, since = None, 0.0
        while True:
            self._woken.clear()
            if self._stopped:
                return
            table, pace = self._current()
            if table is None or self.trouble(moment := table.moment):
                self._woken.wait()
                continue
            if moment.record is not seen:
                seen, since = moment.record, time.monotonic()
            if (left := since + _seconds_before_agent(moment, pace) - time.monotonic()) > 0:
                self._woken.wait(left)
            elif self._advance(table, moment):
                self._changed()
            else:
                self._woken.wait()

    def _advance(self, table: Table, moment: Moment) -> bool:
        """Whether there is anything new to show. An agent's error may quote its hand, so no screen gets that."""
        try:
            return table.advance()
        except StaleError:  # the table was closed
            return False
        except OSError as error:
            words = f"The game cannot be saved, and so it waits: {error.strerror}."
        except Exception as error:
            say(str(error) if isinstance(error, InputError) else traceback.format_exc())
            who = "An" if moment.mover is None else f"{moment.names[moment.mover]}'s"
            words = f"{who} agent has failed. The host's terminal has the cause."
        self._failure = moment, words
        return True
