"""The log has a word for all that happens without a move."""

import json

import pytest
from tables import (
    begin,
    play,
    position,
)

from marbles_app.web import views
from marbles_app.web.state import seat_view
from marbles_envs import load_rules

PEOPLE = ["person"] * 4
ALL_HOME = ["home2", "home3", "home4"]


def notes_after(tmp_path, start, words, **how):
    table = begin(tmp_path, start, PEOPLE, **how)
    play(table, words)
    return " ".join(table.moment.log[-1].notes)


@pytest.mark.parametrize(
    ("start", "words", "note"),
    [
        (position("tock", [], ["5"]), "fold", "Red had no card to play, and sits out until the next deal."),
        (position("tock", [[1]], ["5"], [], ["2"]), "forward", "Blue has no cards left, and sits out"),
        (position("tock", [[1]], ["5"], [], [], []), "forward", "A new deal: "),
        (position("tock", [[1]], ["5"], [], [], [], stock=[]), "forward", "have been shuffled"),
        (position({"preset": "jokers", "forget_draw": 1}, [[1]], ["5"]), "forward", "Blue forgets to draw"),
        (position("tock", [[1], [15, 17, 19, 21], [], [50]], ["5"]), "to 6", "Blue may now move Green's marbles too."),
        (position("tock", [[1], ["home1", *ALL_HOME]], ["5"]), "to 6", "Blue has every marble home, and now moves"),
    ],
)
def test_what_follows_a_turn_is_told(tmp_path, start, words, note):
    assert note in notes_after(tmp_path, start, words)


@pytest.mark.parametrize("rules", ["tock", "jokers"])
def test_an_ordinary_turn_has_no_note(tmp_path, rules):
    assert notes_after(tmp_path, position(rules, [[1]], ["5", "6"]), "forward 5 to 6") == ""


def test_each_deal_is_told_once_and_the_log_keeps_every_turn(tmp_path):
    table = begin(tmp_path, "tock", ["random"] * 4)
    deals = 0
    while len(table.moment.log) < 120:
        held = table.moment.games.state["hand_sizes"].sum()
        table.advance()
        dealt = table.moment.games.state["hand_sizes"].sum() > held
        assert sum("A new deal" in note for note in table.moment.log[-1].notes) == dealt
        deals += dealt
    assert deals > 5
    assert "deals 5 cards each" in table.moment.opening[0]
    assert [entry.number for entry in table.moment.log] == list(range(1, 121))


def test_teams_are_counted_as_in_the_record(tmp_path):
    table = begin(tmp_path, position("tock", [[53, *ALL_HOME], [], ["home1", *ALL_HOME]], ["2"]))
    play(table, "home1")
    assert views.board_view(table.rules)["places"][0]["team"] == table.moment.record.result()["winner"]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (range(1, 8), "move the marble on 1 forward 7 to 8, sending Blue's marble on 4 to base"),
        ([10, 1, 11, 2, 12, 13, 14], "move the marble on 10 forward 5 to 15; then move the marble on 1 forward 2 to 3"),
        (
            [1, 2, 10, 3, 4, 11, 12],
            "move the marble on 1 forward 2 to 3; then move the marble on 10 forward 3 to 13; "
            "then move the marble on 3 forward 2 to 5, sending Blue's marble on 4 to base",
        ),
    ],
)
def test_a_seven_played_hole_by_hole_is_told_marble_by_marble(tmp_path, steps, words):
    table = begin(tmp_path, position("tock", [[1, 10], [4]], ["7", "2"]), PEOPLE)
    for hole in steps:
        play(table, f"on {hole} forward 1 ")
    assert table.moment.log[0].text == f"plays 7: {words}"


def test_a_player_is_told_what_was_done_to_their_marbles_since_their_last_turn(tmp_path):
    start = position("tock", [[1, 22], [20], [30], [45]], ["3", "5"], ["2", "5"], ["5"], ["J", "5"])
    table = begin(tmp_path, start, PEOPLE)
    for words in ("on 1 forward 3", "forward 2", "on 30 forward 5", "with seat 0's marble on 4"):
        play(table, words)
    view = seat_view(table.moment, 0)
    hits = ["Blue sent your marble from 22 to base.", "Green moved your marble from 4 to 45."]
    assert (view["since"], [hit["text"] for hit in view["hits"]]) == (1, hits)
    play(table, "forward 5")
    assert seat_view(table.moment, 0)["hits"] == []


def test_the_rules_at_the_table_call_the_players_by_their_names():
    rulebook = json.dumps(views.board_view(load_rules("dog"), ["Ann", "Bob", "Cy", "Di"])["rulebook"])
    assert "Ann and Cy; Bob and Di" in rulebook
    assert "seat" not in rulebook.lower()
