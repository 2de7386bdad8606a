"""A policy from game records."""

import json

import numpy as np
import pytest
from tiny_runs import BRIEF, STORED, same_weights

import marbles_agents
from marbles_app.cli import main
from marbles_envs import InputError
from marbles_envs.record import record_arrays
from marbles_training import imitate, match, train
from marbles_training.imitation.decisions import read_decisions

RULES = {"preset": "jokers", "players": 2, "teams": 2, "marbles": 2}


@pytest.fixture(autouse=True)
def _few_steps(monkeypatch):
    monkeypatch.setattr("marbles_training.imitation.learner.FEWEST_STEPS", 40)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "games.jsonl"
    match("greedy", "random", RULES, 20, records=path)
    return path


def test_it_learns_the_named_players_moves_and_can_start_a_run(records, tmp_path, capsys):
    assert main(["imitate", str(records), "--player", "Greedy", "--out", str(tmp_path / "copy"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["games"], result["held_out_games"]) == (20, 2)
    assert result["agreement"] > result["chance"] + 0.3
    arrays = record_arrays(records)
    copy, greedy = (marbles_agents.load(name, RULES) for name in (tmp_path / "copy", "greedy"))
    seen = arrays["observations"], arrays["masks"]
    assert (copy.act_batch(*seen) == greedy.act_batch(*seen)).mean() > 0.7
    run = train(BRIEF, tmp_path / "run", rules=RULES, start_from=tmp_path / "copy", learning_rate=0, samples=1)
    assert same_weights(run.policy, tmp_path / "copy")


def test_agreement_is_on_games_that_were_not_learned_from(records, tmp_path):
    result = imitate(records, tmp_path, player="random", held_out=0.3)
    assert result.agreement == pytest.approx(result.chance, abs=0.1)


def test_both_games_of_a_deal_are_held_out_together_and_a_repeated_game_counts_once(records):
    decisions = read_decisions([records, records], None, None, False)
    held = decisions.held_out(0.3, np.random.default_rng(0))
    games = np.unique(decisions.games[held])
    assert (decisions.games.max(), len(games), len(np.unique(games // 2))) == (19, 6, 3)


def test_one_saved_game_of_the_table_will_do_and_a_seed_repeats(tmp_path):
    first, second = (imitate(STORED / "table", tmp_path / name, features="raw") for name in "ab")
    assert (first.games, first.held_out_games) == (1, 0)
    assert 0 < first.held_out_decisions < first.decisions
    assert same_weights(first.folder, second.folder)


def test_bad_input_is_named_and_leaves_no_folder(records, tmp_path):
    out = tmp_path / "out"
    for sources, options, cause in [
        (records, {"player": "gredy"}, 'Did you mean "greedy"'),
        (records, {"rules": "tock"}, "no game of tock"),
        (records, {"features": "foresight"}, "foresight is for"),
        ([STORED / "table", records], {}, "Choose with --rules"),
        (tmp_path, {}, "holds no .json"),
        (tmp_path / "none.jsonl", {}, "cannot read"),
    ]:
        with pytest.raises(InputError, match=cause):
            imitate(sources, out, **options)
    assert not out.exists()
    with pytest.raises(InputError, match="new or empty"):
        imitate(records, records.parent)
