"""Recipes."""

import dataclasses
import os
from pathlib import Path

import pytest
from tiny_runs import Linear

from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import Recipe, TDConfig, load_recipe, setting, train
from marbles_training.job.migration import as_it_ran
from marbles_training.settings import resumed_recipe, settings_from


def test_an_empty_recipe_is_not_taken_for_the_default_one(tmp_path):
    (tmp_path / "r.toml").write_text("")
    with pytest.raises(InputError, match="no settings"):
        load_recipe(tmp_path / "r.toml")


def test_a_misspelt_setting_names_the_file_and_the_right_one(tmp_path):
    (tmp_path / "r.toml").write_text("entropi = 0.1")
    with pytest.raises(InputError, match=r'r\.toml: unknown setting "entropi". Did you mean "entropy"'):
        load_recipe(tmp_path / "r.toml")


def test_a_recipes_foresight_is_read_as_the_feature_set_and_is_no_keyword():
    foresight = load_recipe(features="foresight")
    assert load_recipe({"Foresight": "yes"}) == load_recipe({"foresight": False}, features="Foresight") == foresight
    assert load_recipe({"foresight": False}) == load_recipe()
    assert not hasattr(foresight, "foresight")
    with pytest.raises(InputError, match="Leave out foresight"):
        load_recipe({"features": "basic", "foresight": True})
    with pytest.raises(InputError, match="unknown setting"):
        load_recipe(foresight=True)


def test_a_recipe_is_the_config_of_its_algorithm():
    recipe = Recipe(algorithm="TD", td_lambda="0.5", device="cpu")
    assert (isinstance(recipe, Recipe), type(recipe), recipe.td_lambda) == (True, TDConfig, 0.5)
    assert not hasattr(recipe, "entropy")
    assert dataclasses.replace(recipe, seed=3) == load_recipe(recipe.as_json(), seed=3)
    assert load_recipe(Recipe(games=64), algorithm="td").games == 64


@pytest.mark.parametrize(("algorithm", "shown", "hidden"), [("td", "--revive", "--clip"), ("ppo", "--clip", "--vary")])
def test_the_help_has_the_settings_of_the_algorithm_and_no_others(capsys, algorithm, shown, hidden):
    with pytest.raises(SystemExit):
        main(["train", "--help", "--algorithm", algorithm])
    text = capsys.readouterr().out
    assert (shown in text, "--minutes" in text, hidden in text) == (True, True, False)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "td", "revive": True}, "revive has no effect without start_from"),
        ({"algorithm": "td", "varied_games": 0.9}, "varied_games has no effect without vary"),
        ({"algorithm": "td", "vary": {"marbles": 2}, "varied_games": 0}, "vary has no effect with varied_games = 0"),
        ({"algorithm": "td", "scripted_partners": 0.5}, "scripted_partners has no effect without partners"),
        ({"opponent": "greedy", "past_opponents": 0.5}, "past_opponents has no effect with opponent = greedy"),
        ({"opponent": "greedy", "scripted_opponents": 0.5}, "scripted_opponents has no effect with opponent"),
        ({"rules": "jokers-solo", "past_partners": 0.2}, "past_partners has no effect with rules = jokers-solo"),
        ({"network": Linear, "move_width": 32}, "move_width has no effect with network"),
        ({"start_from": "champion", "width": 32}, "width has no effect with start_from = champion, which passes on"),
    ],
)
def test_a_setting_with_no_effect_opens_in_a_recipe_and_begins_no_run(tmp_path, settings, cause):
    for begin in (lambda: train(load_recipe(settings), tmp_path), lambda: train(out=tmp_path, **settings)):
        with pytest.raises(InputError, match=cause):
            begin()
    assert not list(tmp_path.iterdir())


def test_a_stored_run_that_lacks_a_setting_gets_the_value_that_it_had_before():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Later(TDConfig):
        noise: float = setting(0.3, "added since", before=0)

    assert Later(**as_it_ran(load_recipe(algorithm="td").as_json(), Later)).noise == 0


def test_master_in_the_settings_of_an_earlier_release_stays_the_agent_that_it_was():
    recipe = {"algorithm": "td", "opponents": ["master", "master", "greedy"], "entropy": 0.02}
    stored = settings_from({"format_version": 2, "processes": 1, "recipe": recipe, "digests": {"opponents 2": "0"}})
    assert stored.recipe["opponents"] == ["master-1", os.path.join(".", "master"), "greedy"]
    stored = settings_from({"format_version": 2, "processes": 1, "recipe": {"opponent": "master"}})
    assert resumed_recipe(stored, {"opponent": "master"}, Path("run"), begun=True).opponent == "master-1"


def test_the_default_does_not_stand_for_the_stored_features_of_a_user():
    recipe = {"algorithm": "ppo", "start_from": "gone", "features": "unnamed:features"}
    stored = settings_from({"format_version": 3, "processes": 1, "recipe": recipe})
    with pytest.raises(InputError, match="features was unnamed:features and is now basic"):
        resumed_recipe(stored, {"features": "basic"}, Path("run"), begun=True)
