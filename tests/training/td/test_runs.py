"""td as a run: it learns, repeats, resumes, and shares the job's machinery with PPO."""

import os
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from tiny_runs import recipe_file

import marbles_agents
from marbles_agents.value.storing import read_master
from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import load_recipe, match, train

SHORT = {"preset": "tock", "marbles": 1, "max_turns": 200}
TINY = {"algorithm": "td", "rules": SHORT, "samples": 60_000, "games": 64, "steps": 2, "width": 64}
TINY |= {"ratings": 2, "rating_games": 2, "threads": 1, "checkpoint_seconds": 0}


def same(first, second):
    first, second = (read_master(path).weights for path in (first, second))
    return np.array_equal(first.rows, second.rows) and first.head.tobytes() == second.head.tobytes()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(TINY, tmp_path_factory.mktemp("td"))


def test_it_learns_to_beat_greedy_from_nothing(tmp_path):
    rules = {"preset": "tock", "marbles": 2}
    result = train(out=tmp_path, algorithm="td", rules=rules, samples=400_000, games=128, minibatch=256, rating_games=2)
    assert match(result.agent, "greedy", rules, 1000, seed=1).low > 0.55


def test_a_run_has_curves_ratings_and_agents(whole):
    metrics = pd.read_csv(whole.folder / "metrics.csv")
    assert metrics["samples"].iloc[-1] == whole.samples >= 60_000
    assert metrics["value_error"].between(0, 1).all()
    assert metrics["win_rate"].notna().sum() == 2
    for path in (whole.folder, whole.policy, whole.folder / "policies" / "001.safetensors"):
        assert match(path, "search:" + str(whole.folder) + "@2", SHORT, 2, luck=whole.folder).games == 2


def test_threads_change_no_result_and_the_seed_does(tmp_path, whole):
    assert same(train(TINY, tmp_path / "a", threads=3).policy, whole.policy)
    assert not same(train(TINY, tmp_path / "b", seed=1).policy, whole.policy)


def test_a_killed_run_resumes_to_the_very_weights_of_one_never_stopped(tmp_path, whole):
    command = [sys.executable, "-m", "marbles_app", "train", recipe_file(tmp_path, TINY), "--out", "run"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not any(int(path.stem) >= 4 for path in tmp_path.glob("run/checkpoints/0*.safetensors")):
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    assert read_master(tmp_path / "run" / "last.safetensors").about["samples"] < whole.samples
    resumed = train(out=tmp_path / "run", resume=True)
    assert same(resumed.policy, whole.policy)
    assert same(resumed.best, whole.best)


def test_two_processes_under_torchrun_come_to_the_weights_of_one(tmp_path, whole):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = ["--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *meeting]
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    words = ["-m", "marbles_app", "train", recipe_file(tmp_path, TINY), "--out", "run"]
    subprocess.run([*torchrun, *words], cwd=tmp_path, env=os.environ | loopback, timeout=400, check=True)
    assert same(tmp_path / "run" / "last.safetensors", whole.policy)


def test_one_run_learns_a_mixture_of_tables(tmp_path, capsys):
    flags = ["--rules", "jokers", "--vary", "players = [2, 3, 8], teams = [2, 3], marbles = 1", "--varied-games", "1"]
    small = ["--samples", "3000", "--games", "32", "--rating-games", "2", "--width", "64"]
    assert main(["train", "--algorithm", "td", *flags, *small, "--out", str(tmp_path)]) == 0
    for players, teams in [(2, 2), (3, 3), (8, 2)]:
        rules = {"preset": "jokers", "players": players, "teams": teams, "marbles": 1}
        assert match(tmp_path, "random", rules, teams).games == teams
    with pytest.raises(InputError, match="cannot play"):
        marbles_agents.load(tmp_path, {"preset": "jokers", "players": 6})


def test_a_run_that_starts_from_a_master_takes_its_algorithm_rules_and_weights(tmp_path, whole):
    result = train(out=tmp_path / "a", start_from=whole.folder, samples=500, games=16, learning_rate=0, rating_games=2)
    assert (result.recipe.algorithm, result.recipe.rules, result.recipe.width) == ("td", whole.recipe.rules, 64)
    first, second = (read_master(path).weights for path in (whole.best, result.policy))
    assert np.array_equal(first.rows, second.rows)
    assert first.head.tobytes() == second.head.tobytes()


def test_games_against_a_frozen_opponent_repeat_on_any_number_of_threads(tmp_path):
    settings = TINY | {"opponent": "random", "games": 256, "samples": 5000}
    assert same(*(train(settings, tmp_path / str(threads), threads=threads).policy for threads in (1, 2)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "td", "entropy": 0.5}, "entropy is a setting of ppo"),
        ({"td_lambda": 0.9}, "td_lambda is a setting of td"),
        ({"algorithm": "td", "width": 100}, "multiple of 64"),
        ({"algorithm": "td", "games": 65536, "steps": 2}, "one round"),
        ({"algorithm": "td", "vary": "players = [5]"}, "does not divide"),
        ({"algorithm": "td", "vary": {"marbles": 2}, "opponent": "greedy"}, "one set of rules"),
        ({"algorithm": "td", "start_from": "champion"}, "only ppo"),
        ({"algorithm": "ppo", "start_from": "master"}, "only td"),
        ({"algorithm": "td", "network": object}, "network of your own"),
        ({"algorithm": "tdd"}, 'Did you mean "td"'),
    ],
)
def test_settings_that_do_not_go_together_are_refused_before_any_folder_is_made(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_ppo_stays_the_default():
    assert load_recipe().algorithm == "ppo"
