"""One recipe with several seeds."""

import json
import shutil
from pathlib import Path

import pytest
from tiny_runs import BRIEF, STORED, recipe_file, settings_of, stop_at

from marbles_agents.policy.storing import read_policy
from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import compare, load_recipe, sweep


def test_several_seeds_run_from_a_recipe_file_with_flags_laid_over_it(tmp_path, capsys):
    (tmp_path / "short.toml").write_text('preset = "tock"\nmarbles = 1\nmax_turns = 40\n')
    text = 'Rules = "short.toml"\r\nminutes = "50"\r\n GAMES = 64\r\nsteps = 4\r\nrating-games = 2\r\n'
    (tmp_path / "recipe.toml").write_text(text, encoding="utf-16", newline="")
    flags = ["--seeds", "3,4", "--samples", "200", "--entropy", "0.5", "--out", str(tmp_path / "out"), "--json"]
    assert main(["train", str(tmp_path / "recipe.toml"), *flags]) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [result["seed"] for result in results] == [3, 4]
    recipe = load_recipe(read_policy(results[1]["policy"]).about["recipe"])
    assert (recipe.minutes, recipe.samples, recipe.entropy) == (None, 200, 0.5)
    assert (recipe.games, recipe.rules.marbles) == (64, 1)


def test_a_stopped_study_goes_on_with_its_own_recipe_and_seeds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    study = Path("runs", "seeds-1")
    with monkeypatch.context() as stopping:
        stop_at(stopping, 1)
        assert main(["train", recipe_file(tmp_path, BRIEF), "--seeds", "1,2"]) == 130
    assert capsys.readouterr().err.endswith(f"train --resume --out {study}\n")
    assert main(["train", "--resume", "--out", str(study), "--seeds", "2", "--entropy", "1"]) == 2
    assert "entropy was 0.02" in capsys.readouterr().err
    assert main(["train", "--resume", "--json"]) == 0
    assert [json.loads(line)["seed"] for line in capsys.readouterr().out.splitlines()] == [1, 2]
    assert load_recipe(settings_of(study / "seed-2")["recipe"]) == load_recipe(BRIEF, seed=2)
    assert sorted(path.name for path in study.glob("seed-*")) == ["seed-1", "seed-2"]


def test_a_study_stored_without_a_plan_gives_a_later_seed_the_recipe_of_the_first(tmp_path, monkeypatch):
    shutil.copytree(STORED / "run-basic", tmp_path / "seed-0")
    stop_at(monkeypatch, 1)
    assert main(["train", "--resume", "--out", str(tmp_path), "--seeds", "5"]) == 130
    first, later = (settings_of(tmp_path / name)["recipe"] for name in ("seed-0", "seed-5"))
    assert load_recipe(later) == load_recipe(first, seed=5)


def test_a_study_takes_more_seeds_of_its_own_recipe_and_no_other(quick, tmp_path):
    sweep(quick, tmp_path, seeds=[1], threads=1)
    with pytest.raises(InputError, match="study with another td_lambda"):
        sweep(quick, tmp_path, seeds=[2], td_lambda=0.9)
    with pytest.raises(InputError, match="--resume"):
        sweep(quick, tmp_path, seeds=[1, 2])
    assert sweep(quick, tmp_path, over={"seed": [2]}, threads=1).finished
    assert [row["seeds"] for row in compare(tmp_path, 2).runs] == [[1, 2]]
