"""What a run is begun with, and what it may be resumed with."""

import os
import shutil

import pytest
import torch
from tiny_runs import BRIEF, SHORT, STORED, TINY, Linear, same_weights, settings_of, stop_at

import marbles_agents
from marbles_agents.policy import load_policy
from marbles_agents.policy.storing import read_policy
from marbles_app.cli import main
from marbles_envs import InputError, load_rules
from marbles_training import load_recipe, train
from marbles_training.job.folder import claimed
from marbles_training.ppo.learner import PPOLearner


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_run_is_never_overwritten_shared_or_resumed_with_other_settings(whole):
    before = contents(whole.folder)
    with pytest.raises(InputError, match="already holds a run"):
        train(TINY, whole.folder)
    with pytest.raises(InputError, match="seed was 0 and is now 4"):
        train(out=whole.folder, resume=True, seed=4)
    with claimed(whole.folder, resume=True), pytest.raises(InputError, match="another process"):
        train(out=whole.folder, resume=True)
    with pytest.raises(InputError, match="other files"):
        train(TINY, whole.folder / "checkpoints")
    assert contents(whole.folder) == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rules", "tok"], 'Did you mean "tock"?'),
        (["--minutes", "-1"], "minutes must be"),
        (["--minutes", "nan"], "minutes must be"),
        (["--games", "1e9"], "games must be"),
        (["--games", "65536", "--steps", "1024"], "the limit is"),
        (["--past-opponents", "0.95"], "exceed 1"),
        (["--device", "abacus"], "--device cpu"),
        (["--opponent", "expret"], 'Did you mean "expert"?'),
        (["--rules", "jokers", "--features", "foresight"], "tock only"),
        (["--resume"], "no run"),
        (["--seeds", "1,x"], "seed must be"),
        (["--seeds", "1,2", "--steps", "0"], "steps must be"),
        (["missing.toml"], "cannot read"),
    ],
)
def test_bad_settings_are_refused_before_any_folder_is_made(tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *flags]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_resuming_an_empty_folder_does_not_train_the_default_recipe(tmp_path):
    with pytest.raises(InputError, match="no run"):
        train(out=tmp_path, resume=True)


def test_a_new_run_starts_from_a_fitting_policy(tmp_path, whole):
    with pytest.warns(UserWarning, match="was trained for"):
        result = train(BRIEF, tmp_path / "a", rules=SHORT | {"centre": False}, start_from=whole.folder, learning_rate=0)
    assert same_weights(result.policy, whole.best)
    with pytest.raises(InputError, match="cannot play jokers"):
        train(BRIEF, tmp_path / "b", rules="jokers", start_from=whole.folder)
    with pytest.raises(InputError, match="trained without foresight"):
        train(BRIEF, tmp_path / "b", start_from=whole.folder, features="foresight")
    assert not (tmp_path / "b").exists()


def test_a_policy_passes_on_its_rules_features_and_widths_even_once_it_is_gone(tmp_path, monkeypatch):
    source = shutil.copy(STORED / "run-foresight" / "best.safetensors", tmp_path)
    given = {name: value for name, value in BRIEF.items() if name != "rules"}
    stop_at(monkeypatch, 1)
    assert not train(given, tmp_path / "run", start_from=source).finished
    recipe = load_recipe(settings_of(tmp_path / "run")["recipe"])
    assert (recipe.rules, recipe.features, recipe.width) == (load_rules("tock", marbles=1), "foresight", 4)
    os.remove(source)
    result = train(load_recipe(given, rules=recipe.rules, start_from=source), tmp_path / "run", resume=True)
    assert result.finished
    assert marbles_agents.load(result.folder, recipe.rules).feature_set.name == "foresight"


@pytest.mark.parametrize(
    ("setting", "spelling"), [("opponent", "{}"), ("start_from", "{}"), ("partners", "search:{}@2")]
)
def test_a_run_does_not_go_on_with_a_file_that_has_changed(tmp_path, monkeypatch, whole, setting, spelling):
    path = shutil.copy(whole.policy, tmp_path)
    with monkeypatch.context() as killed:
        killed.setattr(PPOLearner, "begin", lambda learner: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(BRIEF, tmp_path / "run", **{setting: spelling.format(path)})
    shutil.copy(whole.folder / "policies" / "001.safetensors", path)
    with pytest.raises(InputError, match=f"the file of {setting}, .* has changed"):
        train(out=tmp_path / "run", resume=True)
    shutil.copy(whole.policy, path)
    assert train(out=tmp_path / "run", resume=True).finished


def test_a_users_own_network_is_recorded_and_needed_again(tmp_path, monkeypatch):
    stop_at(monkeypatch, 1)
    train(BRIEF, tmp_path, network=Linear)
    with pytest.raises(InputError, match="network of your own"):
        train(out=tmp_path, resume=True)
    with pytest.raises(InputError, match="network of your own"):
        marbles_agents.load(tmp_path, SHORT)
    with pytest.raises(InputError, match=r"Linear.* and is now .*Another"):
        train(out=tmp_path, resume=True, network=type("Another", (Linear,), {}))
    result = train(BRIEF, tmp_path, resume=True, network=Linear)
    loaded = load_policy(tmp_path, SHORT, network=Linear)
    assert torch.equal(loaded.network.score.weight, result.agent.network.score.weight)
    assert settings_of(tmp_path)["network"] == {"name": "own", "class": "Linear"}
    for recipe in (settings_of(tmp_path)["recipe"], read_policy(tmp_path).about["recipe"]):
        assert not {"width", "move_width"} & recipe.keys()
