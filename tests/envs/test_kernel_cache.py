"""The kernel cache is only a cache, shown on one-line kernels so that the engine is not compiled again."""

import errno
import importlib
import io
import os
import py_compile
import shutil
import subprocess
import sys

import platformdirs
import pytest

from marbles_envs.compiler import cache
from marbles_envs.compiler.progress import PROGRESS

SOURCES = {
    "tiny_values.py": "FACTOR = 2\n",
    "tiny_helpers.py": """
import tiny_values
from marbles_envs.compiler import inner
@inner
def scale(x):
    return tiny_values.FACTOR * x
""",
    "tiny.py": """
from marbles_envs.compiler import kernel
from tiny_helpers import scale
@kernel
def double(x):
    return scale(x)
""",
}
PLACES = ("chosen", "users", "beside")


@pytest.fixture
def start(tmp_path, monkeypatch, capsys):
    """Imports and calls the kernel as a new process would. Returns its result, its cache hits, and what was said."""
    (tmp_path / "installed").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "installed" / name).write_text(source)
    monkeypatch.setenv("MARBLES_CACHE", str(tmp_path / "chosen"))
    monkeypatch.setattr(platformdirs, "user_cache_dir", lambda name: str(tmp_path / "users"))
    monkeypatch.setattr(cache, "_beside_the_code", lambda: tmp_path / "beside")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def start(folder="installed"):
        monkeypatch.syspath_prepend(tmp_path / folder)
        for name in SOURCES:
            sys.modules.pop(name.removesuffix(".py"), None)
        PROGRESS.__init__()
        double = importlib.import_module("tiny").double
        return double(21), double.stats.cache_hits.total(), capsys.readouterr().err

    return start


def block(folder, places):
    for place in places:
        (folder / place).touch()  # a file in the way stops even root, whom permissions do not


@pytest.mark.parametrize(("blocked", "used"), [((), "chosen"), (PLACES[:1], "users"), (PLACES[:2], "beside")])
def test_a_kernel_is_compiled_once_and_kept_in_the_first_writable_place(blocked, used, start, tmp_path):
    block(tmp_path, blocked)
    result, hits, said = start()
    assert (result, hits) == (42, 0)
    assert "This happens once" in said
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("double-*")] == [used]
    assert start() == (42, 1, "")


def test_with_no_writable_place_a_kernel_still_runs_and_the_notice_gives_the_way_out(start, tmp_path):
    block(tmp_path, PLACES)
    for _ in range(2):
        result, hits, said = start()
        assert (result, hits) == (42, 0)
        assert "Set MARBLES_CACHE" in said


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-100], lambda data: data[:2000] + bytes([data[2000] ^ 1]) + data[2001:]],
    ids=["empty", "truncated", "one bit"],
)
def test_a_damaged_kernel_is_compiled_again_and_replaced(damage, start, tmp_path):
    start()
    (path,) = tmp_path.rglob("double-*")
    path.write_bytes(damage(path.read_bytes()))
    assert start()[:2] == (42, 0)
    assert start()[:2] == (42, 1)


def test_a_folder_in_a_kernels_place_or_a_full_disk_stops_nothing(start, tmp_path, monkeypatch):
    start()
    (path,) = tmp_path.rglob("double-*")
    path.unlink()
    path.mkdir()
    assert start()[:2] == (42, 0)
    path.rmdir()

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    result, _, said = start()
    assert result == 42
    assert "No space left" in said
    assert not list(path.parent.iterdir())


def test_equal_sources_share_one_cache_wherever_they_lie_and_without_their_files(start, tmp_path):
    start()
    shutil.copytree(tmp_path / "installed", tmp_path / "second")
    assert start("second") == (42, 1, "")
    for source in (tmp_path / "second").glob("*.py"):
        py_compile.compile(source, tmp_path / "frozen" / f"{source.stem}.pyc")
    shutil.rmtree(tmp_path / "second")
    assert start("frozen") == (42, 1, "")


@pytest.mark.parametrize(("name", "old", "new"), [("tiny_values.py", "2", "3"), ("tiny_helpers.py", "* x", "* x + x")])
def test_a_change_to_anything_that_a_kernel_reaches_compiles_it_again(name, old, new, start, tmp_path):
    start()
    (tmp_path / "installed" / name).write_text(SOURCES[name].replace(old, new))
    assert start()[:2] == (63, 0)


def test_a_terminal_sees_the_count_go_up_and_then_a_clean_line(start, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    start()
    lines = [line.strip() for line in terminal.getvalue().split("\r")[1:]]
    assert lines == ["double: 1 of 2 functions", "double: 2 of 2 functions", "", ""]


def run(tmp_path, code, **switches):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, cwd=tmp_path / "installed", env=os.environ | switches, capture_output=True, text=True
    )


@pytest.mark.usefixtures("start")
def test_a_users_own_numba_code_and_settings_are_left_alone(tmp_path):
    code = """
import numba
settings = {name: value for name, value in vars(numba.config).items() if name.isupper()}
import tiny
from numba.experimental import jitclass
@jitclass([("visits", numba.int64)])
class Node:
    def __init__(self):
        self.visits = 5
print(Node().visits, tiny.double(2), numba.njit(lambda n: min(n, len([0] * n)))(3))
print(all(getattr(numba.config, name) == value for name, value in settings.items()))
"""
    assert run(tmp_path, code).stdout.split() == ["5", "4", "3", "True"]


@pytest.mark.usefixtures("start")
def test_with_numbas_compiler_switched_off_the_last_line_names_the_switch_until_the_kernel_is_kept(tmp_path):
    (tmp_path / "installed" / "tiny_helpers.py").write_text(
        SOURCES["tiny_helpers.py"].replace("* x", "* abs(max(x, 3))")
    )
    code = "import tiny; print(tiny.double(2))"
    assert "NUMBA_DISABLE_JIT is set" in run(tmp_path, code, NUMBA_DISABLE_JIT="1").stderr.splitlines()[-1]
    assert run(tmp_path, code).stdout == run(tmp_path, code, NUMBA_DISABLE_JIT="1").stdout == "6\n"


@pytest.mark.usefixtures("start")
def test_numbas_switch_checks_bounds_even_if_the_kernel_is_kept_and_a_negative_index_is_out_of_them(tmp_path):
    (tmp_path / "installed" / "tiny_helpers.py").write_text(
        "from marbles_envs.compiler import inner\n@inner\ndef scale(x):\n    return x[x[0]]"
    )
    code = "import numpy, tiny; print(tiny.double(numpy.array([7, -1, 5])[1:]))"
    assert run(tmp_path, code).stdout == "7\n"
    assert "IndexError" in run(tmp_path, code, NUMBA_BOUNDSCHECK="1").stderr
