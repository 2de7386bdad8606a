"""A program that answers each line with one line, and that cannot hang us, fill our memory or outlive us."""

import os
import queue
import signal
import subprocess
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import psutil

MAX_ANSWER = 1_000_000  # bytes in a line
_TAIL_BYTES = 2_000  # of standard error
_LEAVING_SECONDS = 1.0  # to exit by itself, once its input has ended
# Leads the program's process group, and kills it when its own input ends. That happens however this process dies.
_KEEPER = ("/bin/sh", "-c", "read _; kill -KILL 0")


class ProgramError(Exception):
    """What the program did wrong, in words that follow its name."""


class Program:
    """A running program. Each of its three streams has a thread, since any of them may block."""

    def __init__(self, words: Sequence[str]) -> None:
        self.owner = os.getpid()
        self._streams = streams = _Streams()
        self._keeper = None
        pipe = subprocess.PIPE
        try:
            if os.name == "posix":
                self._keeper = subprocess.Popen(_KEEPER, stdin=pipe, process_group=0)
            group = self._keeper.pid if self._keeper else None
            self._process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, process_group=group)
        except OSError as error:
            if self._keeper:
                self._keeper.communicate()
            raise ProgramError(f"could not be started: {error.strerror}") from None
        self._finalizer = weakref.finalize(self, _stop, self.owner, self._process, self._keeper, streams)
        threading.Thread(target=streams.write, args=(self._process.stdin,), daemon=True).start()
        threading.Thread(target=streams.read, args=(self._process.stdout,), daemon=True).start()
        self._listener = threading.Thread(target=streams.listen, args=(self._process.stderr,), daemon=True)
        self._listener.start()

    @property
    def has_answered(self) -> bool:
        return self._streams.answered > 0

    def ask(self, line: bytes, seconds: float) -> bytes | None:
        """The answer, or None if it does not come in time."""
        streams = self._streams
        streams.asked += 1
        streams.requests.put(line)
        try:
            answer = streams.answers.get(timeout=seconds)
        except queue.Empty:
            if self._process.poll() is None:
                return None
            answer = b""  # a child that it left keeps the pipe open
        if streams.flood:
            raise ProgramError(f"flooded its output with {streams.flood}. Anything else belongs on standard error")
        if not answer:
            raise ProgramError(f"{self._how_it_left()} without an answer")
        return answer

    def _how_it_left(self) -> str:
        try:
            status = self._process.wait(_LEAVING_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"exited with status {status}" if status >= 0 else f"died ({signal.strsignal(-status)})"

    def stop(self) -> None:
        """End its input, and kill whatever is left of it a moment later."""
        self._finalizer()

    def last_words(self) -> str:
        """The end of its standard error, once it has been stopped, without what could upset a terminal."""
        self._listener.join(_LEAVING_SECONDS)
        text = self._streams.tail.decode(errors="replace").strip()
        return "".join(letter for letter in text if letter.isprintable() or letter in "\n\t")


class _Streams:
    """What the threads share. They hold no `Program`, so that one which is dropped is stopped."""

    def __init__(self) -> None:
        self.requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()  # b"" ends the input
        self.answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()  # b"" ends the output
        self.asked = 0
        self.answered = 0
        self.flood = ""
        self.tail = b""

    def write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:  # the reader will tell that it has gone
            while line := self.requests.get():
                stream.write(line)
                stream.flush()

    def read(self, stream: IO[bytes]) -> None:
        with stream:
            while not self.flood and (line := stream.readline(MAX_ANSWER + 1)):
                self.answered += 1
                if len(line) > MAX_ANSWER:
                    self.flood = f"a line of more than {MAX_ANSWER:,} bytes"
                elif self.answered > self.asked:
                    self.flood = f"a line that answers no request: {line[:60].decode(errors='replace').strip()!r}"
                else:
                    self.answers.put(line)
        self.answers.put(b"")

    def listen(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 65_536):
                self.tail = (self.tail + chunk)[-_TAIL_BYTES:]


def _stop(
    owner: int, process: subprocess.Popen[bytes], keeper: subprocess.Popen[bytes] | None, streams: _Streams
) -> None:
    if os.getpid() != owner:  # a forked child leaves its parent's program alone
        return
    children: list[psutil.Process] = []  # those that have left the group are found only while their parent lives
    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    streams.requests.put(b"")
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_LEAVING_SECONDS)
    finally:
        process.kill()
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        if keeper:
            keeper.communicate(b"\n")
        process.wait()
