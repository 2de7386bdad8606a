"""The masters that ship: their files, their tables, and that they work wherever a champion does."""

import hashlib
import json
import random
import warnings
from pathlib import Path

import gymnasium
import pytest
from generated import TABLES, some_rules
from twin import mid_game

import marbles_agents
from marbles_agents.onnx_export import export_onnx
from marbles_agents.shipped.masters import master_path
from marbles_agents.value.storing import read_master
from marbles_app.cli import main
from marbles_envs import BatchEnv, InputError, load_rules
from marbles_envs.rules import GAMES
from marbles_training import load_recipe, match

KEEZEN_CARDS = load_rules("keezen").options()["cards"]
MOVES_OF_MASTER_1 = {
    "tock": "768857b5b1683bb7",
    "jokers": "53fd0da365815487",
    "keezen": "5062ee2a4e91f75d",
    "dog": "0c33b187429cc635",
    "french-tock": "1b555353f3bb6b3d",
}
RECIPES = Path(__file__).parents[3] / "configs" / "masters"
SHIPPED = master_path("master-1", load_rules()).parent


@pytest.mark.parametrize("name", sorted(path.stem for path in SHIPPED.glob("master-*.safetensors")))
def test_a_shipped_network_comes_from_its_recipe(name):
    file = read_master(SHIPPED / f"{name}.safetensors")
    assert file.weights.version.number == int(name.split("-")[1])
    recipe = load_recipe(RECIPES / f"{name.removeprefix('master-1-')}.toml")
    assert load_recipe(file.about["recipe"], threads=None) == recipe


@pytest.mark.parametrize("game", GAMES)
def test_each_game_has_a_small_network_of_master_1_and_gets_the_newest_as_master(game):
    rules = load_rules(game)
    first = master_path("master-1", rules)
    assert first.stem == f"master-1-{game}"
    assert first.stat().st_size <= 3_000_000
    assert master_path("master", rules) == master_path("master-2", rules) == SHIPPED / f"master-2-{game}.safetensors"


@pytest.mark.parametrize(
    ("rules", "network"),
    [
        ({"preset": "dog", "players": 6, "teams": 3, "cards": {"K": ["out"]}}, "master-2-dog"),
        ({"preset": "dog", "cards": dict.fromkeys("2356789", "swap")}, "master-2"),
        ({"preset": "jokers", "players": 7, "teams": 7, "marbles": 3}, "master-2-jokers"),
        ({"preset": "jokers", "passing": "all"}, "master-2"),
        ({"preset": "tock", "marbles": 3}, "master-2-tock"),
        ({"preset": "tock", "teams": 4}, "master-2"),
    ],
)
def test_a_game_keeps_its_own_network_under_the_house_rules_where_that_is_stronger(rules, network):
    assert master_path("master", load_rules(rules)).stem == network


def moves_of(name, game):
    master, batch, digest = marbles_agents.load(name, game), BatchEnv(game, 16, seed=1), hashlib.sha256()
    step = batch.reset()
    for _ in range(300):
        actions = master.act_batch(step.observation, step.action_mask)
        digest.update(actions.astype("<i8").tobytes())
        step = batch.step(actions)
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("game", MOVES_OF_MASTER_1)
def test_master_1_plays_the_same_moves_for_good(game):
    assert moves_of("master-1", game) == MOVES_OF_MASTER_1[game]


@pytest.mark.parametrize(
    ("rules", "moves"),
    [
        ("tock", "61785f1b03fb581e"),
        ("jokers", "ed6c68b7b5726694"),
        ("keezen", "d2709b1dcafe88e1"),
        ("dog", "4d05cb160a12ecb9"),
        ("french-tock", "9e24baeb3cd73156"),
        ({"preset": "tock", "teams": 4}, "24bd388dc365e4a8"),
    ],
)
def test_master_2_plays_the_same_moves_for_good(rules, moves):
    assert moves_of("master-2", rules) == moves


def test_all_shipped_weights_stay_under_30_mb():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) < 30_000_000


@pytest.mark.parametrize(("players", "teams"), TABLES)
@pytest.mark.parametrize("name", ["master", "master-1"])
def test_one_master_knows_every_table_of_jokers(name, players, teams):
    with warnings.catch_warnings(action="error"):
        result = match(name, "random", load_rules("jokers", players=players, teams=teams, marbles=3), 24)
    assert result.low > result.par


def test_master_1_plays_house_rules_by_its_nearest_network_with_a_notice_or_else_names_the_master_that_can():
    keezen_by_another_name = load_rules("keezen").options() | {"preset": "jokers", "cards": {**KEEZEN_CARDS, "Q": 13}}
    assert master_path("master-1", load_rules(keezen_by_another_name)).stem == "master-1-keezen"
    with pytest.warns(UserWarning, match="trained for keezen, and has never played with these rules' card Q"):
        marbles_agents.load("master-1", keezen_by_another_name)
    odd = {"preset": "tock", "players": 6, "cards": dict.fromkeys(["2", "3", "5", "6", "8", "9"], "sweep 4")}
    with pytest.raises(InputError, match=r"no network of master-1 fits tock .*2=\[sweep 4\].* Use master"):
        marbles_agents.load("master-1", odd)


def test_the_tock_master_meets_house_rules_in_silence():
    with warnings.catch_warnings(action="error"):
        marbles_agents.load("master-1", load_rules("tock", centre=False, marbles=3, jack_moves=True, open_hands=True))


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_master_loads_in_silence_and_plays_under_any_rules(game):
    with warnings.catch_warnings(action="error"):
        for seed in range(10):
            rules = some_rules(random.Random(seed), game)
            observations, masks = mid_game(rules, 4, 20)
            assert masks[range(4), marbles_agents.load("master", rules).act_batch(observations, masks)].all()


@pytest.mark.parametrize("teams", [2, 4])  # by tock's own network, and by the generalist
def test_an_export_is_labelled_with_the_house_rules_that_it_was_made_for(tmp_path, teams):
    house = load_rules("tock", passing="all", teams=teams)
    assert export_onnx("master", tmp_path / "m.onnx", house) == house


def test_the_generalist_passes_on_no_rules_of_its_own():
    assert load_recipe(start_from=SHIPPED / "master-2.safetensors").rules == load_rules("tock")


def test_it_plays_in_gymnasium_judges_luck_searches_and_exports(tmp_path, capsys):
    env = gymnasium.make("marbles_envs:Marbles-v0", partner="master", opponents="master-1")
    observation, _ = env.reset(seed=1)
    assert env.step(observation["action_mask"].argmax())[0]["action_mask"].any()
    assert main(["export", "master", str(tmp_path / "m.onnx"), "--rules", "jokers"]) == 0
    capsys.readouterr()
    words = [str(tmp_path / "m.onnx"), "search:master@2", "--rules", "jokers-solo", "--games", "4", "--threads", "1"]
    assert main(["match", *words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["games"] == 4
    assert match("master", "greedy", games=8, luck="master").baseline == "master"
    assert match("master", "greedy", games=2, luck="champion").baseline == "champion"


def test_changing_one_loaded_master_changes_no_other():
    marbles_agents.load("master").weights.embedding[:] = 0
    assert marbles_agents.load("master").weights.embedding.any()
