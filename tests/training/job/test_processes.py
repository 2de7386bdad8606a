"""Runs as real processes: killed without warning, left unread, and shared between two ranks on this machine."""

import json
import subprocess
import sys
import time

import pytest
from tiny_runs import TINY, recipe_file, same_weights, torchrun

from marbles_agents.policy.storing import read_policy
from marbles_training import train
from marbles_training.job import ranks

# A study, and then its first run once more, in which the second rank dies on torchrun's first attempt.
UNDER_TORCHRUN = """
import os
import numpy as np, psutil
from marbles_app.cli import main
from marbles_training.ppo.learner import PPOLearner
from marbles_training.job.ranks import joined_ranks

with joined_ranks() as ranks:
    own = np.full((3, 2), ranks.rank + 1, np.int16)[:, 0]
    assert (ranks.all_sum(own).tolist(), ranks.all_gather(own).tolist()) == ([3] * 3, [1] * 3 + [2] * 3)
    assert ranks.all_gather(np.zeros((0, 2))).shape == (0, 2)
    ours = psutil.Process().net_connections() + psutil.Process().parent().net_connections()
    assert {each.laddr.ip for each in ours if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

def iterate(learner, iteration, progress, iterate=PPOLearner.iterate):
    if (iteration, os.environ["RANK"]) == (5, "1"):
        os._exit(9)
    return iterate(learner, iteration, progress)

if os.environ["TORCHELASTIC_RESTART_COUNT"] == "0":
    assert main(["train", "recipe.toml", "--seeds", "0,1", "--out", "study", "--json"]) == 0
    PPOLearner.iterate = iterate
assert main(["train", "recipe.toml", "--json"]) == 0
"""
WITHOUT_TORCH = """
import multiprocessing, sys
sys.modules["torch"] = None  # so that it can be neither found nor imported
from marbles_app.cli import main

td = ["train", "--algorithm", "td", "--rules", "short.toml", "--games", "8", "--samples", "100", "--rating-games", "2"]
assert main([*td, "--threads", "1", "--seeds", "1,2", "--out", "study"]) == 0
assert main(["compare", "study", "--games", "2", "--threads", "1"]) == 0
assert multiprocessing.get_start_method(allow_none=True) is None
assert main(["train", "--out", "ppo"]) == 2
"""


def start(folder, **options):
    command = [sys.executable, "-m", "marbles_app", "train", recipe_file(folder, TINY), "--out", "run"]
    return subprocess.Popen(command, cwd=folder, **options)


def test_a_killed_run_resumes_to_the_very_weights_of_one_never_stopped(tmp_path, whole):
    with start(tmp_path) as process:
        while not any(int(path.stem) >= 4 for path in tmp_path.glob("run/checkpoints/0*.safetensors")):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert read_policy(tmp_path / "run" / "last.safetensors").about["samples"] < whole.samples
    resumed = train(out=tmp_path / "run", resume=True)
    assert resumed.samples == whole.samples
    assert same_weights(resumed.policy, whole.policy)
    assert same_weights(resumed.best, whole.best)


@pytest.mark.skipif(sys.platform == "win32", reason="there a run goes on unheard")
def test_a_reader_that_leaves_stops_the_run_as_ctrl_c_does(tmp_path, whole):
    with start(tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 130
    assert 0 < read_policy(tmp_path / "run" / "last.safetensors").about["samples"] < whole.samples


def test_torchrun_takes_a_study_through_and_a_restarted_worker_resumes_exactly(tmp_path):
    recipe_file(tmp_path, TINY)
    (tmp_path / "script.py").write_text(UNDER_TORCHRUN)
    output = torchrun(tmp_path, "--max-restarts=1", "script.py")
    first, second, restarted = map(json.loads, output.splitlines())
    assert [first["seed"], second["seed"]] == [0, 1]
    assert len(list((tmp_path / "runs").iterdir())) == 1
    assert restarted["samples"] == first["samples"]
    for name in ("policy", "best"):
        assert same_weights(tmp_path / restarted[name], tmp_path / first[name])


def test_only_the_ranks_of_one_machine_share_its_cores(monkeypatch):
    monkeypatch.setattr(ranks, "usable_cores", lambda: 16)
    monkeypatch.setenv("WORLD_SIZE", "8")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert ranks.cores_per_rank() == 8


def test_td_and_its_studies_need_no_torch_and_ppo_says_that_it_does(tmp_path):
    (tmp_path / "short.toml").write_text('preset = "tock"\nmarbles = 1')
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], cwd=tmp_path, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "needs torch" in done.stderr
    assert not (tmp_path / "ppo").exists()
