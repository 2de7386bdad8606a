"""What a run shows on standard error, and the ways in which it is asked to stop."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Console:
    """A signal, or a reader that has left, sets `stop_asked`. The run then finishes its iteration and saves."""

    def __init__(self, progress: bool) -> None:
        self.stop_asked = False
        self._shows_progress = progress
        self._bar: tqdm | None = None
        self._stream = sys.stderr
        self.encoding = getattr(self._stream, "encoding", None)  # tqdm chooses its characters by this

    @contextmanager
    def listening(self, alone: bool) -> Iterator[None]:
        """A second Ctrl-C stops at once, unless other ranks would be left waiting."""

        def ask_to_stop(number: int, frame: object) -> None:
            if self.stop_asked and number == signal.SIGINT and alone:
                raise KeyboardInterrupt
            self.stop_asked = True

        with ExitStack() as stack:
            stack.callback(self.end_bar)
            for number in filter(_is_ours_to_handle, _SIGNALS):
                stack.callback(signal.signal, number, signal.signal(number, ask_to_stop))
            yield

    def write(self, text: str) -> None:
        if self._stream:  # a program without a console has none
            try:
                self._stream.write(text)
                self._stream.flush()
            except OSError:
                self.stop_asked = True

    def warn(self, words: str) -> None:
        if self._bar is not None:
            self.write("\n")
        self.write(f"{words}\n")

    def say(self, words: str) -> None:
        if self._shows_progress:
            self.warn(words)

    def show(self, progress: float, words: str) -> None:
        if not self._shows_progress:
            return
        if self._bar is None:
            self._bar = tqdm(
                desc=words,
                total=1,
                initial=progress,
                file=self,
                mininterval=0.2 if self._stream and self._stream.isatty() else 5,
                miniters=0,
                bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining} {desc}",
            )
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
