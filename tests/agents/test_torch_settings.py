"""A policy is a guest in the user's program: it plays alike under any settings of torch, and changes none."""

import contextlib
import copy
import multiprocessing
import pickle
import random
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import marbles_agents
from marbles_agents import policy
from marbles_agents.features import FEATURE_SETS, feature_sizes
from marbles_agents.onnx_export import export_onnx
from marbles_agents.policy.network import frozen
from marbles_agents.policy.storing import write_policy
from marbles_agents.policy.torch_agent import architecture, weights_of
from marbles_envs import BatchEnv, InputError, load_rules

RULES = load_rules("jokers")


class Own(torch.nn.Module):
    """It ignores `owners`, keeps what it worked out, and makes tensors by torch's defaults."""

    def __init__(self, position_size, move_size, teams):
        super().__init__()
        self.score = torch.nn.Linear(move_size, 1)
        self.win = torch.nn.Linear(position_size, teams)
        self.scale = torch.full((1,), 1.1)

    def forward(self, positions, moves, owners):
        self.latest = {"scores": [self.score(moves * self.scale + torch.ones(1))[:, 0]]}
        return self.latest["scores"][0], self.win(positions)


@pytest.fixture(scope="module")
def views():
    batch = BatchEnv(RULES, 300, seed=2)
    for _ in range(60):
        step = batch.step(batch.random_actions())
    return step.observation


@pytest.fixture(scope="module")
def loaders(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "own.safetensors"
    network = Own(*feature_sizes(RULES), RULES.teams)
    write_policy(path, RULES, {"architecture": architecture(network)}, weights_of(network), FEATURE_SETS["basic"])
    return {
        "champion": lambda: marbles_agents.load("champion", RULES),
        "own": lambda: policy.load_policy(path, RULES, Own),
    }


@contextlib.contextmanager
def setting(read, write, value):
    before = read()
    write(value)
    try:
        yield
    finally:
        write(before)


def two_threads():
    return setting(torch.get_num_threads, torch.set_num_threads, 2)


SETTINGS = {
    "float64": lambda: setting(torch.get_default_dtype, torch.set_default_dtype, torch.float64),
    "float16": lambda: setting(torch.get_default_dtype, torch.set_default_dtype, torch.float16),
    "device": lambda: torch.device("meta"),
    "autocast": lambda: torch.autocast("cpu", torch.bfloat16),
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "deterministic": lambda: setting(
        torch.are_deterministic_algorithms_enabled, torch._C._set_deterministic_algorithms, True
    ),  # the public setter also imports torch's compiler, which takes seconds
    "threads": two_threads,
}


def judgement(agent, views):
    return np.hstack([agent.action_chances(views), agent.win_chances(views)])


def global_state():
    return (
        (torch.get_default_dtype(), torch.get_default_device(), torch.get_num_threads()),
        (torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")),
        (torch.get_rng_state().numpy().tobytes(), pickle.dumps(np.random.get_state()), random.getstate()),
        list(warnings.filters),
    )


@pytest.mark.parametrize("name", ["champion", "own"])
@pytest.mark.parametrize("host", SETTINGS)
def test_a_policy_loads_plays_and_exports_alike_under_a_setting_and_leaves_it(host, name, loaders, views, tmp_path):
    expected = judgement(loaders[name](), views)
    export_onnx(loaders[name](), tmp_path / "usual.onnx")
    with SETTINGS[host]():
        before = global_state()
        agent = loaders[name]()
        found = judgement(pickle.loads(pickle.dumps(agent)), views)
        export_onnx(agent, tmp_path / "guest.onnx")
        assert global_state() == before
    assert np.array_equal(found, expected)
    assert (tmp_path / "guest.onnx").read_bytes() == (tmp_path / "usual.onnx").read_bytes()


def reload_and_judge(inherited, views):
    agents = [inherited, copy.deepcopy(inherited), marbles_agents.load("champion", RULES)]
    return agents[-1], [judgement(agent, views) for agent in agents]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_worker_loads_plays_and_returns_a_policy_after_torch_has_run_threads(loaders, views):
    agent = loaders["champion"]()
    expected = judgement(agent, views)
    with two_threads():
        torch.ones(1000, 1000).exp()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            returned, found = pool.apply_async(reload_and_judge, (agent, views)).get(timeout=120)
    assert all(np.array_equal(each, expected) for each in [*found, judgement(returned, views)])


def test_threads_that_share_a_policy_get_its_moves_and_leave_torchs_threads_as_they_were(loaders, views):
    agent = loaders["champion"]()
    expected = judgement(agent, views)
    with two_threads():
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda _: judgement(agent, views), range(12)))
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
    assert all(np.array_equal(each, expected) for each in found)


def test_a_network_that_keeps_a_tensor_of_its_graph_is_frozen_and_still_learns():
    network = Own(3, 4, 2)
    inputs = torch.ones(1, 3), torch.ones(2, 4), torch.zeros(2, dtype=torch.int64)
    scores, _ = network(*inputs)
    assert torch.equal(frozen(network)(*inputs)[0], scores)
    network.latest["scores"][0].sum().backward()
    assert network.score.bias.grad == 2


def test_a_network_that_cannot_be_copied_is_named():
    network = Own(3, 4, 2)
    network.batches = (number for number in range(3))
    with pytest.raises(InputError, match=r"the network Own cannot be copied.*generator"):
        frozen(network)


def test_if_torch_cannot_be_imported_the_last_line_names_its_switches(monkeypatch, tmp_path):
    monkeypatch.setenv("TORCH_LOGS", "nonsense")
    (tmp_path / "torch.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torch")
    with pytest.raises(ImportError) as raised:
        marbles_agents.load("champion")
    assert "TORCH_LOGS" in raised.value.__notes__[-1]
