"""Threads, forks and Ctrl-C: whatever owns games gives an error or a sound game."""

import contextlib
import copy
import multiprocessing
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest

import marbles_envs
from marbles_envs import BatchEnv, InputError
from marbles_envs.games import Games
from marbles_envs.position import read_position, write_position
from marbles_envs.util import locks
from marbles_envs.util.threads import in_threads

RULES = marbles_envs.load_rules("tock", marbles=2, max_turns=40)
SEATS = {"rules": RULES, "partner": "random", "opponents": "random", "illegal_action": "raise"}
PATIENCE = 60  # seconds, after which a hang is a failure


def play_games(games):
    games.start(np.flatnonzero(games.over), np.flatnonzero(games.over))
    games.step(games.observe()[1].argmax(axis=1))


def play_aec(env):
    mask = env.observe(env.agent_selection)["action_mask"]
    env.step(mask.argmax()) if mask.any() else env.reset()


def play_one_seat(env):
    mask = env.action_masks()
    env.step(mask.argmax()) if mask.any() else env.reset()


def started(env):
    env.reset(seed=0)
    return env


# How to make each owner, to take a step in it, and to read one of its games.
OWNERS = {
    "games": (lambda: Games.new(RULES, range(256)), play_games, lambda games: write_position(games.take(255))),
    "batch": (
        lambda: BatchEnv(RULES, 256, threads=2),
        lambda batch: batch.step(batch.random_actions()),
        lambda batch: batch.position(255),
    ),
    "aec": (lambda: started(marbles_envs.env(RULES)), play_aec, lambda env: env.position()),
    "one seat": (
        lambda: started(gymnasium.make("Marbles-v0", **SEATS).unwrapped),
        play_one_seat,
        lambda env: env.position(),
    ),
    "vector": (
        lambda: started(gymnasium.make_vec("Marbles-v0", 16, **SEATS)),
        lambda envs: envs.step(envs.action_masks().argmax(axis=1)),
        lambda envs: envs.position(15),
    ),
}


@contextlib.contextmanager
def meanwhile(*jobs):
    """Repeat each job in a thread of its own. An action that another thread has made stale may be refused."""
    stop = threading.Event()

    def repeat(job):
        while not stop.is_set():
            with contextlib.suppress(ValueError):
                job()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(len(jobs)) as pool:
        futures = [pool.submit(repeat, job) for job in jobs]
        try:
            yield
        finally:
            stop.set()
            sys.setswitchinterval(interval)
    for future in futures:
        future.result()


def assert_sound(position):
    assert write_position(read_position(position)) == position


def exit_code_in_a_fork(job):
    child = multiprocessing.get_context("fork").Process(target=job)
    child.start()
    child.join(PATIENCE)
    child.kill()
    return child.exitcode


@pytest.mark.parametrize("name", OWNERS)
def test_readers_and_copies_beside_two_writers_get_sound_games(name):
    make, play, position = OWNERS[name]
    owner = make()
    with meanwhile(lambda: play(owner), lambda: play(owner)):
        for _ in range(15):
            assert_sound(position(owner))
            for twin in (copy.deepcopy(owner), pickle.loads(pickle.dumps(owner))):
                assert_sound(position(twin))
                play(twin)  # raises if the copy's masks are of another moment than its games


def test_a_caller_who_changes_the_actions_during_a_step_cannot_make_an_illegal_move():
    batch = BatchEnv(RULES, 512, threads=2)
    actions = batch.random_actions()

    def scribble():
        actions[:] = 10**6
        actions[:] = batch.random_actions()

    with meanwhile(scribble):
        while batch.position(511)["turn"] < 10:
            with contextlib.suppress(InputError):
                actions[:] = batch.random_actions()
                batch.step(actions)
    for game in range(0, 512, 16):
        assert_sound(batch.position(game))


forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


@forks
@pytest.mark.parametrize("name", OWNERS)
def test_a_child_forked_while_another_thread_plays_can_play_on(name):
    make, play, position = OWNERS[name]
    owner = make()

    def in_child():
        play(owner)
        assert_sound(position(owner))

    with meanwhile(lambda: play(owner)):
        assert [exit_code_in_a_fork(in_child) for _ in range(2)] == [0, 0]


@forks
def test_a_fork_gives_up_on_a_thread_that_never_leaves_and_the_child_gets_an_error(monkeypatch):
    monkeypatch.setattr(locks, "FORK_WAIT_SECONDS", 0.01)
    batch = BatchEnv(RULES, 1)

    def in_child():
        with pytest.raises(RuntimeError, match="forked"):
            batch.reset()
        BatchEnv(RULES, 1).reset()

    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(batch.lock.acquire).result()
        assert exit_code_in_a_fork(in_child) == 0
        other_thread.submit(batch.lock.release).result()


def test_ctrl_c_leaves_no_thread_at_work():
    inside, left = threading.Event(), threading.Event()
    ends = []

    def work(rows):
        if rows.start == 0:
            inside.wait(PATIENCE)
            raise KeyboardInterrupt
        inside.set()
        left.wait(0.1)  # set too soon only if the caller does not wait for us
        ends.append(left.is_set())

    with pytest.raises(KeyboardInterrupt):
        in_threads(work, 256, threads=2)
    left.set()
    assert ends == [False]
