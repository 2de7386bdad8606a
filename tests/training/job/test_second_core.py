"""Compiling in a second process."""

import functools
import importlib
import subprocess
import sys

import pytest

from marbles_envs import BatchEnv, load_rules
from marbles_envs.compiler.query import needs_compiling
from marbles_training.job import second_core

RULES = load_rules("tock")
MODULE = """
from marbles_envs.compiler import kernel

@kernel
def doubled(number):
    return 2 * number

def call(number):
    return doubled(number)
"""


@pytest.fixture
def call(tmp_path, monkeypatch):
    """It needs a kernel that no cache has."""
    games = BatchEnv(RULES, 1)  # loads the engine from the usual cache
    games.reset()
    games.step(games.random_actions())
    monkeypatch.setenv("MARBLES_CACHE", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "fresh_kernel.py").write_text(MODULE)
    yield functools.partial(importlib.import_module("fresh_kernel").call, 2)
    del sys.modules["fresh_kernel"]


@pytest.fixture
def children(monkeypatch):
    started = []
    start = subprocess.Popen

    def starting(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", starting)
    return started


def test_a_second_process_fills_the_cache_and_none_starts_once_it_is_full(call, children):
    assert needs_compiling(call)
    for _ in range(2):
        with second_core.compiling_elsewhere([call], RULES, progress=False):
            pass
        assert not needs_compiling(call)
    assert [child.returncode for child in children] == [0]


def test_an_error_here_ends_the_second_process(call, children):
    with pytest.raises(KeyboardInterrupt), second_core.compiling_elsewhere([call], RULES, progress=False):
        raise KeyboardInterrupt
    assert children[0].returncode not in (None, 0)


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [(sys, "frozen", True), (sys, "executable", "no such python"), (second_core, "cache_folder", lambda: None)],
)
def test_where_a_second_process_cannot_help_this_one_compiles(call, children, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value, raising=False)
    with second_core.compiling_elsewhere([call], RULES, progress=False):
        pass
    assert not children
    assert call() == 4
