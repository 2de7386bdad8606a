"""The position editor's requests."""

import json

import pytest
from tables import table_at

from marbles_app.cli import main
from marbles_app.table.editor import assumptions
from marbles_envs import load_rules
from marbles_envs.engine.structs import BASE, CENTRE
from marbles_envs.view import read_view

TOCK = {"preset": "tock"}
HOME = list(range(load_rules("tock").track, load_rules("tock").track + 16))
EDITED = {"toMove": 1, "marbles": [[3], [20, HOME[5]], [], [CENTRE]], "hand": ["K", "5"]}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with table_at(tmp_path_factory.mktemp("games")) as site:
        yield site


def test_an_edited_position_gets_the_advice_of_its_file_and_is_played_on_from(site, tmp_path, capsys):
    read = site.host.post("position", rules=TOCK, position=EDITED).json()
    assert read["file"]["marbles"][1] == [20, "home2", "base", "base"]
    assert "Red dealt." in read["assumed"]
    (tmp_path / "edited.json").write_text(json.dumps(read["file"]))
    assert main(["advise", str(tmp_path / "edited.json"), "--agent", "greedy", "--json"]) == 0
    chances = [turn["win_chance"] for turn in json.loads(capsys.readouterr().out)["moves"]]
    advice = site.host.post("position/advice", rules=TOCK, position=EDITED).json()
    assert [hint["chance"] for hint in advice["hints"]] == chances
    site.deal(TOCK, [{"player": player} for player in ("greedy", "person", "greedy", "greedy")], position=EDITED)
    game = site.host.state()["game"]
    assert (game["marbles"], game["toMove"], game["seats"][1]["hand"]) == (read["marbles"], 1, ["5", "K"])


@pytest.mark.parametrize(
    ("rules", "change", "why"),
    [
        ("tock", {"marbles": [[3], [3], [], []]}, "two marbles are in hole 3"),
        ("tock", {"marbles": [[HOME[4]], [], [], []]}, "a marble of Red's is in another colour's home"),
        ("tock", {"marbles": [[1, 2, 3, 4, 5], [], [], []]}, "the list of Red's marbles has 5 entries"),
        ("tock", {"marbles": [HOME[:4], [], HOME[8:12], []]}, "so this game is over"),
        ("tock", {"marbles": [[BASE - 2], [], [], []]}, "another colour's home"),
        ("tock", {"marbles": [[]] * 3}, "a list for each of 4 seats"),
        ("dog", {"marbles": [[CENTRE], [], [], []]}, "this board has no centre"),
        ("tock", {"hand": ["K"] * 5}, 'one "K" too many'),
        ("tock", {"hand": [*"A23456"]}, "a hand has at most 5 cards"),
        ("tock", {"toMove": 4}, "toMove must be"),
    ],
)
def test_an_impossible_position_says_why(site, rules, change, why):
    for path in ("position", "position/advice"):
        answer = site.host.post(path, rules={"preset": rules}, position=EDITED | change)
        assert answer.status_code == 400
        assert why in answer.json()["error"]
        assert "seat 1" not in answer.json()["error"]


def test_no_advice_is_given_on_cards_that_nobody_picked(site):
    handless = {"rules": TOCK, "position": EDITED | {"hand": []}}
    assert site.host.post("position", **handless).json()["assumed"] == []
    assert site.host.post("position/advice", **handless).json()["error"] == "pick the cards that Blue holds"


def test_whatever_can_be_assumed_has_its_words():
    marbles = [[0, "base", "base", "base"], *[["base"] * 4] * 3]
    start = {"rules": "dog", "to_move": 0, "marbles": marbles, "hands": [["2"], None, None, None]}
    views = [read_view(start), read_view(start | {"gave": ["5", None, "2", None]})]
    said = {
        key for view in views for key, _ in zip(view.assumed, assumptions(view.game, view.assumed, "abcd"), strict=True)
    }
    assert said == {"hands", "played", "gave", "dealer", "round", "passed", "fresh", "gifts_held"}
