"""Each example runs as a user would run it. All raise on an illegal action, so to finish is to honour the masks."""

import importlib
import os
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *words])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_maskable_ppo_trains_and_plays_whole_games(run):
    result = run("maskable_ppo.py", "--steps", "8192", "--games", "24", "--normalize")
    wins = dict(map(reversed, re.findall(r"Won (\d+) of 24 games against (\w+)", result)))
    assert int(wins["random"]) > 12 > int(wins["expert"])


@pytest.mark.parametrize("normalize", [False, True])
def test_maskable_ppos_player_sees_what_its_network_saw_in_training(normalize):
    example = runpy.run_path(str(EXAMPLES / "maskable_ppo.py"))
    model = example["train"](0, seed=0, normalize=normalize)
    envs = model.get_env()
    seen = envs.reset()
    for _ in range(4):
        masks = np.stack(envs.env_method("action_masks"))
        actions = model.predict(seen, action_masks=masks, deterministic=True)[0]
        raw = envs.get_original_obs() if normalize else seen
        assert np.array_equal(example["Player"](model).act_batch(raw["observation"], masks.astype(np.int8)), actions)
        seen = envs.step(actions)[0]


def test_torchrl_makes_the_environment_by_name_and_drops_a_keyword_that_it_lacks():
    from torchrl.envs import GymEnv

    env = GymEnv("marbles_envs:Marbles-v0", categorical_action_encoding=True)  # it always tries `frameskip`
    assert np.array_equal(env.reset()["action_mask"], env.unwrapped.action_masks())


def test_torchrl_trains_through_the_ends_of_games(run):
    result = run("torchrl_ppo.py", "--games", "8", "--batches", "4", "--test-games", "8")
    ended = re.findall(r"of the (\d+) games", result)
    assert len(ended) == 4
    assert sum(map(int, ended)) > 0
    assert "of 8 games against expert" in result


def test_openspiels_ismcts_beats_random(run, tmp_path):
    (tmp_path / "short.toml").write_text('preset = "tock"\nmarbles = 2\n')
    words = "--against", "random", "--rules", str(tmp_path / "short.toml"), "--simulations", "16", "--games", "6"
    assert int(re.match(r"Won (\d+) of 6 games", run("ismcts.py", *words))[1]) >= 5


def test_tianshou_trains_by_the_masks_and_plays_whole_games(run):
    result = run("tianshou_ppo.py", "--steps", "1024", "--games", "24")
    assert 0 < int(re.match(r"Won (\d+) of 24 games", result)[1]) < 24


def test_the_rllib_example_shuts_ray_off_from_outside_before_it_starts(tmp_path):
    """With a stand-in for Ray, which the tests never run."""
    seen = {}

    class Ray(MagicMock):
        def init(self, **keywords):
            seen.update(os.environ, **keywords)
            seen["config"] = Path("~/ray_bootstrap_config.yaml").expanduser().read_text()

    source = (EXAMPLES / "rllib_ppo.py").read_text()
    assert source.index("os.environ.update(RAY_") < source.index("\nimport ray")
    classes = SimpleNamespace(TorchRLModule=type("Module", (), {}), ValueFunctionAPI=type("Value", (), {}))
    modules = {name: MagicMock(**vars(classes)) for name in re.findall(r"^from (ray\S+)", source, re.MULTILINE)}
    importlib.import_module("torch")  # or leaving the patch would unload it
    importlib.import_module("marbles_training")
    home = Path.home()
    with patch.dict(sys.modules, modules, ray=Ray()), patch.dict(os.environ, TMPDIR=str(tmp_path / ("x" * 100))):
        runpy.run_path(str(EXAMPLES / "rllib_ppo.py"))["train"](batches=0, seed=0)
        assert Path.home() == home
    assert (seen["RAY_USAGE_STATS_ENABLED"], seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]) == ("0", "0")
    assert (seen["address"], seen["config"]) == ("local", "provider: {type: local}\n")
    assert len(seen["RAY_TMPDIR"]) < 30 or os.name == "nt"


def test_the_own_agent_beats_random(run):
    assert int(re.match(r"Won (\d+) of 6 games", run("own_agent.py", "--games", "6"))[1]) >= 5


def test_torchrls_pettingzoo_wrapper_plays_a_whole_game_by_the_masks():
    from torchrl.envs import PettingZooWrapper

    import marbles_envs

    game = marbles_envs.env("tock", marbles=1, section=10)
    rollout = PettingZooWrapper(game, use_mask=True, categorical_actions=True, seed=0).rollout(1000)
    assert rollout["next", "terminated"][-1]
    assert sorted(rollout["next", name, "reward"].sum().item() for name in game.possible_agents) == [-1, -1, 1, 1]
