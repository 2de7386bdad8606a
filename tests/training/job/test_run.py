"""A run is what its folder says, however it was stopped."""

import contextlib
import errno
import json
import os
import pickle
import random
import signal
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_runs import SHORT, TINY, same_weights, stop_at

import marbles_agents
from marbles_agents.policy.storing import read_policy
from marbles_envs import InputError
from marbles_training import load_recipe, match, train
from marbles_training.job.rating import Rater


def test_a_run_writes_its_settings_policies_and_curves(whole):
    settings = json.loads((whole.folder / "settings.json").read_text())
    assert load_recipe(settings["recipe"]) == load_recipe(TINY)
    assert settings["versions"]["torch"].startswith(torch.__version__.split("+")[0])
    metrics = pd.read_csv(whole.folder / "metrics.csv")
    assert metrics["samples"].iloc[-1] == whole.samples >= 2000
    assert metrics["win_rate"].notna().sum() == 3
    tags = EventAccumulator(str(whole.folder / "tensorboard")).Reload().Tags()["scalars"]
    assert {"policy_loss", "value_loss", "entropy", "kl", "explained_variance", "win_rate"} <= set(tags)
    assert len(list((whole.folder / "checkpoints").iterdir())) == 3
    assert marbles_agents.load(whole.folder, SHORT).name == str(whole.folder)


def test_each_rated_policy_is_kept_as_an_agent(whole):
    paths = sorted((whole.folder / "policies").iterdir())
    rated = pd.read_csv(whole.folder / "metrics.csv").dropna(subset="win_rate")
    assert [read_policy(path).about["samples"] for path in paths] == rated["samples"].tolist()
    assert same_weights(paths[-1], whole.policy)
    assert not same_weights(paths[0], paths[1])
    assert match(paths[0], "random", SHORT, 2).games == 2


@pytest.mark.parametrize(("iteration", "name"), [(1, "SIGINT"), (3, "SIGTERM"), (5, "SIGHUP")])
def test_a_signal_saves_and_the_resumed_run_ends_as_one_never_stopped(tmp_path, monkeypatch, whole, iteration, name):
    number = getattr(signal, name, signal.SIGINT)
    before = signal.signal(number, signal.default_int_handler)  # the tests themselves may run under nohup
    try:
        stop_at(monkeypatch, iteration, lambda learner: signal.raise_signal(number))
        assert not train(TINY, tmp_path).finished
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, before)
    resumed = train(out=tmp_path, resume=True)
    assert same_weights(resumed.policy, whole.policy)
    assert same_weights(resumed.best, whole.best)
    learned = ["samples", "policy_loss", "win_rate"]
    assert pd.read_csv(tmp_path / "metrics.csv")[learned].equals(pd.read_csv(whole.folder / "metrics.csv")[learned])


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no SIGHUP")
def test_under_nohup_a_run_outlives_its_terminal(stopped, monkeypatch):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        stop_at(monkeypatch, 8, lambda learner: signal.raise_signal(signal.SIGHUP))
        assert train(out=stopped, resume=True).finished
    finally:
        signal.signal(signal.SIGHUP, before)


def test_ctrl_c_in_the_final_match_is_not_lost(stopped, monkeypatch):
    report = Rater.report
    monkeypatch.setattr(Rater, "report", lambda *given: signal.raise_signal(signal.SIGINT) or report(*given))
    assert not train(out=stopped, resume=True).finished


def test_a_full_disk_stops_with_the_cause_and_the_run_goes_on_later(stopped, monkeypatch, whole):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    stop_at(monkeypatch, 8, lambda learner: monkeypatch.setattr(os, "fsync", full))
    with pytest.raises(OSError, match="No space left"):
        train(out=stopped, resume=True)
    monkeypatch.undo()
    assert not list(stopped.rglob("*.tmp"))
    assert same_weights(train(out=stopped, resume=True).policy, whole.policy)


def test_a_nan_stops_the_run_and_is_never_saved(stopped, monkeypatch, whole):
    stop_at(monkeypatch, 8, lambda learner: learner.actor.score.bias.data.fill_(np.nan))
    with pytest.raises(InputError, match="NaN"):
        train(out=stopped, resume=True)
    monkeypatch.undo()
    assert same_weights(train(out=stopped, resume=True).policy, whole.policy)


def test_a_policy_file_that_is_locked_for_a_while_is_written_later(stopped, monkeypatch, whole):
    replace = os.replace
    refusals = [PermissionError(errno.EACCES, "in use")] * 2

    def replacing(draft, target):
        if target.name == "last.safetensors" and refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(os, "replace", replacing)
    assert same_weights(train(out=stopped, resume=True).policy, whole.policy)
    assert not refusals


@contextlib.contextmanager
def unusual_torch():
    torch.set_default_dtype(torch.float64)
    torch.set_deterministic_debug_mode("error")
    try:
        with torch.device("meta"), torch.no_grad(), torch.inference_mode(), torch.autocast("cpu"):
            yield
    finally:
        torch.set_deterministic_debug_mode("default")
        torch.set_default_dtype(torch.float32)


def global_state():
    streams = torch.get_rng_state().tolist(), pickle.dumps(np.random.get_state()), random.getstate()
    modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")
    defaults = torch.get_default_dtype(), torch.get_default_device(), torch.get_num_threads()
    handlers = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
    return streams, modes, defaults, handlers, list(warnings.filters), set(threading.enumerate())


def test_the_hosts_settings_change_no_result_and_are_left_as_they_were(tmp_path, monkeypatch, whole):
    gpu_seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", gpu_seeds.append)
    with unusual_torch():
        before = global_state()
        result = train(TINY, tmp_path, threads=2, progress=True)
        assert global_state() == before
    assert not gpu_seeds
    assert same_weights(result.policy, whole.policy)
    assert result.match == whole.match
