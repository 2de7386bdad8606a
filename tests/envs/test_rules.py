"""Rules as data, and `marbles rules`."""

import itertools
import json
import pickle
import random
import re
import tomllib
from pathlib import Path

import pytest
import tomli_w
from generated import some_rules

from marbles_app.cli import main
from marbles_envs import InputError, load_rules
from marbles_envs.render.rulebook import rulebook
from marbles_envs.rules import OPTION_NAMES, PRESETS

EXAMPLES = Path(__file__).parents[2] / "configs" / "rules"
ANOTHER_VALUE = {
    **{"players": 6, "teams": 4, "section": 20, "marbles": 3, "entrance": 3, "corner": 4, "deals": [7, 7], "decks": 3},
    **{"help_partner": "seven", "home_entry": "forced", "forget_draw": 0.1, "max_turns": 99, "passing": "none"},
    **{"guard": "start", "partner_hit": "base", "copies": 5, "jokers": 1, "dealer_moves": "cycle", "stuck": "discard"},
    "cards": {"Q": ["sweep 5", "leap"]},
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


def rules_or_refusal(rules, **options):
    try:
        return load_rules(rules, **options)
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("preset", PRESETS)
def test_options_given_in_two_calls_are_as_in_one(preset):
    firsts = [{"marbles": 3}, {"players": 4}, {"teams": 2}, {"teams": 4}, {"teams": 4, "exchange": False}]
    firsts += [{"players": 6}, {"max_turns": 4000}, {"decks": 2}, {"copies": 4}, {"jokers": 4}]
    for first, second in itertools.product(firsts, [{"players": 8}, {"players": 2}, {"teams": 2}, {"jokers": 1}]):
        if not isinstance(rules := rules_or_refusal(preset, **first), str):
            rules = pickle.loads(pickle.dumps(rules))
            assert rules_or_refusal(rules, **second) == rules_or_refusal(preset, **first | second)


@pytest.mark.parametrize("game", ["tock", "jokers", "family"])
def test_rules_come_back_from_their_options_and_their_spelling(game):
    for seed in range(100):
        rules = some_rules(random.Random(seed), game)
        for written in (rules.options(), rules.spelling()):
            assert load_rules(json.loads(json.dumps(written))) == rules
        assert load_rules(tomllib.loads(tomli_w.dumps(rules.options()))) == rules
        assert rules.of_first_release or game == "family"


@pytest.mark.parametrize(
    ("preset", "options", "cause"),
    [
        ("jokres", {}, 'Did you mean "jokers"'),
        ("tock", {"cards": {"A": ["out", "split"]}}, '"steps" on card 7 and "split" on card A'),
        ("keezen", {"cards": {"Joker": "steps"}}, "one kind of seven"),
        ("jokers", {"guard": "start", "centre": True}, 'does not go with guard = "start" or centre = true'),
        ("jokers", {"cards": {"K": "sweep 13"}}, '"sweep 13" on card K. Change that, or set partner_hit = "base"'),
        ("jokers", {"entrance": 0}, "entrance = 0"),
        ("jokers", {"exchange": True}, "no rounds"),
        ("dog", {"teams": 4, "exchange": True}, "needs partners"),
        ("tock", {"deals": []}, 'Set stuck = "discard"'),
        ("tock", {"forget_draw": 0.1}, "without rounds"),
        ("dog", {"copies": 16, "jokers": 9}, "pack of 217"),
        ("dog", {"copies": 1}, "takes 24 cards"),
        ("jokers", {"copies": 2, "jokers": 1}, "need 28 cards"),
        ("dog", {"cards": {"A": 1, "K": 13}}, "brings a marble out"),
        ("keezen", {"cards": {"A": 1, "K": [], "Joker": "out"}}, "brings a marble out"),
        ("dog", {"cards": {"A": ["out", 1, 2, 3, 4]}}, "cards: A: .* at most 4"),
        ("dog", {"cards": {"Q": "sweep 1"}}, 'cards: Q: "sweep 1" is no power'),
        ("dog", {"cards": {"Q": [True]}}, "no power"),
        ("dog", {"cards": {"Q": [0]}}, "no power"),
        ("dog", {"cards": {"Q": [1.5]}}, "no power"),
        ("dog", {"cards": {"Q": 3, "queen": 4}}, '"Q" is given twice'),
        ("dog", {"cards": {"B": 3}}, "unknown card"),
        ("dog", {"cards": ["out"]}, "must give each card its powers"),
        ("tock", {"corner": 12}, "corner must be less than section - entrance"),
        ("tock", {"deals": [8, 6]}, "each of deals"),
        ("tock", {"help_partner": "allways"}, "Choose from: entered, home, never, seven"),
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


def test_cards_are_read_as_people_type_them():
    typed = {"ace": ["11", " Out ", 1.0], 4: "\N{MINUS SIGN}4", "king": "Sweep13", "Q": 12, "JOKER": []}
    clean = {"A": ["out", 1, 11], "4": [-4], "K": ["sweep 13"], "Joker": []}
    assert load_rules("dog", cards=typed) == load_rules("dog", cards=clean)


def test_a_change_to_some_cards_keeps_the_others_and_decks_replace_the_pack():
    rules = load_rules(load_rules("tock", copies=5, cards={"A": ["out", 11]}), cards={"Q": 20}, decks=3)
    assert rules.spelling() == {"preset": "tock", "decks": 3, "cards": {"A": ["out", 11], "Q": [20]}}
    assert load_rules("tock", decks=3, jokers=1).pack == (12,) * 13 + (1,)


def test_a_wild_card_borrows_only_from_the_pack():
    rules = load_rules("keezen", jack_moves=True, cards={"2": ["wild"], "Joker": ["leap"]})
    assert rules.powers[1] == ("out", 1, 3, 5, 6, 8, 9, 10, 11, 12, -4, "split", "swap")


@pytest.mark.parametrize(
    ("rules", "pack", "exchange"),
    [
        ({"preset": "tock", "players": 6}, 112, False),
        ({"preset": "keezen", "players": 6, "teams": 3}, 78, False),
        ({"preset": "french-tock", "players": 8}, 104, True),
        ({"preset": "dog", "players": 3, "teams": 3}, 110, False),
    ],
)
def test_the_pack_and_the_exchange_follow_the_table(rules, pack, exchange):
    assert (sum(load_rules(rules).pack), load_rules(rules).exchange) == (pack, exchange)


@pytest.mark.parametrize("name", OPTION_NAMES)
def test_the_rulebook_follows_every_option_and_the_example_file_shows_it(name):
    usual = load_rules({"forget_draw": "jokers", "corner": "tock"}.get(name, "dog"), exchange=False)
    usual = load_rules("jokers") if name == "partner_hit" else usual
    changed = load_rules(usual, **{name: ANOTHER_VALUE.get(name, not getattr(usual, name))})
    assert rulebook(changed).splitlines()[1:] != rulebook(usual).splitlines()[1:]
    assert re.search(rf"{name}( = |\])", (EXAMPLES / "tock.toml").read_text())


@pytest.mark.parametrize("game", ["tock", "jokers"])
def test_an_example_file_has_its_presets_values(game):
    assert load_rules(EXAMPLES / f"{game}.toml") == load_rules(game)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_marbles_rules_prints_the_options_of_each_example(path, capsys):
    assert main(["rules", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == load_rules(path).options()


def test_marbles_rules_reads_out_tock_unless_told_otherwise(capsys):
    for words, phrases in (
        ([], ["starts 0, 14, 28 and 42", "entrances 54, 12, 26 and 40", "corners are 5, 19, 33 and 47", "forward 15"]),
        (["--rules", "jokers-3v3"], ["seats 0, 2 and 4; seats 1, 3 and 5", "8 backward 8", "12 of each card"]),
    ):
        assert main(["rules", *words]) == 0
        text = " ".join(capsys.readouterr().out.split())
        assert [phrase for phrase in phrases if phrase not in text] == []
