"""Progress on stderr that changes nothing in the user's process, and goes on when nobody is listening."""

import sys
from contextlib import suppress
from typing import Any

from tqdm.std import TqdmDefaultWriteLock, tqdm

_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 10
_NO_STREAM = (AttributeError, OSError, ValueError)  # stderr is None, its reader has left, or it is closed


class _Stderr:
    """Whatever `sys.stderr` is at the moment."""

    def write(self, text: str) -> None:
        with suppress(*_NO_STREAM):
            sys.stderr.write(text)

    def flush(self) -> None:
        with suppress(*_NO_STREAM):
            sys.stderr.flush()

    def isatty(self) -> bool:
        with suppress(*_NO_STREAM):
            return sys.stderr.isatty()
        return False

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


_STDERR = _Stderr()


class _Bar(tqdm):
    monitor_interval = 0  # or tqdm would leave a thread running
    _lock = TqdmDefaultWriteLock.th_lock  # its usual lock is multiprocessing's, and making one fixes the start method


def progress_bar(total: float | None, shown: bool = True, **options: Any) -> tqdm:
    """A tqdm bar with tqdm's `options`. A terminal sees it move, and a log gets a line now and then."""
    terminal = _STDERR.isatty()
    usual = {"mininterval": _TERMINAL_SECONDS if terminal else _LOG_SECONDS, "miniters": 0, "dynamic_ncols": terminal}
    return _Bar(total=total, disable=not shown, file=_STDERR, **usual | options)


def say(line: str) -> None:
    """Write a line on stderr, above any bar."""
    _Bar.write(line, file=_STDERR)
    _STDERR.flush()
