"""Rules as data, and `marbles rules`."""

import json
import random
from pathlib import Path

import pytest
from generated import some_rules

from marbles_app.cli import main
from marbles_envs import InputError, load_rules
from marbles_envs.render.rulebook import rulebook

EXAMPLES = Path(__file__).parents[2] / "configs" / "rules"
ANOTHER_VALUE = {
    **{"players": 6, "teams": 4, "section": 20, "marbles": 3, "entrance": 3, "corner": 4, "deals": [7, 7], "decks": 3},
    **{"help_partner": "home", "home_entry": "forced", "forget_draw": 0.1, "max_turns": 99},
}


@pytest.mark.parametrize(
    ("rules", "players", "teams", "decks", "max_turns"),
    [
        ("jokers", 4, 2, 2, 4000),
        ("jokers-solo", 4, 4, 2, 4000),
        ("jokers-3v3", 6, 2, 3, 6000),
        ({"preset": "jokers-solo", "players": 5}, 5, 5, 3, 5000),
        ({"preset": "Jokers Solo", "Players": "7"}, 7, 7, 4, 7000),
        ({"preset": "jokers", "players": 2}, 2, 2, 2, 2000),
    ],
)
def test_defaults_follow_the_number_of_players(rules, players, teams, decks, max_turns):
    rules = load_rules(rules)
    assert (rules.players, rules.teams, rules.decks, rules.max_turns) == (players, teams, decks, max_turns)


@pytest.mark.parametrize("game", ["tock", "jokers"])
def test_rules_come_back_from_their_options_and_their_spelling(game):
    for seed in range(100):
        rules = some_rules(random.Random(seed), game)
        for written in (rules.options(), rules.spelling()):
            assert load_rules(json.loads(json.dumps(written))) == rules


@pytest.mark.parametrize(
    ("preset", "options", "cause"),
    [
        ("jokres", {}, 'Did you mean "jokers"'),
        ("tock", {"players": 6}, "tock always has players = 4"),
        ("tock", {"decks": 2}, '"decks" is not an option of tock'),
        ("tock", {"corner": 12}, "corner must be less than section - entrance"),
        ("tock", {"deals": [5, 5]}, "must sum to 14"),
        ("tock", {"deals": [8, 6]}, "each of deals"),
        ("tock", {"help_partner": "allways"}, "Choose from: entered, home, never"),
        ("tock", {"centre": "maybe"}, "true or false"),
        ("tock", {"marbles": True}, "whole number"),
        ("jokers", {"players": 5}, "Set teams to 5"),
        ("jokers", {"players": 9}, "from 2 to 8"),
        ("jokers", {"forget_draw": float("nan")}, "from 0 to 1"),
    ],
)
def test_impossible_rules_are_refused_with_the_cause(preset, options, cause):
    with pytest.raises(InputError, match=cause):
        load_rules(preset, **options)


@pytest.mark.parametrize("game", ["tock", "jokers"])
def test_the_rulebook_follows_every_option_and_the_example_file_shows_it(game):
    usual, example = load_rules(game), EXAMPLES / f"{game}.toml"
    assert load_rules(example) == usual
    for name, value in usual.options().items():
        if name != "preset" and (game == "jokers" or name not in ("players", "teams")):
            changed = load_rules(game, **{name: ANOTHER_VALUE.get(name, not value)})
            assert rulebook(changed).splitlines()[1:] != rulebook(usual).splitlines()[1:], name
            assert f"{name} = " in example.read_text()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_marbles_rules_prints_the_options_of_each_example(path, capsys):
    assert main(["rules", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == load_rules(path).options()


def test_marbles_rules_reads_out_tock_unless_told_otherwise(capsys):
    for words, phrases in (
        ([], ["starts 0, 14, 28 and 42", "entrances 54, 12, 26 and 40", "corners are 5, 19, 33 and 47", "forward 15"]),
        (["--rules", "jokers-3v3"], ["seats 0, 2 and 4; seats 1, 3 and 5", "8 backward 8", "3 packs"]),
    ):
        assert main(["rules", *words]) == 0
        text = " ".join(capsys.readouterr().out.split())
        assert [phrase for phrase in phrases if phrase not in text] == []
