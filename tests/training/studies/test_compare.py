"""Runs side by side."""

import json
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tiny_runs import BRIEF, SHORT, STORED, Linear, recipe_file

from marbles_app.cli import main
from marbles_envs import InputError
from marbles_training import compare, match, train
from marbles_training.studies.strength import Strength


@pytest.fixture(scope="module")
def compared(swept):
    return compare(swept, games=40, seed=5)


def test_a_sweep_is_a_row_for_each_combination_with_the_settings_that_differ(compared):
    assert compared.settings == ["td_lambda", "width"]
    assert [tuple(row["settings"].values()) for row in compared.runs] == [(0.3, 64), (0.3, 128), (0.9, 64), (0.9, 128)]
    assert all("cut off" in note for note in compared.notes())


def test_strength_is_the_mean_over_seeds_on_shared_deals(compared, swept):
    first, *_, last = compared.runs
    by_seed = [match(run["folder"], "expert", SHORT, 40, 5).win_rate for run in swept.runs[-3:]]
    assert last["by_seed"] == by_seed
    assert last["low"] < last["win_rate"] == pytest.approx(np.mean(by_seed))
    assert last["lead_low"] < last["lead"] == pytest.approx(last["win_rate"] - first["win_rate"])
    assert first["lead"] is None


def test_a_curve_is_the_mean_of_the_seeds_ratings_in_a_band_from_lowest_to_highest(compared, swept):
    rated = [pd.read_csv(f"{run['folder']}/metrics.csv").dropna(subset="win_rate") for run in swept.runs[:3]]
    curve = compared.runs[0]["curve"]
    for name in ("samples", "cpu_seconds", "win_rate"):
        assert curve[name] == pytest.approx(np.mean([rows[name] for rows in rated], axis=0))
    assert curve["low"] == np.min([rows["win_rate"] for rows in rated], axis=0).tolist()
    assert curve["high"] == np.max([rows["win_rate"] for rows in rated], axis=0).tolist()


def test_with_no_luck_in_the_cards_the_intervals_are_students_and_welchs():
    ours, theirs = [0.6, 0.62, 0.67], [0.5, 0.51, 0.56, 0.49]
    one, other = (Strength(rates, (np.mean(rates),) * 2, np.full(10**6, np.mean(rates))) for rates in (ours, theirs))
    assert one.interval() == pytest.approx(stats.ttest_1samp(ours, 0).confidence_interval())
    welch = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert one.lead_over(other)[1:] == pytest.approx(welch)


def test_a_few_deals_that_agree_leave_a_lead_in_doubt():
    same = Strength([0.5], (0.1, 0.9), np.full(3, 0.5))
    lead, low, high = same.lead_over(same)
    assert low < -0.3 < lead < 0.3 < high


def test_seeds_and_combinations_that_have_not_begun_are_named(swept, tmp_path):
    folder = shutil.copytree(swept.folder, tmp_path / "grid")
    shutil.rmtree(folder / "td_lambda=0.3,width=64" / "seed-2")
    shutil.rmtree(folder / "td_lambda=0.9,width=64")
    result = compare(folder, 2)
    assert [(row["finished"], row["missing_seeds"]) for row in result.runs] == [(False, [2]), (True, []), (True, [])]
    assert result.not_begun == [str(folder / "td_lambda=0.9,width=64")]
    assert "seeds have not begun: 2." in " ".join(compare(folder / "td_lambda=0.3,width=64", 2).notes())


def test_games_that_were_cut_off_are_named_wherever_a_rate_is(quick, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = recipe_file(tmp_path, quick | {"rules": {"preset": "tock", "max_turns": 8}, "samples": 1, "threads": 1})
    for words in (
        ["train", recipe, "--out", "master"],
        ["train", recipe, "--seeds", "1"],
        ["compare", "master", "--games", "2", "--threads", "1"],
        ["teamwork", "greedy", "--rules", "master/rules.toml", "--games", "2", "--threads", "1"],
    ):
        assert main(words) == 0
        assert "cut off" in capsys.readouterr().out
    assert pd.read_csv("master/metrics.csv")["cut_off_share"].tolist() == [1]
    result = train(out="master", resume=True).as_json()
    assert (result["cut_off"], result["folder"]) == (result["games"], os.path.join(".", "master"))


def test_the_command_gives_text_json_and_a_page_that_needs_no_other_file(swept, tmp_path, capsys):
    study = str(swept.folder / "td_lambda=0.3,width=64")
    released = str(shutil.copytree(STORED / "run-basic", tmp_path / "<b>old"))
    words = ["compare", study, released, "--games", "10", "--threads", "1"]
    assert main([*words, "--json", "--report", str(tmp_path / "report")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [(row["run"], row["seeds"]) for row in result["runs"]] == [(study, [1, 2, 3]), (released, [0])]
    assert result == json.loads((tmp_path / "report" / "comparison.json").read_text())
    page = (tmp_path / "report" / "report.html").read_text()
    assert re.findall(r'(?:src|href)="(\w+:)', page) == ["data:"] * 3
    assert "&lt;b&gt;old" in page
    assert "<b>" not in page
    assert main(words) == 0
    text = capsys.readouterr().out
    assert all(words in text for words in ("algorithm", f"{result['runs'][0]['win_rate']:.1%}", "counted no CPU time"))


def test_a_run_with_code_of_its_own_plays_only_if_that_is_named(tmp_path):
    run = train(BRIEF, tmp_path, network=Linear, samples=1)
    (unnamed,) = compare(tmp_path, 10).runs
    assert (unnamed["shared_deals"], unnamed["win_rate"]) == (False, run.match.win_rate)
    assert compare(tmp_path, 10, network=Linear) == compare(run, 10)
    with pytest.raises(InputError, match="Leave out --features"):
        compare(tmp_path, 10, features="mine:features")
    with pytest.raises(InputError, match="--network"):
        compare(tmp_path, 10, against="greedy")


def test_what_is_no_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        compare("expert")
    with pytest.raises(InputError, match="holds no run"):
        compare(tmp_path)
