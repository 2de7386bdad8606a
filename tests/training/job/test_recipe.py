"""Recipes."""

import dataclasses
from pathlib import Path

import pytest

from marbles_envs import InputError
from marbles_training import Recipe, load_recipe


def test_an_empty_recipe_is_not_taken_for_the_default_one(tmp_path):
    (tmp_path / "r.toml").write_text("")
    with pytest.raises(InputError, match="no settings"):
        load_recipe(tmp_path / "r.toml")


def test_a_misspelt_setting_names_the_file_and_the_right_one(tmp_path):
    (tmp_path / "r.toml").write_text("entropi = 0.1")
    with pytest.raises(InputError, match=r'r\.toml: unknown setting "entropi". Did you mean "entropy"'):
        load_recipe(tmp_path / "r.toml")


def test_the_manual_has_every_setting_with_its_default():
    docs = Path(__file__).parents[3] / "docs"
    manual = "".join((docs / name).read_text(encoding="utf-8") for name in ("training.md", "master.md"))
    for setting in dataclasses.fields(Recipe):
        default = "" if setting.default in (None, ()) else f" {str(setting.default).lower()} |"
        assert f"| `{setting.name}` |{default}" in manual


def test_foresight_is_another_spelling_of_the_feature_set():
    basic, foresight = Recipe(), Recipe(features="foresight")
    assert (basic.features, basic.foresight, foresight.foresight) == ("basic", False, True)
    for recipe in (
        Recipe(foresight=True),
        load_recipe(basic, foresight="yes"),
        load_recipe({"foresight": False}, features="Foresight"),
        load_recipe(foresight.as_json()),
        dataclasses.replace(basic, foresight=True),
        dataclasses.replace(basic, features="foresight"),
        dataclasses.replace(foresight, seed=0),
    ):
        assert recipe == foresight
    for change in ({"foresight": False}, {"features": "basic"}):
        assert load_recipe(foresight, **change) == dataclasses.replace(foresight, **change) == basic
    with pytest.raises(InputError, match="Leave out foresight"):
        load_recipe(features="basic", foresight=True)
