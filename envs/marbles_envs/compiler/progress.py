"""While kernels compile, a terminal gets one line that counts up, and a log a line now and then."""

import sys
import time
from contextlib import suppress

_LOG_SECONDS = 3
_WIDTH = 72
_WAY_OUT = "Set MARBLES_CACHE to a writable folder to compile only once."


class Progress:
    """numba compiles under one lock, so one of these serves a process."""

    def __init__(self) -> None:
        self._greeted = self._warned = self._drawn = False
        self._kernel = ""
        self._done = self._total = 0
        self._logged_at = 0.0

    def begin(self, kernel: str, functions: int, kept: bool) -> None:
        if not self._greeted:
            _say(f"Compiling the game's kernels for this machine. {'This happens once.' if kept else _WAY_OUT}\n")
            self._greeted = True
            self._logged_at = time.monotonic()
        self._kernel = kernel
        self._done = 0
        self._total = functions

    def advance(self) -> None:
        """One more function is being compiled."""
        self._done = min(self._done + 1, self._total)
        words = f"  {self._kernel.replace('_', ' ').strip()}: {self._done} of {self._total} functions"
        if sys.stderr and sys.stderr.isatty():
            _say(f"\r{words:{_WIDTH}}")
            self._drawn = True
        elif time.monotonic() - self._logged_at >= _LOG_SECONDS:
            _say(f"{words}\n")
            self._logged_at = time.monotonic()

    def end(self) -> None:
        if self._drawn:
            _say(f"\r{'':{_WIDTH}}\r")
            self._drawn = False

    def not_kept(self, error: OSError) -> None:
        if not self._warned:
            self.end()
            _say(f"{error.filename} cannot be written: {error.strerror}. {_WAY_OUT}\n")
            self._warned = True


def _say(text: str) -> None:
    if sys.stderr:  # a program without a console has none
        with suppress(OSError):  # nobody is listening, which is no reason to stop
            sys.stderr.write(text)
            sys.stderr.flush()


PROGRESS = Progress()
