import dataclasses
import errno
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import marbles_agents
from marbles_agents.policy.files import read_policy
from marbles_agents.policy.torch_agent import load_policy
from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import Recipe, exploit, load_recipe, match, train
from marbles_training.job.algorithm import Job
from marbles_training.job.folder import claimed
from marbles_training.job.ranks import Ranks
from marbles_training.ppo.learner import PPOLearner
from marbles_training.ppo.precision import Bfloat16
from marbles_training.ppo.rollout import Shard
from marbles_training.selfplay.league import EXPERT, GREEDY, LEARNER, PAST, draw_roles

SHORT = {"preset": "tock", "marbles": 1}
TINY = {"rules": SHORT, "samples": 2000, "games": 64, "steps": 4, "ratings": 2, "rating_games": 2, "threads": 1}
TINY |= {"width": 8, "move_width": 8, "critic_width": 8, "checkpoint_seconds": 0}


def same_weights(first, second):
    first, second = read_policy(first).weights, read_policy(second).weights
    return all(np.array_equal(first[name], second[name]) for name in first)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def stop_at(monkeypatch, iteration, action=lambda learner: signal.raise_signal(signal.SIGINT)):
    play = PPOLearner.collect

    def playing(learner, number):
        if number == iteration:
            action(learner)
        return play(learner, number)

    monkeypatch.setattr(PPOLearner, "collect", playing)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(TINY, tmp_path_factory.mktemp("whole"))


def test_training_learns_to_beat_greedy(tmp_path):
    result = train(out=tmp_path, samples=100_000, games=256, steps=8, rating_games=2)
    assert match(result.agent, "greedy", "tock", 400, seed=1).low > 0.55


def test_a_run_writes_its_settings_policies_and_curves(whole):
    settings = json.loads((whole.folder / "settings.json").read_text())
    assert load_recipe(settings["recipe"]) == load_recipe(TINY)
    assert settings["versions"]["torch"].startswith(torch.__version__.split("+")[0])
    metrics = pd.read_csv(whole.folder / "metrics.csv")
    assert metrics["samples"].iloc[-1] == whole.samples >= 2000
    assert metrics["win_rate"].notna().sum() == 2
    tags = EventAccumulator(str(whole.folder / "tensorboard")).Reload().Tags()["scalars"]
    assert {"policy_loss", "value_loss", "entropy", "kl", "explained_variance", "win_rate"} <= set(tags)
    assert len(list((whole.folder / "checkpoints").iterdir())) == 3
    assert marbles_agents.load(whole.folder, SHORT).name == str(whole.folder)


@pytest.mark.parametrize(
    "rules",
    [
        {"preset": "jokers-solo", "players": 3, "marbles": 1, "forget_draw": 0.1},
        {"preset": "jokers", "players": 8, "marbles": 1, "open_hands": True, "max_turns": 30},
    ],
)
def test_any_rules_train(tmp_path, rules):
    result = train(TINY, tmp_path, rules=rules, samples=500, reward="own", epochs=2, critic_sees_hands=False)
    assert result.finished
    assert result.match.games >= 40


def test_bfloat16_gives_nearly_the_results_of_float32_and_trains(tmp_path):
    recipe = load_recipe(TINY)
    learner = PPOLearner(Job(recipe, Ranks(), []), torch.device("cpu"))
    learner.begin()
    learner.job.pool.append(learner.weights())
    batch = learner.collect(1)[0][0]
    inputs = batch.positions, batch.moves, batch.owners
    for exact, rough in zip(learner.actor(*inputs), Bfloat16(learner.actor)(*inputs), strict=True):
        assert (rough.dtype, rough.shape) == (torch.float32, exact.shape)
        assert 0 < (rough - exact).abs().max() < 0.1
    runs = [train(TINY, tmp_path / name, precision=name, samples=300) for name in ("float32", "bfloat16")]
    assert not same_weights(runs[0].policy, runs[1].policy)


def test_a_run_begins_with_games_at_all_stages():
    shard = Shard(load_recipe(), 0, 200, torch.device("cpu"))
    shard.stagger()
    turns = [shard.position(game)["turn"] for game in range(200)]
    assert np.histogram(turns, [0, 40, 80, 120, 4000])[0].min() > 20


def test_threads_do_not_change_the_result_and_seeds_do(tmp_path):
    runs = [
        train(TINY, tmp_path / f"{threads}{seed}", games=520, threads=threads, seed=seed, ratings=1)
        for threads, seed in [(1, 0), (2, 0), (1, 1)]
    ]
    assert same_weights(runs[0].policy, runs[1].policy)
    assert not same_weights(runs[0].policy, runs[2].policy)


@pytest.mark.parametrize("iteration", [1, 5, 7])
def test_ctrl_c_saves_and_the_resumed_run_ends_as_one_never_stopped(tmp_path, monkeypatch, whole, iteration):
    stop_at(monkeypatch, iteration)
    assert not train(TINY, tmp_path).finished
    resumed = train(out=tmp_path, resume=True)
    assert same_weights(resumed.policy, whole.policy)
    assert same_weights(resumed.best, whole.best)
    learned = ["samples", "policy_loss", "win_rate"]
    assert pd.read_csv(tmp_path / "metrics.csv")[learned].equals(pd.read_csv(whole.folder / "metrics.csv")[learned])


@pytest.mark.parametrize("damage", [lambda data: data[:1000], lambda data: data[:-9] + b"\xff" * 9])
def test_a_damaged_checkpoint_falls_back_and_says_so(tmp_path, monkeypatch, capsys, whole, damage):
    stop_at(monkeypatch, 3)
    train(TINY, tmp_path)
    monkeypatch.undo()
    newest = max((tmp_path / "checkpoints").iterdir())
    newest.write_bytes(damage(newest.read_bytes()))
    assert same_weights(train(out=tmp_path, resume=True).policy, whole.policy)
    assert f"{newest.name} is damaged" in capsys.readouterr().err


def test_a_full_disk_stops_with_the_cause_and_the_run_goes_on_later(tmp_path, monkeypatch, whole):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    stop_at(monkeypatch, 4, lambda learner: monkeypatch.setattr(os, "fsync", full))
    with pytest.raises(OSError, match="No space left"):
        train(TINY, tmp_path)
    monkeypatch.undo()
    assert not list(tmp_path.rglob("*.tmp"))
    assert same_weights(train(out=tmp_path, resume=True).policy, whole.policy)


def test_a_nan_stops_the_run_and_is_never_saved(tmp_path, monkeypatch, whole):
    stop_at(monkeypatch, 3, lambda learner: learner.actor.score.bias.data.fill_(np.nan))
    with pytest.raises(InputError, match="NaN"):
        train(TINY, tmp_path)
    monkeypatch.undo()
    assert same_weights(train(out=tmp_path, resume=True).policy, whole.policy)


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


def test_a_new_run_starts_from_a_fitting_policy(tmp_path, whole):
    with pytest.warns(UserWarning, match="was trained for"):
        result = train(TINY, tmp_path / "a", rules=SHORT | {"centre": False}, start_from=whole.folder, learning_rate=0)
    assert same_weights(result.policy, whole.best)
    with pytest.raises(InputError, match="cannot play jokers"):
        train(TINY, tmp_path / "b", rules="jokers", start_from=whole.folder)
    assert not (tmp_path / "b").exists()


def test_foresight_is_recorded_in_a_policy_and_passed_on_to_a_run_that_starts_from_it(tmp_path, monkeypatch, whole):
    first = train(TINY, tmp_path / "a", foresight=True, samples=300)
    assert marbles_agents.load(first.folder, SHORT).feature_set.name == "foresight"
    recipe = load_recipe(TINY, start_from=first.folder, samples=600)
    stop_at(monkeypatch, 2)
    assert not train(recipe, tmp_path / "b").finished
    assert read_policy(train(recipe, tmp_path / "b", resume=True).policy).feature_set.name == "foresight"
    with pytest.raises(InputError, match="trained without foresight"):
        train(TINY, tmp_path / "c", start_from=whole.folder, foresight=True)


def test_a_run_resumes_after_the_policy_it_started_from_is_gone(tmp_path, monkeypatch, whole):
    source = tmp_path / "source.safetensors"
    source.write_bytes(whole.best.read_bytes())
    stop_at(monkeypatch, 2)
    train(TINY, tmp_path / "run", start_from=source, width=32)
    source.unlink()
    assert train(out=tmp_path / "run", resume=True).finished


class Linear(torch.nn.Module):
    def __init__(self, position_size, move_size, teams):
        super().__init__()
        self.score, self.win = torch.nn.Linear(move_size, 1), torch.nn.Linear(position_size, teams)

    def forward(self, positions, moves, owners):
        return self.score(moves)[:, 0], self.win(positions)


def test_a_users_own_network_trains_and_loads_only_with_its_factory(tmp_path):
    result = train(TINY, tmp_path, network=Linear)
    assert torch.equal(
        load_policy(tmp_path, SHORT, network=Linear).network.score.weight, result.agent.network.score.weight
    )
    with pytest.raises(InputError, match="network of your own"):
        marbles_agents.load(tmp_path, SHORT)


def test_the_league_seats_others_in_the_recipes_shares():
    shares = {"past_opponents": 0.1, "past_partners": 0.2, "scripted_opponents": 0.3, "scripted_partners": 0.15}
    roles = draw_roles(load_recipe(rules="jokers-3v3", **shares), 40_000, np.random.default_rng(0))
    past, scripted = (roles == PAST).sum(axis=1), np.isin(roles, (EXPERT, GREEDY)).sum(axis=1)
    assert [(past == 3).mean(), (past == 2).mean(), (scripted == 3).mean(), (scripted == 2).mean()] == pytest.approx(
        list(shares.values()), abs=0.01
    )
    assert set((roles == LEARNER).sum(axis=1)) == {3, 4, 6}


def test_a_best_response_beats_random():
    result = exploit("random", {"preset": "tock", "marbles": 2}, 400, samples=30_000, steps=4, rating_games=2)
    assert result.match.low > 0.55
    assert result.as_json()["b"] == "random"


def test_several_seeds_run_from_a_recipe_file_with_flags_laid_over_it(tmp_path, capsys):
    (tmp_path / "short.toml").write_text('preset = "tock"\nmarbles = 1\n')
    text = 'Rules = "short.toml"\r\nminutes = "50"\r\n GAMES = 64\r\nsteps = 4\r\nrating-games = 2\r\n'
    (tmp_path / "recipe.toml").write_text(text, encoding="utf-16", newline="")
    flags = ["--seeds", "3,4", "--samples", "200", "--entropy", "0.5", "--out", str(tmp_path / "out"), "--json"]
    assert main(["train", str(tmp_path / "recipe.toml"), *flags]) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [result["seed"] for result in results] == [3, 4]
    recipe = load_recipe(read_policy(results[1]["policy"]).about["recipe"])
    assert (recipe.minutes, recipe.samples, recipe.entropy, recipe.games, recipe.rules.marbles) == (
        None,
        200,
        0.5,
        64,
        1,
    )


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
        (["--rules", "jokers", "--foresight", "true"], "tock only"),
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


def test_an_empty_recipe_is_not_taken_for_the_default_one(tmp_path):
    (tmp_path / "r.toml").write_text("")
    with pytest.raises(InputError, match="no settings"):
        load_recipe(tmp_path / "r.toml")


def test_a_run_stored_in_format_1_plays_and_resumes(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "release" / "stored" / "run-basic", tmp_path / "run")
    assert match(folder, "random", SHORT, 4).games == 4
    stored = read_policy(folder).about["samples"]
    assert train(out=folder, resume=True).samples > stored > 0
    assert stored in pd.read_csv(folder / "metrics.csv")["samples"].tolist()


def test_the_manual_has_every_setting_with_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    for setting in dataclasses.fields(Recipe):
        default = "" if setting.default is None else f" {str(setting.default).lower()} |"
        assert f"| `{setting.name}` |{default}" in manual


def test_a_misspelt_setting_names_the_file_and_the_right_one(tmp_path):
    (tmp_path / "r.toml").write_text("entropi = 0.1")
    with pytest.raises(InputError, match=r'r\.toml: unknown setting "entropi". Did you mean "entropy"'):
        load_recipe(tmp_path / "r.toml")
