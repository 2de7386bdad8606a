"""Progress bars are guests in the user's process."""

import io
import subprocess
import sys

import pytest

from marbles_envs.util.progress import progress_bar, say


def test_a_bar_fixes_no_start_method_and_starts_no_thread():
    program = """
import multiprocessing, threading
from marbles_envs.util.progress import progress_bar, say
with progress_bar(3, unit=" games", mininterval=0) as bar:
    bar.update(2)
    say("half way")
print(multiprocessing.get_start_method(allow_none=True), threading.active_count())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout == "None 1\n"
    assert "2/3" in done.stderr.partition("half way\n")[2]


class BrokenPipe(io.StringIO):
    def write(self, text):
        raise BrokenPipeError


def closed():
    stream = io.StringIO()
    stream.close()
    return stream


@pytest.mark.parametrize("stream", [None, closed(), BrokenPipe()], ids=["missing", "closed", "broken"])
def test_a_bar_counts_on_without_stderr(stream, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        with progress_bar(3, mininterval=0) as bar:
            bar.update(2)
            say("half way")
    assert bar.n == 2
    assert capsys.readouterr().out == ""
