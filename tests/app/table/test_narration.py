"""The log has a word for all that happens without a move."""

import pytest
from tables import action, begin, position

from marbles_app.web import views

PEOPLE = ["person"] * 4
ALL_HOME = ["home2", "home3", "home4"]


def notes_after(tmp_path, start, words, **how):
    session = begin(tmp_path, start, PEOPLE, **how)
    session.play(action(session, words))
    return " ".join(session.log[-1].notes)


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
    session = begin(tmp_path, "tock", ["random"] * 4)
    deals = 0
    while len(session.log) < 120:
        held = session.games.state["hand_sizes"].sum()
        session.advance()
        dealt = session.games.state["hand_sizes"].sum() > held
        assert sum("A new deal" in note for note in session.log[-1].notes) == dealt
        deals += dealt
    assert deals > 5
    assert "deals 5 cards each" in session.narrator.opening[0]
    assert [entry["number"] for entry in views.game_view(session)["log"]] == list(range(1, 121))


def test_teams_are_counted_as_in_the_record(tmp_path):
    session = begin(tmp_path, position("tock", [[53, *ALL_HOME], [], ["home1", *ALL_HOME]], ["2"]))
    session.play(action(session, "home1"))
    assert views.board_view(session.rules)["places"][0]["team"] == session.record.result()["winner"]
