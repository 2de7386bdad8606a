"""Release 87a3ccb stays whole: `master-1` plays as it did, and what the release stored opens and goes on."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from release.samples import FILES, SHORT, TABLES, chances_of, load_quietly, onlookers, situations
from safetensors.numpy import load_file
from tables import play

from marbles_agents.value.move_inputs import move_inputs
from marbles_app.cli import main
from marbles_app.table.roster import AgentRoster
from marbles_app.table.saves import Saves
from marbles_app.table.table import Table
from marbles_envs import InputError
from marbles_envs.position import write_position
from marbles_envs.record import read_records
from marbles_training import compare, sweep, train

EXPECTED = json.loads((FILES / "expected.json").read_text())


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The working folder in which the release trained."""
    with tarfile.open(FILES / "runs.tar.xz") as archive:
        for member in archive:
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path)


def recipe_in(folder):
    return json.loads(Path(folder, "settings.json").read_text())["recipe"]


def first_layer(tensors):
    """A master's file holds only the rows that are not 0."""
    groups = sorted(name.removesuffix("/rows") for name in tensors if name.endswith("/rows"))
    layer = np.zeros((len(groups), 4096, 64))
    for rows, group in zip(layer, groups, strict=True):
        rows[tensors[f"{group}/numbers"]] = tensors[f"{group}/rows"]
    return layer


@pytest.mark.parametrize("name", TABLES)
def test_the_first_master_judges_and_moves_as_it_did(name):
    with np.load(FILES / "master-1.npz") as stored:
        then = {key.partition("/")[2]: stored[key] for key in stored if key.startswith(f"{name}/")}
    positions, observations, masks = situations(TABLES[name])
    master, kept = load_quietly("master-1", TABLES[name]), then["kept"]
    clear = kept & (then["actions"] >= 0)
    assert clear.sum() > 200
    assert master.act_batch(observations, masks)[clear].tolist() == then["actions"][clear].tolist()
    assert master.win_chances(observations)[kept] == pytest.approx(then["win_chances"][kept], abs=1e-4)
    surest = master.action_chances(observations).max(axis=1)
    assert surest[kept] == pytest.approx(then["action_chances"][kept], abs=2e-3)
    assert master.win_chances(onlookers(TABLES[name], positions[::20])) == pytest.approx(then["onlookers"], abs=1e-4)


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize(
    ("stored", "same_as"), [("master.safetensors",) * 2, ("master.onnx", "master.safetensors"), ("td",) * 2]
)
def test_a_stored_master_judges_as_it_did(stored, same_as):
    assert chances_of(stored) == pytest.approx(EXPECTED[same_as]["chances"], abs=1e-4)


@pytest.mark.usefixtures("runs")
def test_a_stored_export_still_reads_the_inputs_that_it_names():
    session = onnxruntime.InferenceSession("master.onnx")
    about = json.loads(session.get_modelmeta().custom_metadata_map["marbles"])
    inputs, owners, _, wins = move_inputs(situations(SHORT)[1][::4], SHORT, about["groups"])
    (logits,) = session.run(None, {"inputs": inputs})
    chances = np.where(wins, 1, 1 / (1 + np.exp(logits[:, 1] - logits[:, 0])))
    best = [chances[owners == owner].max() for owner in np.unique(owners)]
    assert best == pytest.approx(EXPECTED["master.safetensors"]["chances"], abs=1e-4)


@pytest.mark.usefixtures("runs")
def test_a_stopped_td_run_learns_on_as_the_release_would():
    """Another CPU rounds differently, so the weights need only come far nearer than they were."""
    before = load_file("td/last.safetensors")
    result = train(out="td", resume=True, callback=lambda row: False)
    now = load_file(result.policy)
    assert result.samples > EXPECTED["td"]["samples"]
    with np.load(FILES / "td-resumed.npz") as then:
        for part in (first_layer, lambda tensors: tensors["head/hidden"].astype(float)):
            assert np.linalg.norm(part(now) - part(then)) < 0.05 * np.linalg.norm(part(before) - part(then))
    assert chances_of(result.policy) == pytest.approx(EXPECTED["td resumed"]["chances"], abs=0.01)


@pytest.mark.usefixtures("runs")
def test_a_td_run_with_no_checkpoint_and_with_settings_that_did_nothing_begins():
    assert recipe_in("unbegun")["revive"]
    result = train(out="unbegun", resume=True)
    assert result.finished
    assert (result.recipe.width, list(result.recipe.without)) == (64, ["aim", "sweep"])


@pytest.mark.usefixtures("runs")
def test_a_stopped_ppo_run_with_a_history_opponents_and_a_reward_of_its_own_resumes():
    with pytest.raises(InputError, match="reward"):
        train(out="ppo", resume=True)
    result = train(out="ppo", resume=True, reward="own_reward:in_a_hurry")
    assert result.finished
    assert result.samples >= 400 > EXPECTED["ppo"]["samples"]
    assert (result.recipe.history, list(result.recipe.opponents)) == (2, ["greedy", "master.safetensors"])


@pytest.mark.usefixtures("runs")
def test_a_stopped_study_finishes_its_begun_and_its_planned_seed(capsys):
    assert main(["train", "--resume", "--out", "study", "--json"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2
    assert [recipe_in(f"study/seed-{seed}")["seed"] for seed in (1, 2)] == [1, 2]
    assert [row["seeds"] for row in compare("study", games=4).runs] == [[1, 2]]


@pytest.mark.usefixtures("runs")
def test_a_stopped_sweep_keeps_its_finished_run_and_finishes_the_others():
    finished = Path("sweep/td_lambda=0.2/seed-1/best.safetensors")
    before = finished.read_bytes()
    result = sweep(out="sweep", resume=True, threads=1)
    assert result.finished
    assert [run["settings"] for run in result.runs] == [{"td_lambda": 0.2}] * 2 + [{"td_lambda": 0.6}] * 2
    assert finished.read_bytes() == before
    assert [row["seeds"] for row in compare("sweep", games=4).runs] == [[1, 2], [1, 2]]


def test_stored_records_of_dog_replay_and_keep_every_turn():
    path = FILES / "dog.jsonl"
    for record, line in zip(read_records(path), path.read_text().splitlines(), strict=True):
        then, now = json.loads(line), json.loads(record.line())
        assert then.pop("format_version") <= now["format_version"]
        assert then.pop("rules").items() <= now["rules"].items()
        assert then == {key: now[key] for key in then}


def test_a_table_that_was_saved_in_an_exchange_goes_on(tmp_path):
    saves, then = Saves(shutil.copytree(FILES / "table", tmp_path / "table")), EXPECTED["table"]
    table = Table.resume(saves, AgentRoster(adviser="greedy"), then["name"])
    assert write_position(table.moment.games) == then["position"]
    assert table.view(0).exchange == then["gave"]
    while table.moment.giving:
        table.advance() or play(table, "give")
    assert "Yellow gave you" in table.view(0).exchange
    assert table.notices == []
