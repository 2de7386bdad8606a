"""The set-up form has every option, and speaks of them by its own labels."""

import json
import re

import pytest

from marbles_app.web.form import form_for, house_rules, page_rules, page_spelling, presets
from marbles_app.web.labels import LABELS
from marbles_envs import InputError, load_rules
from marbles_envs.rules import OPTION_NAMES, PRESETS

HOUSE = {"preset": "keezen", "players": 6, "teams": 3, "decks": 3, "cards": {"K": ["out", "sweep 13"], "2": []}}


def test_every_option_and_every_preset_is_on_the_form():
    forms = {game["preset"]: form_for(load_rules(game["preset"])) for game in presets()}
    for rules in map(load_rules, PRESETS):
        form = forms[rules.game]
        assert {option["name"] for option in form["options"]} | {"players", "teams", "cards"} == set(OPTION_NAMES)
        tables = [
            page_rules({"preset": rules.game, "players": t["players"], "teams": t["teams"]}) for t in form["tables"]
        ]
        assert rules in tables


@pytest.mark.parametrize("rules", [*PRESETS, HOUSE], ids=str)
def test_what_the_form_shows_comes_back_as_the_same_rules(rules):
    rules = load_rules(rules)
    form = json.loads(json.dumps(form_for(rules)))

    def as_typed(value):
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    typed = {option["name"]: as_typed(option["value"]) for option in form["options"]}
    typed["cards"] = {card["card"]: as_typed(card["powers"]) for card in form["cards"]}
    assert page_rules(page_spelling(rules) | typed) == page_rules(page_spelling(rules)) == rules


def test_house_rules_are_listed_in_the_forms_words_with_the_way_back_to_the_standard_game():
    form = form_for(load_rules(HOUSE | {"passing": "none", "exchange": True}))
    assert form["houseRules"] == [
        "Partners exchange a card after each deal: yes",
        "Passing other marbles: never",
        "Packs of cards: 3",
        "Card 2: no move",
        "Card K: bring a marble out, or sweep forward 13",
    ]
    assert "No passing" in form["about"]
    assert house_rules(page_rules(form["standard"])) == []
    assert not any(house_rules(load_rules(preset)) for preset in PRESETS)


def test_powers_are_read_as_people_type_them():
    typed = page_rules({"preset": "tock", "cards": {"A": " Out 1;11,", "K": "Sweep 13,-4"}})
    assert typed == load_rules("tock", cards={"A": ["out", 1, 11], "K": ["sweep 13", -4]})


@pytest.mark.parametrize(
    ("game", "changes", "fields"),
    [
        ("tock", {"marbles": "9"}, ["marbles"]),
        ("tock", {"corner": 12}, ["corner", "section", "entrance"]),
        ("tock", {"deals": "5, 9"}, ["deals"]),
        ("tock", {"deals": ""}, ["stuck", "deals"]),
        ("tock", {"forget_draw": 0.5}, ["forget_draw", "deals"]),
        ("tock", {"copies": 1, "jokers": 0}, ["deals", "copies", "jokers"]),
        ("jokers", {"guard": "start", "knock_own": True}, ["partner_hit", "guard", "knock_own"]),
        ("jokers", {"exchange": True}, ["exchange", "deals"]),
        ("dog", {"teams": 4, "exchange": True}, ["exchange"]),
        ("dog", {"copies": 16, "jokers": 16}, ["copies", "jokers"]),
        ("dog", {"cards": {"Q": "fly"}}, ["Card Q"]),
        ("dog", {"cards": {"8": "split"}}, ["Card 7", "Card 8"]),
    ],
    ids=str,
)
def test_an_error_names_the_forms_fields_and_no_key_of_a_file(game, changes, fields):
    with pytest.raises(InputError) as refusal:
        page_rules({"preset": game} | changes)
    message = str(refusal.value)
    assert [field for field in fields if f"“{LABELS.get(field, field)}”" not in message] == []
    assert not re.search(r"[_=]|\[\]", message)
