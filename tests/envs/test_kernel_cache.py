"""Where kernels are kept, shown on a one-line kernel so that the engine is not compiled again."""

import importlib.util
import sys

import platformdirs
import pytest
from numba.core import event

from marbles_envs.util import compiling as jit

SOURCE = "from marbles_envs.engine.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
PLACES = ("chosen", "users", "installed/__pycache__")


@pytest.fixture
def start(tmp_path, monkeypatch, capsys):
    """Imports and calls the kernel as a new process would. Returns its cache hits, and what the user was told."""
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed" / "tiny.py").write_text(SOURCE)
    monkeypatch.setenv("MARBLES_CACHE", str(tmp_path / "chosen"))
    monkeypatch.setattr(platformdirs, "user_cache_dir", lambda name: str(tmp_path / "users"))

    def start():
        spec = importlib.util.spec_from_file_location("marbles_tiny", tmp_path / "installed" / "tiny.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        with event.install_listener("numba:compile", jit._Notice()):
            spec.loader.exec_module(module)
            assert module.double(21) == 42
        return module.double.stats.cache_hits.total(), capsys.readouterr().err

    return start


def block(folder, places):
    for place in places:
        (folder / place).touch()  # a file in the way stops even root, whom permissions do not


@pytest.mark.parametrize(
    ("blocked", "used"), [(PLACES[2:], "chosen"), (PLACES[::2], "users"), (PLACES[:2], "installed")]
)
def test_a_kernel_is_compiled_once_and_kept_in_the_first_writable_place(blocked, used, start, tmp_path):
    block(tmp_path, blocked)
    hits, said = start()
    assert hits == 0
    assert "This happens once" in said
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbi")} == {used}
    assert start() == (1, "")


def test_with_no_writable_place_a_kernel_still_runs_and_the_notice_gives_the_way_out(start, tmp_path):
    block(tmp_path, PLACES)
    for _ in range(2):
        hits, said = start()
        assert hits == 0
        assert "Set MARBLES_CACHE" in said
