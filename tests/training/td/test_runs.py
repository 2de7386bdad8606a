"""td as a run: it learns, repeats, resumes, and shares the job's machinery with PPO."""

import random
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from generated import some_rules
from tiny_runs import recipe_file, torchrun
from twin import mid_game, same_weights

import marbles_agents
from marbles_agents.value.mixture import Mixture
from marbles_agents.value.storing import read_master
from marbles_app.cli import main
from marbles_envs import InputError, load_rules
from marbles_training import load_recipe, match, train
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.td import model, rounds
from marbles_training.td.households import draw_households
from marbles_training.td.learner import TDLearner

SHORT = {"preset": "tock", "marbles": 1, "max_turns": 200}
TINY = {"algorithm": "td", "rules": SHORT, "samples": 60_000, "games": 64, "steps": 2, "width": 64}
TINY |= {"ratings": 2, "rating_games": 2, "threads": 1, "checkpoint_seconds": 0}
TINY |= {"styled_games": 0.3, "past_games": 0.3}
UNCHANGED = {"samples": 500, "games": 16, "learning_rate": 0, "ratings": 1, "rating_games": 2, "threads": 1}


def same(first, second):
    return same_weights(read_master(first).weights, read_master(second).weights)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(TINY, tmp_path_factory.mktemp("td"))


def test_it_learns_to_beat_greedy_from_nothing(tmp_path):
    rules = {"preset": "tock", "marbles": 2}
    result = train(out=tmp_path, algorithm="td", rules=rules, samples=400_000, games=128, minibatch=256, rating_games=2)
    assert match(result.agent, "greedy", rules, 1000, seed=1).low > 0.55


def test_a_run_has_curves_ratings_and_agents(whole):
    metrics = pd.read_csv(whole.folder / "metrics.csv")
    assert metrics["samples"].iloc[-1] == whole.samples >= 60_000
    assert metrics["value_error"].between(0, 1).all()
    assert metrics["win_rate"].notna().sum() == 2
    for path in (whole.folder, whole.policy, whole.folder / "policies" / "001.safetensors"):
        assert match(path, "search:" + str(whole.folder) + "@2", SHORT, 2, luck=whole.folder).games == 2


def test_threads_change_no_result_and_the_seed_does(tmp_path, whole):
    assert same(train(TINY, tmp_path / "a", threads=3).policy, whole.policy)
    assert not same(train(TINY, tmp_path / "b", seed=1).policy, whole.policy)


def test_a_killed_run_resumes_to_the_very_weights_of_one_never_stopped(tmp_path, whole):
    command = [sys.executable, "-m", "marbles_app", "train", recipe_file(tmp_path, TINY), "--out", "run"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not any(int(path.stem) >= 4 for path in tmp_path.glob("run/checkpoints/0*.safetensors")):
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    assert read_master(tmp_path / "run" / "last.safetensors").about["samples"] < whole.samples
    resumed = train(out=tmp_path / "run", resume=True)
    assert same(resumed.policy, whole.policy)
    assert same(resumed.best, whole.best)


def test_two_processes_under_torchrun_come_to_the_weights_of_one(tmp_path, whole):
    torchrun(tmp_path, "-m", "marbles_app", "train", recipe_file(tmp_path, TINY), "--out", "run")
    assert same(tmp_path / "run" / "last.safetensors", whole.policy)


class ThreadRanks(Ranks):
    """Threads in place of processes. `group` is a barrier, and a list with a place for each."""

    def _from_all(self, array):
        barrier, places = self.group
        places[self.rank] = np.array(array)
        barrier.wait()
        gathered = np.stack(places)
        barrier.wait()
        return gathered


def learned(ranks, cores, settings):
    with ThreadPoolExecutor(cores) as threads:
        recipe = load_recipe(TINY | {"games": 16} | settings)
        learner = TDLearner(Job(recipe, ranks, [], threads, cores=cores))
        learner.begin()
        for iteration in (1, 2, 3):
            learner.job.pool.append(learner.weights())
            learner.iterate(iteration, 0)
        return {name: array.tobytes() for name, array in learner.tensors().items()}


@pytest.mark.parametrize(("processes", "cores", "minibatch"), [(3, 1, 1024), (3, 2, 64), (2, 2, 2048)])
def test_every_process_holds_what_one_would_even_with_fewer_chunks_or_tasks_than_processes(
    processes, cores, minibatch, monkeypatch
):
    monkeypatch.setattr(model, "SHARED_FROM", 0)
    settings = {"minibatch": minibatch, "rules": {"preset": "tock", "max_turns": 400}}
    group = threading.Barrier(processes, timeout=300), [None] * processes
    with ThreadPoolExecutor(processes) as threads:
        ranks = [ThreadRanks(rank, processes, group) for rank in range(processes)]
        shared = list(threads.map(lambda own: learned(own, cores, settings), ranks))
    alone = learned(Ranks(), 1, settings)
    assert [[name for name in alone if own[name] != alone[name]] for own in shared] == [[]] * processes


@pytest.mark.parametrize("setting", ["styled_games", "past_games"])
def test_styles_and_past_selves_change_what_is_learned_and_repeat(setting):
    without, first, second = (learned(Ranks(), 1, {setting: share})["rows"] for share in (0, 0.9, 0.9))
    assert [first == second, first == without] == [True, False]


def test_a_run_under_any_rules_gives_a_master_that_plays_them_all_in_silence(tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "HOUSEHOLDS", 10)
    train(TINY, tmp_path, any_rules=True, varied_games=1, samples=3000, games=16)
    file = read_master(tmp_path)
    assert file.mixture.any_rules
    assert {"held", "unseen", "stuck", "open", "gift"}.isdisjoint(file.weights.groups)  # they tell cards by name
    with warnings.catch_warnings(action="error"):
        for seed in range(6):
            rules = some_rules(random.Random(seed), "family")
            observations, masks = mid_game(rules, 4, 20)
            assert masks[range(4), marbles_agents.load(tmp_path, rules).act_batch(observations, masks)].all()


def test_house_rules_are_changes_to_the_rules_of_the_run_within_what_vary_allows():
    own = Mixture(load_rules("dog", max_turns=777), {"players": [6], "teams": [2, 3]}, house_rules=True)
    drawn = draw_households(40, np.random.default_rng(0), own)
    assert {(rules.game, rules.max_turns, rules.players, rules.teams) for rules in drawn} == {
        ("dog", 777, 6, 2),
        ("dog", 777, 6, 3),
    }
    assert len(drawn) == 40
    assert len(set(drawn)) > 20


def test_one_run_learns_a_mixture_of_tables(tmp_path, capsys):
    flags = ["--rules", "jokers", "--vary", "players = [2, 3, 8], teams = [2, 3], marbles = 1", "--varied-games", "1"]
    small = ["--samples", "3000", "--games", "32", "--rating-games", "2", "--width", "64"]
    assert main(["train", "--algorithm", "td", *flags, *small, "--out", str(tmp_path)]) == 0
    for players, teams in [(2, 2), (3, 3), (8, 2)]:
        rules = {"preset": "jokers", "players": players, "teams": teams, "marbles": 1}
        assert match(tmp_path, "random", rules, teams).games == teams
    with pytest.raises(InputError, match="cannot play"):
        marbles_agents.load(tmp_path, {"preset": "jokers", "players": 6})


def test_a_run_that_starts_from_a_master_takes_its_algorithm_rules_and_weights(tmp_path, whole):
    result = train(UNCHANGED, tmp_path, start_from=whole.folder)
    assert (result.recipe.algorithm, result.recipe.rules, result.recipe.width) == ("td", whole.recipe.rules, 64)
    assert same(whole.best, result.policy)


@pytest.mark.parametrize(("name", "rules"), [("master-1", "tock"), ("master-1", "dog"), ("master", "keezen")])
def test_a_run_from_a_shipped_master_begins_as_nearly_the_same_player(tmp_path, name, rules):
    flags = [word for setting, value in UNCHANGED.items() for word in (f"--{setting.replace('_', '-')}", str(value))]
    assert main(["train", "--start-from", name, "--rules", rules, *flags, "--out", str(tmp_path)]) == 0
    shipped, begun = (marbles_agents.load(agent, rules) for agent in (name, tmp_path / "last.safetensors"))
    assert begun.weights.version.number == 2
    observations, masks = mid_game(rules, 300)
    assert np.abs(begun.win_chances(observations) - shipped.win_chances(observations)).mean() < 0.005
    values = shipped.action_values(observations)
    assert (np.nanmax(values, axis=1) - values[range(300), begun.act_batch(observations, masks)]).mean() < 0.001


def test_games_against_a_frozen_opponent_repeat_on_any_number_of_threads(tmp_path):
    settings = TINY | {"opponent": "random", "games": 256, "samples": 5000, "styled_games": 0, "past_games": 0}
    assert same(*(train(settings, tmp_path / str(threads), threads=threads).policy for threads in (1, 2)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "td", "entropy": 0.5}, "entropy is a setting of ppo"),
        ({"td_lambda": 0.9}, "td_lambda is a setting of td"),
        ({"algorithm": "td", "width": 100}, "multiple of 64"),
        ({"algorithm": "td", "games": 65536, "steps": 2}, "one round"),
        ({"algorithm": "td", "vary": "players = [5]"}, "does not divide"),
        ({"algorithm": "td", "vary": {"marbles": 2}, "opponent": "greedy"}, "one set of rules"),
        ({"algorithm": "td", "any_rules": True, "opponent": "greedy"}, "one set of rules"),
        ({"algorithm": "td", "any_rules": True, "vary": {"marbles": 2}}, "vary has no effect with any_rules"),
        ({"algorithm": "td", "any_rules": True, "varied_games": 0}, "any_rules has no effect with varied_games = 0"),
        ({"algorithm": "td", "opponent": "greedy", "styled_games": 0.5}, "styled_games has no effect with opponent"),
        ({"algorithm": "td", "opponent": "greedy", "past_games": 0.5}, "past_games has no effect with opponent"),
        ({"algorithm": "td", "without": "held"}, 'unknown group of inputs "held"'),
        ({"algorithm": "td", "opponents": ["greedy"], "scripted_opponents": 1, "any_rules": True}, "any_rules has no"),
        ({"algorithm": "td", "start_from": "champion"}, "only ppo"),
        ({"algorithm": "ppo", "start_from": "master"}, "only td"),
        ({"algorithm": "td", "network": dict, "width": 64}, "width has no effect with network"),
        ({"algorithm": "td", "device": "cuda"}, "device has no effect without network"),
        ({"start_from": "mastr", "td_lambda": 0.5}, 'Did you mean "master"'),
        ({"algorithm": "tdd"}, 'Did you mean "td"'),
    ],
)
def test_settings_that_do_not_go_together_are_refused_before_any_folder_is_made(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_a_bare_flag_is_true(capsys):
    assert main(["train", "--algorithm", "td", "--any-rules", "--varied-games", "0"]) == 2
    assert "any_rules has no effect" in capsys.readouterr().err


def test_ppo_stays_the_default():
    assert load_recipe().algorithm == "ppo"
