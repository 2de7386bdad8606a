"""What a run shows on standard error, and the ways in which it is asked to stop."""

import os
import select
import signal
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from tqdm import tqdm

from marbles_envs.util.progress import progress_bar, say

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_STDOUT_AND_STDERR = (1, 2)


class Console:
    """A run that is asked to stop finishes its iteration and saves."""

    def __init__(self, progress: bool, told_to_stop: Callable[[], bool] = bool) -> None:
        self.shows_progress = progress
        self._told_to_stop = told_to_stop
        self._signalled = False
        self._bar: tqdm | None = None

    @property
    def stop_asked(self) -> bool:
        """By a signal, by its study, or by the reader of a run that shows progress having left."""
        return self._signalled or self._told_to_stop() or (self.shows_progress and _reader_has_left())

    @contextmanager
    def listening(self, alone: bool) -> Iterator[None]:
        """A second Ctrl-C stops at once, unless other ranks would be left waiting."""

        def ask_to_stop(number: int, frame: object) -> None:
            if self._signalled and number == signal.SIGINT and alone:
                raise KeyboardInterrupt
            self._signalled = True
            if number == signal.SIGINT and alone and self.shows_progress:
                with suppress(OSError):  # not through `sys.stderr`, which the signal may have found busy
                    os.write(2, b"\nStopping as soon as the run is saved. Ctrl-C again stops at once.\n")

        with ExitStack() as stack:
            stack.callback(self.end_bar)
            for number in filter(_is_ours_to_handle, _SIGNALS):
                stack.callback(signal.signal, number, signal.signal(number, ask_to_stop))
            yield

    def say(self, words: str) -> None:
        if self.shows_progress:
            say(words)

    def show(self, progress: float, words: str) -> None:
        if not self.shows_progress:
            return
        if self._bar is None:
            layout = "{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining} {desc}"
            self._bar = progress_bar(1, desc=words, initial=progress, bar_format=layout)
        self._bar.set_description_str(words, refresh=False)
        self._bar.update(progress - self._bar.n)

    def end_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def _is_ours_to_handle(number: signal.Signals) -> bool:
    handler = signal.getsignal(number)
    under_nohup = number.name == "SIGHUP" and handler == signal.SIG_IGN
    can_be_put_back = handler is not None  # None is one that was not installed from Python
    return threading.current_thread() is threading.main_thread() and can_be_put_back and not under_nohup


def _reader_has_left() -> bool:
    """Whether our output goes to a closed pipe. Windows cannot be asked, so there a run goes on unheard."""
    if not hasattr(select, "poll"):
        return False
    streams = select.poll()
    for descriptor in _STDOUT_AND_STDERR:
        streams.register(descriptor, select.POLLOUT)
    # A terminal that has closed is left to SIGHUP, which a run that was meant to outlive it does not get.
    closed = [descriptor for descriptor, events in streams.poll(0) if events & (select.POLLERR | select.POLLHUP)]
    return any(not stat.S_ISCHR(os.fstat(descriptor).st_mode) for descriptor in closed)
