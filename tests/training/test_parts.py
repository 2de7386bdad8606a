"""Each part of a trainer can be swapped: the run trains, resumes exactly, and plays."""

import json
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from tiny_runs import BRIEF, SHORT, Linear, recipe_file, settings_of

import marbles_agents
from marbles_agents.features import move_features
from marbles_agents.onnx_export import export_onnx
from marbles_agents.policy import load_policy
from marbles_agents.weights import read_weights
from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import Learner, compare, load_recipe, match, train

EXAMPLE = Path(__file__).parents[2] / "examples" / "deep_monte_carlo.py"
DeepMonteCarlo = runpy.run_path(str(EXAMPLE))["DeepMonteCarlo"]
SMALL = BRIEF | {"samples": 700, "steps": 8, "games": 32, "past_opponents": 0.1, "checkpoint_seconds": 20}
OFTEN = {"scripted_opponents": 0.4, "scripted_partners": 0.4}
BOT = """
import json, sys
for line in sys.stdin:
    with open(sys.argv[1], "a") as file:
        print(len(json.loads(line)["history"]), file=file)
    print('{"move": 0}', flush=True)
"""
MODULE = """
import pathlib
from marbles_agents import load
pathlib.Path("imported").touch()
def double(step): return 2 * step.reward
def make(rules): return load("greedy", rules)
"""


@pytest.fixture(autouse=True)
def _one_sample_to_whiten(monkeypatch):
    monkeypatch.setattr("marbles_training.ppo.whitening._STEPS_PER_SEAT", 3)


def few_features(observations, rules):
    found = move_features(observations, rules)
    return found._replace(positions=observations, moves=found.moves[:, :30])


def double(step):
    return 2 * step.reward


class Counting:
    """Its move follows from all that it has been told, so a turn that is lost or told twice changes the games."""

    def begin(self, seat):
        self.turns = 0

    def observe(self, event):
        assert event.turn == self.turns
        self.turns += 1

    def act(self, observation):
        legal = np.flatnonzero(observation["action_mask"])
        return legal[self.turns % len(legal)]


def weights(path):
    return {name: array.tolist() for name, array in read_weights(path, "policy", 99)[1].items()}


def after_one_update(metrics):
    return metrics["iteration"] < 1


PARTS = {
    "raw": {"features": "raw"},
    "sparse": {"features": "sparse"},
    "own features": {"features": few_features},
    "history": {"history": 3, "rules": SHORT | {"exchange": True}},
    "reward": {"reward": double},
    "players": {"partners": ["greedy"], "opponents": ["expert", "random"], **OFTEN},
    "players with a state": {"partners": [Counting()], "opponents": [Counting(), "random"], **OFTEN},
    "algorithm": {"algorithm": DeepMonteCarlo, "games": 8, "samples": 500, "critic_width": None, "exploring": 0.2},
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("marbles_training.ppo.whitening._STEPS_PER_SEAT", 3)
        return train(SMALL, tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize("name", PARTS)
def test_a_swapped_part_trains_resumes_exactly_and_plays(tmp_path, plain, name):
    part = PARTS[name]
    whole = train(SMALL, tmp_path / "whole", **part)
    assert weights(whole.policy) != weights(plain.policy)
    assert train(SMALL, tmp_path / "run", callback=after_one_update, **part).samples < whole.samples
    resumed = train(out=tmp_path / "run", resume=True, **part)
    assert weights(resumed.policy) == weights(whole.policy)
    rules = resumed.recipe.rules
    loaded = load_policy(resumed.folder, rules, features=part.get("features"))
    loaded.name = resumed.agent.name
    assert match(loaded, "random", rules, 8) == match(resumed.agent, "random", rules, 8)
    if "features" in part or "history" in part:
        export_onnx(loaded, tmp_path / "policy.onnx")  # which compares the two


def test_td_seats_the_listed_agents_on_any_number_of_threads_and_resumes_exactly(tmp_path):
    sizes = {"games": 16, "steps": 2, "samples": 1500, "width": 64, "ratings": 1, "rating_games": 2, "threads": 1}
    td = {"algorithm": "td", "rules": SHORT} | sizes
    listed = {"partners": ["greedy"], "opponents": ["expert", "random"], **OFTEN}
    whole = train(td, tmp_path / "whole", **listed)
    assert train(td, tmp_path / "run", threads=2, callback=after_one_update, **listed).samples < whole.samples
    assert weights(train(out=tmp_path / "run", resume=True).policy) == weights(whole.policy)
    others = train(td, tmp_path / "others", **listed | {"partners": [Counting()]})
    assert weights(others.policy) != weights(whole.policy)


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_a_program_plays_in_training_and_is_closed(tmp_path, algorithm):
    (tmp_path / "bot.py").write_text(BOT)
    bot = f"cmd:{shlex.join([sys.executable, '-S', str(tmp_path / 'bot.py'), str(tmp_path / 'asked')])}"
    sizes = {"rules": SHORT, "games": 8, "samples": 60, "width": 64, "ratings": 1, "rating_games": 2, "threads": 1}
    before = set(psutil.Process().children())
    train(sizes, tmp_path / "run", algorithm=algorithm, opponents=[bot], scripted_opponents=0.8)
    assert max(map(int, (tmp_path / "asked").read_text().split())) > 0
    assert set(psutil.Process().children()) <= before
    with pytest.raises(InputError, match="never starts your code or program"):
        train(out=tmp_path / "run", resume=True)


def test_a_callback_gets_every_row_and_ends_a_run_saved_and_rated(tmp_path):
    rows = []
    result = train(SMALL, tmp_path, samples=10**6, callback=lambda row: rows.append(row) or len(rows) < 2)
    metrics = pd.read_csv(tmp_path / "metrics.csv")
    assert [row["samples"] for row in rows] == metrics["samples"].tolist()
    assert rows[1]["policy_loss"] == pytest.approx(metrics["policy_loss"][1], rel=1e-4)
    assert (len(rows), result.finished, result.match.b) == (2, True, "expert")
    assert metrics["win_rate"].notna().tolist() == [False, True]
    assert 0 < metrics["cpu_seconds"][0] < metrics["cpu_seconds"][1]
    assert weights(result.best) == weights(result.policy)
    assert "<lambda>" in settings_of(tmp_path)["callback"]


def test_a_callback_that_fails_is_named_and_loses_no_update(tmp_path):
    with pytest.raises(InputError, match=r"callback .* raised KeyError: 'los' \(.*test_parts.py, line \d+"):
        train(SMALL, tmp_path, callback=lambda metrics: metrics["los"])
    assert read_weights(tmp_path / "last.safetensors", "policy", 99)[0]["samples"] > 0


def test_a_budget_of_cpu_time_ends_a_run(tmp_path):
    train(SMALL, tmp_path, cpu_minutes=0.001)
    used = pd.read_csv(tmp_path / "metrics.csv")["cpu_seconds"]
    assert (used >= 0.06).tolist() == [False] * (len(used) - 1) + [True]


class WrongShape(Linear):
    def forward(self, positions, moves, owners):
        return self.score(moves), self.win(positions)


class Guessing(Learner):
    """Learns nothing, with no torch."""

    row = {"samples": 10, "mine": 0.5}  # noqa: RUF012

    def begin(self):
        self.count = np.zeros(1)

    def iterate(self, iteration, progress):
        self.count += 1
        return self.row

    def weights(self):
        return {"count": self.count}

    tensors = weights

    def restore(self, tensors):
        self.count = tensors["count"]

    def agent(self, name, weights):
        return Counting()


class Diverging(Guessing):
    row = {"samples": 10, "mine": torch.nan}  # noqa: RUF012


@pytest.mark.parametrize(
    ("part", "problem"),
    [
        ({"reward": lambda step: step.reward[:, 0]}, r"reward .* must return rewards of shape \(32, 4\), got shape"),
        ({"reward": lambda step: step.reward + np.nan}, "reward .* returned a NaN"),
        ({"reward": lambda step: step.rewards}, "reward .* raised AttributeError"),
        ({"reward": lambda: 0}, "reward .* raised TypeError"),
        ({"network": WrongShape}, "network .*WrongShape .* must return scores of shape"),
        ({"algorithm": Diverging}, "algorithm .*Diverging .* returned nan as mine"),
        ({"algorithm": Counting}, "must be a subclass of marbles_training.Learner"),
    ],
)
def test_a_wrong_part_is_named_with_its_line(tmp_path, part, problem):
    with pytest.raises(InputError, match=problem) as caught:
        train(SMALL, tmp_path, **part)
    assert caught.match(r"test_parts\.py, line \d+")


def test_a_learner_with_no_network_gets_the_folder_metrics_ratings_and_resume(tmp_path):
    train(SMALL, tmp_path, algorithm=Guessing, samples=30, width=5, callback=after_one_update)
    result = train(SMALL, tmp_path, algorithm=Guessing, samples=30, width=5, resume=True)
    metrics = pd.read_csv(tmp_path / "metrics.csv")
    assert metrics[["samples", "mine"]].values.tolist() == [[10, 0.5], [20, 0.5], [30, 0.5]]
    assert metrics["elo"].notna().tolist() == [False, False, True]
    assert (weights(result.best), result.recipe.width) == ({"count": [3]}, 5)
    with pytest.raises(InputError, match="learner of your own"):
        marbles_agents.load(tmp_path, SHORT)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"opponent": "expert", "opponents": ["greedy"]}, "only one of the two"),
        ({"partners": ["greedy"], "rules": "jokers-solo"}, "plays alone"),
        ({"partners": ["greedy"], "scripted_partners": 0}, "which is 0"),
        ({"partners": []}, "must name agents"),
        ({"opponents": ["greedy"] * 17}, "at most 16"),
        ({"opponents": ["gredy"]}, 'opponents: .*Did you mean "greedy"'),
        ({"features": "rwa"}, 'Did you mean "raw"'),
        ({"callback": "stop"}, "module:name"),
        ({"reward": "no_such_module:double"}, "reward no_such_module:double: there is no module"),
        ({"reward": double, "algorithm": "td"}, "reward is a setting of ppo"),
    ],
)
def test_parts_that_cannot_work_are_refused_before_any_folder_is_made(tmp_path, settings, problem):
    with pytest.raises(InputError, match=problem):
        train(out=tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())


def scaled(factor):
    return lambda step: factor * step.reward


def test_resume_refuses_a_part_that_is_missing_or_changed(tmp_path):
    parts = {"reward": scaled(2), "features": few_features, "partners": ["greedy"]}
    train(SMALL, tmp_path, callback=after_one_update, **parts)
    assert settings_of(tmp_path)["recipe"]["features"].endswith(":few_features")
    for change, problem in [
        ({"reward": scaled(3)}, "the code of reward, .* has changed"),
        ({"reward": lambda step: step.reward}, "the code of reward"),
        ({"reward": "team"}, "and is now team"),
        ({"features": "basic"}, "and is now basic"),
        ({"partners": ["expert"]}, "partners was greedy and is now expert"),
    ]:
        with pytest.raises(InputError, match=problem):
            train(out=tmp_path, resume=True, **parts | change)
    with pytest.raises(InputError, match=r"features is your own.*--features"):
        train(out=tmp_path, resume=True, reward=scaled(2))
    with pytest.raises(InputError, match="features of your own"):
        marbles_agents.load(tmp_path, SHORT)
    assert train(out=tmp_path, resume=True, reward=scaled(2), features=few_features).finished


def test_a_policy_on_own_features_can_start_a_run(tmp_path):
    first = train(SMALL, tmp_path / "first", features=few_features, samples=1)
    with pytest.raises(InputError, match="features of your own"):
        train(SMALL, tmp_path / "second", start_from=first.folder)
    second = train(SMALL, tmp_path / "second", start_from=first.folder, features=few_features, learning_rate=0)
    assert weights(second.policy) == weights(first.best)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Returns whether the module `mine_for_parts` has been imported since it was last asked."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine_for_parts.py").write_text(MODULE)

    def imported():
        was = (tmp_path / "imported").exists()
        (tmp_path / "imported").unlink(missing_ok=True)
        sys.modules.pop("mine_for_parts", None)
        return was

    yield imported
    imported()


@pytest.mark.parametrize(
    "setting",
    [
        *({name: "mine_for_parts:double"} for name in ("reward", "features", "algorithm", "network", "callback")),
        {"opponent": "search:mine_for_parts:make@4"},
        {"partners": ["greedy", "mine_for_parts:make"]},
        {"opponents": "cmd:touch imported"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_recipe_file_never_starts_code(tmp_path, mine, capsys, setting):
    assert main(["train", recipe_file(tmp_path, SMALL | setting)]) == 2
    assert "a file never starts your code" in capsys.readouterr().err
    assert not mine()


def test_the_command_line_names_parts_and_must_name_them_again(tmp_path, mine, capsys):
    flags = ["--reward", "mine_for_parts:double", "--opponents", "random,mine_for_parts:make", "--out", "run"]
    assert main(["train", recipe_file(tmp_path, SMALL), *flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["finished"]
    assert mine()
    assert settings_of(tmp_path / "run")["recipe"]["opponents"] == ["random", "mine_for_parts:make"]
    assert main(["train", "--resume", "--out", "run"]) == 2
    assert main(["match", "run", "random", "--games", "2", "--rules", "run/rules.toml"]) == 0
    assert not mine()
    assert main(["train", "--resume", *flags]) == 0
    assert mine()
    (tmp_path / "mine_for_parts.py").write_text(MODULE.replace("2 *", "30 *"))
    assert main(["train", "--resume", *flags]) == 2
    assert "the code of reward" in capsys.readouterr().err


def test_a_recipe_object_carries_its_parts():
    recipe = load_recipe(load_recipe(reward=double, partners="greedy, expert"), seed=1)
    assert (recipe.reward.code, recipe.partners) == (double, ("greedy", "expert"))
    assert json.loads(json.dumps(recipe.as_json()))["reward"].endswith(":double")


DECLARING = """
from dataclasses import dataclass
import numpy as np
from marbles_agents import load
from marbles_training import Learner, RunConfig, setting

class Stepping(Learner):
    @dataclass(frozen=True, kw_only=True)
    class Config(RunConfig):
        stride: int = setting(5, "samples in 100% of the iterations")
    def iterate(self, iteration, progress): return {"samples": self.job.recipe.stride}
    def weights(self): return {"none": np.zeros(1)}
    tensors = weights
    def restore(self, tensors): pass
    def agent(self, name, weights): return load("greedy", self.job.recipe.rules)
"""


def test_a_declared_setting_is_a_flag_a_line_of_a_recipe_and_can_be_swept(tmp_path, mine, capsys):
    (tmp_path / "mine_for_parts.py").write_text(DECLARING)
    recipe = recipe_file(tmp_path, {"rules": SHORT, "samples": 1, "rating_games": 2, "threads": 1, "stride": 7})
    words = ["train", recipe, "--algorithm", "mine_for_parts:Stepping", "--json"]
    with pytest.raises(SystemExit):
        main([*words, "--help"])
    assert "100% of the iterations; default: 5" in " ".join(capsys.readouterr().out.split())
    for flags in (["--out", "run"], ["--stride", "8"], ["--sweep", "stride=2,3", "--out", "grid"]):
        assert main([*words, *flags]) == 0
    assert [json.loads(line)["samples"] for line in capsys.readouterr().out.splitlines()] == [7, 8, 2, 3]
    for flags, cause in [
        (["--stride", "x"], "stride must be a whole number"),
        (["--entropy", "1"], "entropy is a setting of ppo"),
        (["--stride", "8", "--resume", "--out", "run"], "stride was 7 and is now 8"),
    ]:
        assert main([*words, *flags]) == 2
        assert cause in capsys.readouterr().err
    sys.modules.pop("mine_for_parts")
    assert compare("grid", 2).settings == ["stride"]
    assert "mine_for_parts" not in sys.modules
