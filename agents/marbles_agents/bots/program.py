"""A program that answers each line with one line, and that cannot hang us, fill our memory or outlive us."""

import ctypes
import errno
import math
import os
import queue
import shutil
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

import psutil

MAX_ANSWER = 1_000_000  # bytes in a line
_TAIL_BYTES = 2_000  # of standard error
_LEAVING_SECONDS = 1.0  # to exit by itself, once its input has ended
_GLANCE_SECONDS = 0.05  # between two looks at whether it still lives
# Leads the program's process group, and kills it when its own input ends. That happens however this process dies.
_KEEPER = ("/bin/sh", "-c", "read _; kill -KILL 0")


class ProgramError(Exception):
    """What the program did wrong, in words that follow its name."""


def find_program(word: str) -> str:
    """The file that a command's first word runs."""
    if path := shutil.which(word):
        return os.path.abspath(path)
    way_out = 'Name one on the PATH, or an executable file by its path, as in "cmd:./bot"'
    if shutil.which(os.path.join(os.curdir, word)):
        way_out = f'For the one in this folder, write "cmd:./{word}"'
    elif os.path.isfile(word):
        way_out = f'That file is not executable. Put what runs it in front, as in "cmd:python {word}", or chmod +x it'
    raise ProgramError(f"there is no program {word[:200]!r}. {way_out}")


def _why_it_does_not_start(path: str, error: OSError) -> str:
    way_out = 'Put what runs it in front, as in "cmd:python bot.py"'
    if error.errno == errno.ENOEXEC:
        return f"it is no program for this machine, nor a script that begins with #!. {way_out}"
    if error.errno == errno.ENOENT and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            line = file.readline(200).decode(errors="replace").removesuffix("\n")
        if line.startswith("#!"):
            cause = "ends as on Windows. Save it with LF line ends" if "\r" in line else "names no program here"
            return f"its first line, {line!r}, {cause}. {way_out}"
    return f"{error.strerror}. Check that the command runs in a terminal, from this folder"


def _start(words: Sequence[str]) -> tuple[subprocess.Popen[bytes], Callable[[], object]]:
    """The process, and how to kill it with all that it starts. That also happens if this process is killed."""
    pipe = subprocess.PIPE
    if sys.platform == "win32":
        process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe)
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = struct.pack("16xI124x", 0x2000)  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, len(limits))
        handle = ctypes.c_void_p(kernel.OpenProcess(0x0101, False, process.pid))  # SET_QUOTA and TERMINATE
        kernel.AssignProcessToJobObject(job, handle)
        kernel.CloseHandle(handle)
        return process, lambda: kernel.CloseHandle(job)
    keeper = subprocess.Popen(_KEEPER, stdin=pipe, process_group=0)
    try:
        process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, process_group=keeper.pid)
    except OSError:
        keeper.communicate()
        raise
    return process, lambda: keeper.communicate(b"\n")


class Program:
    """A running program, until `stop`. Each of its three streams has a thread, since any of them may block."""

    def __init__(self, words: Sequence[str]) -> None:
        self.owner = os.getpid()
        self.answered = 0
        self._asked = 0
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()  # b"" ends the input
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()  # b"" ends the output
        self._flood = ""
        self._tail = b""
        try:
            self._process, self._kill_all = _start(words)
        except OSError as error:
            raise ProgramError(f"could not be started: {_why_it_does_not_start(words[0], error)}") from None
        threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        self._listener = threading.Thread(target=self._listen, args=(self._process.stderr,), daemon=True)
        self._listener.start()

    def ask(self, line: bytes, seconds: float) -> bytes | None:
        """The answer, or None if it does not come in time."""
        self._asked += 1
        self._requests.put(line)
        if (answer := self._wait(seconds)) is None:
            return None
        if self._flood:
            raise ProgramError(f"flooded its output with {self._flood}. Anything else belongs on standard error")
        if not answer:
            raise ProgramError(f"{self._how_it_left()} without an answer")
        return answer

    def _wait(self, seconds: float) -> bytes | None:
        """Glances are counted and no clock is read, so a time in which this process was suspended does not count."""
        glances = math.ceil(seconds / _GLANCE_SECONDS)
        for _ in range(glances):
            gone = self._process.poll() is not None  # a child that it left may keep the pipe open
            with suppress(queue.Empty):
                return self._answers.get(timeout=_LEAVING_SECONDS if gone else seconds / glances)
            if gone:
                return b""
        return None if self._process.poll() is None else b""

    def _how_it_left(self) -> str:
        try:
            status = self._process.wait(_LEAVING_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"exited with status {status}" if status >= 0 else f"died ({signal.strsignal(-status)})"

    def stop(self) -> None:
        """End its input, and kill whatever is left of it a moment later."""
        if os.getpid() != self.owner:  # a forked child leaves its parent's program alone
            return
        process = self._process
        children: list[psutil.Process] = []  # those that have left the group are found only while their parent lives
        with suppress(psutil.Error):
            children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        self._requests.put(b"")
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LEAVING_SECONDS)
        finally:
            process.kill()
            for child in children:
                with suppress(psutil.Error):
                    child.kill()
            self._kill_all()
            process.wait()

    def last_words(self) -> str:
        """The end of its standard error, once it has been stopped, without what could upset a terminal."""
        self._listener.join(_LEAVING_SECONDS)
        text = self._tail.decode(errors="replace").strip()
        return "".join(letter for letter in text if letter.isprintable() or letter in "\n\t")

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:  # the reader will tell that it has gone
            while line := self._requests.get():
                stream.write(line)
                stream.flush()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while not self._flood and (line := stream.readline(MAX_ANSWER + 1)):
                self.answered += 1
                if len(line) > MAX_ANSWER:
                    self._flood = f"a line of more than {MAX_ANSWER:,} bytes"
                elif self.answered > self._asked:
                    self._flood = f"a line that answers no request: {line[:60].decode(errors='replace').strip()!r}"
                else:
                    self._answers.put(line)
        self._answers.put(b"")

    def _listen(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 65_536):
                self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
