"""Checkpoints: damaged ones, earlier formats, and a game struct that grows."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from tiny_runs import STORED, same_weights

from marbles_agents.policy.storing import read_policy
from marbles_envs import InputError, load_rules
from marbles_envs.engine.structs import GAME
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_training import match, train
from marbles_training.job import checkpoints
from marbles_training.job.tensors import fields_of, structs_from, within


@pytest.mark.parametrize("damage", [lambda data: data[:1000], lambda data: data[:-9] + b"\xff" * 9])
def test_a_damaged_checkpoint_falls_back_and_says_so(stopped, capsys, whole, damage):
    newest = max((stopped / "checkpoints").iterdir())
    newest.write_bytes(damage(newest.read_bytes()))
    assert same_weights(train(out=stopped, resume=True).policy, whole.policy)
    assert f"{newest.name} is damaged" in capsys.readouterr().err


def test_the_raw_games_of_format_1_become_the_same_positions():
    (path,) = checkpoints.checkpoints_in(STORED / "run-foresight")
    tensors, _ = checkpoints.unpack(path.read_bytes())
    games = Games.of(load_rules("tock", marbles=1), structs_from(within("games", tensors), GAME))
    expected = json.loads((STORED / "expected.json").read_text())["run-foresight"]["games"]
    assert [write_position(games, game) for game in (0, 15)] == expected
    assert tensors["league/roles"].shape == (16, 4)


def test_a_run_stored_in_format_1_plays_and_resumes_with_all_its_rows(tmp_path):
    folder = shutil.copytree(STORED / "run-basic", tmp_path / "run")
    assert match(folder, "random", {"preset": "tock", "marbles": 1}, 4).games == 4
    stored = read_policy(folder).about["samples"]
    rows = (folder / "metrics.csv").read_text()
    assert train(out=folder, resume=True).samples > stored > 0
    assert pd.read_csv(folder / "metrics.csv")["samples"].tolist().count(stored) == 1
    assert (folder / "metrics.csv").read_text().startswith(rows)


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(checkpoints, "FORMAT_VERSION", 3)
        checkpoints.write_checkpoint(tmp_path, 1, {}, {})
    with pytest.raises(InputError, match="Upgrade"):
        checkpoints.newest_checkpoint(tmp_path)


def test_stored_fields_fill_a_struct_that_has_since_grown():
    old = np.array([(7, ([1, 2],))], [("turn", "i2"), ("board", [("spots", "i1", (2,))])])
    grown = np.dtype([("new", "i8"), ("board", [("also", "i1"), ("spots", "i2", (3,))]), ("turn", "i4")])
    fields = fields_of(structs_from(fields_of(old), grown))
    expected = {"new": [0], "board/also": [0], "board/spots": [[1, 2, 0]], "turn": [7]}
    assert {name: field.tolist() for name, field in fields.items()} == expected
