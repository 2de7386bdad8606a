"""The first release, 3f6c107, stays whole: its results and the files that it wrote."""

import json
import shutil

import pytest
from release.behaviour import STORED, TABLES, behaviour

import marbles_agents
from marbles_app.table.roster import AgentRoster
from marbles_app.table.saves import Saves
from marbles_app.table.table import Table
from marbles_envs import BatchEnv
from marbles_envs.position import write_position
from marbles_envs.record import read_records
from marbles_training import train

FILES = STORED.parent
EXPECTED = json.loads((FILES / "expected.json").read_text())
SHORT = {"preset": "tock", "marbles": 1}


@pytest.mark.parametrize("name", TABLES)
def test_seeded_games_features_and_the_frozen_agents_are_those_of_the_release(name):
    then, now = json.loads(STORED.read_text())[name], behaviour(name)
    del then["exact"]["search:expert"], then["exact"]["advice"]  # search is not frozen
    assert now["exact"] == then["exact"]
    assert now["close"] == {key: pytest.approx(sums, abs=2e-3) for key, sums in then["close"].items()}
    assert (now["champion"] is None) == (then["champion"] is None)
    if then["champion"]:
        pairs = zip(then["champion"].split(), now["champion"].split(), strict=True)
        clear = [(old, new) for old, new in pairs if "-1" not in (old, new)]
        assert len(clear) > 180
        assert all(old == new for old, new in clear)


@pytest.mark.parametrize("stored", ["run-foresight", "run-foresight/best.safetensors", "foresight.onnx"])
def test_a_stored_policy_judges_as_it_did(stored):
    batch = BatchEnv(SHORT, 32, seed=1)
    for _ in range(30):
        step = batch.step(batch.random_actions())
    chances = marbles_agents.load(FILES / stored, SHORT).win_chances(step.observation)[:, 0]
    assert chances == pytest.approx(EXPECTED["run-foresight"]["win_chances"], abs=1e-4)


def test_a_run_that_was_stopped_half_way_resumes(tmp_path):
    result = train(out=shutil.copytree(FILES / "run-foresight", tmp_path / "run"), resume=True)
    assert result.finished
    assert result.recipe.features == "foresight"
    assert result.samples >= 300 > EXPECTED["run-foresight"]["samples"]


def test_stored_records_replay_and_are_written_alike():
    path = FILES / "games.jsonl"
    for record, line in zip(read_records(path), path.read_text().splitlines(keepends=True), strict=True):
        stored, now = json.loads(line)["rules"], record.rules.options()
        assert stored.items() <= now.items()  # later options are written too
        upgraded = line.replace('"format_version": 1', '"format_version": 2', 1)
        assert record.line() == upgraded.replace(json.dumps(stored), json.dumps(now))


def test_a_saved_table_goes_on_where_it_was(tmp_path):
    saves = Saves(shutil.copytree(FILES / "table", tmp_path / "table"))
    table = Table.resume(saves, AgentRoster(adviser="greedy"), EXPECTED["table"]["name"])
    assert write_position(table.moment.games) == EXPECTED["table"]["position"]
