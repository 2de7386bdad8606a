"""Runs as real processes: killed without warning, and shared between two ranks on this machine."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from marbles_agents.policy.files import read_policy

RECIPE = """
rules = { preset = "jokers", marbles = 1, max_turns = 60 }
samples = 12000
games = 64
steps = 4
ratings = 3
rating_games = 2
width = 8
move_width = 8
critic_width = 8
checkpoint_seconds = 0.05
"""
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def start(folder, out, ranks, *flags):
    """The ranks are started as torchrun starts them, so that the test can kill them all."""
    command = [sys.executable, "-m", "marbles_app", "train", "recipe.toml", "--out", out, "--json", *flags]
    meeting = {"WORLD_SIZE": str(ranks), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()} | LOOPBACK
    return [
        subprocess.Popen(command, cwd=folder, env=os.environ | meeting | {"RANK": str(rank)}, stdout=subprocess.PIPE)
        for rank in range(ranks)
    ]


def finish(processes):
    outputs = [process.communicate(timeout=400)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes)
    return json.loads(b"".join(outputs))


def kill_at_checkpoint(processes, folder, number):
    while not any(int(path.stem) >= number for path in folder.glob("checkpoints/0*.safetensors")):
        assert all(process.poll() is None for process in processes)
        time.sleep(0.005)
    for process in processes:
        process.kill()
    for process in processes:
        process.communicate()


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_killed_run_resumes_to_the_very_weights_of_one_never_stopped(tmp_path, ranks):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    if ranks == 1:
        whole = finish(start(tmp_path, "whole", 1))
    else:
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
        words = [
            f"--master-port={free_port()}",
            "-m",
            "marbles_app",
            "train",
            "recipe.toml",
            "--out",
            "whole",
            "--json",
        ]
        whole = finish(
            [subprocess.Popen(torchrun + words, cwd=tmp_path, env=os.environ | LOOPBACK, stdout=subprocess.PIPE)]
        )
    kill_at_checkpoint(start(tmp_path, "killed", ranks), tmp_path / "killed", 4)
    assert read_policy(tmp_path / "killed" / "last.safetensors").about["samples"] < whole["samples"]
    resumed = finish(start(tmp_path, "killed", ranks, "--resume"))
    assert resumed["samples"] == whole["samples"]
    for name in ("policy", "best"):
        ours, theirs = (read_policy(tmp_path / result[name]).weights for result in (whole, resumed))
        assert all(np.array_equal(ours[key], theirs[key]) for key in ours)
