"""Compiling in a second process."""

import functools
import importlib
import sys

import pytest

from marbles_agents import load
from marbles_envs import BatchEnv, load_rules
from marbles_envs.compiler.query import needs_compiling
from marbles_training.arena.workers import process_pool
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
    games = BatchEnv(RULES, 1)  # loads the engine and expert from the usual cache
    step = games.reset()
    games.step(load("expert").act_batch(step.observation, step.action_mask))
    monkeypatch.setenv("MARBLES_CACHE", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "fresh_kernel.py").write_text(MODULE)
    yield functools.partial(importlib.import_module("fresh_kernel").call, 2)
    del sys.modules["fresh_kernel"]


@pytest.fixture
def pools(monkeypatch):
    started = []
    monkeypatch.setattr(second_core, "process_pool", lambda size: started.append(process_pool(size)) or started[-1])
    return started


def test_a_second_process_fills_the_cache_and_none_starts_once_it_is_full(call, pools, capfd):
    assert needs_compiling(call)
    capfd.readouterr()
    for _ in range(2):
        with second_core.compiling_elsewhere([call], RULES):
            pass
        assert not needs_compiling(call)
    assert (len(pools), capfd.readouterr().err) == (1, "")


def test_an_error_here_ends_the_second_process(call):
    with pytest.raises(KeyboardInterrupt), second_core.compiling_elsewhere([call], RULES):
        raise KeyboardInterrupt
    assert needs_compiling(call)


@pytest.mark.parametrize(("owner", "name", "value"), [(sys, "frozen", True), (second_core, "cache_folder", bool)])
def test_where_a_second_process_cannot_help_this_one_compiles(call, pools, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value, raising=False)
    with second_core.compiling_elsewhere([call], RULES):
        pass
    assert not pools
    assert call() == 4
