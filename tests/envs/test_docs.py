"""The pages on rules, environments and files say what the code does."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from marbles_envs import Layout, load_rules
from marbles_envs.position import KEYS, read_position
from marbles_envs.rules import OPTION_NAMES, PRESETS

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)
    assert found
    return found


def first_column(name):
    return set(re.findall(r"^\| `(\w+)` \|", page(name), re.MULTILINE))


def test_the_sample_files_load():
    assert [load_rules(tomllib.loads(block)).guard for block in blocks("house-rules", "toml")] == ["start"]
    assert blocks("advice", "json") == [(DOCS.parent / "examples/position.json").read_text()]
    assert [read_position(json.loads(block)).rules.game for block in blocks("files", "json")] == ["tock"]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_tables_have_every_size_field_option_and_key(preset):
    layout = Layout(preset)
    assert f"| `{preset}` | {layout.observation_size} | {layout.state_size} | {layout.actions} |" in page("encoding")
    assert set(layout.fields(np.zeros(layout.state_size))) <= first_column("encoding")
    assert [name for name in OPTION_NAMES if f"`{name}`" not in page("rules")] == []
    assert set(KEYS) <= first_column("files")
