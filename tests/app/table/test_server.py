"""The table's server, over real HTTP."""

import json
import mimetypes
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from tables import Device, begin, files_in, let_agents_play, play, position, serving, table_at

from marbles_app.table.coach import Coach, Hints
from marbles_app.table.playback import Playback
from marbles_app.table.saves import Saves
from marbles_app.web.replay_api import ReplayApi
from marbles_app.web.site import MAX_BODY
from marbles_envs import load_rules

SEATS = [{"player": "person"}, *[{"player": "greedy"}] * 3]
NEW = {"rules": {"preset": "tock"}, "seats": SEATS}
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


@pytest.fixture(scope="module")
def site(folder):
    with table_at(folder) as site:
        yield site


@pytest.fixture
def host(site, folder):
    """With a 7 and a 2 to play."""
    site.host.post("open", name=begin(folder, position("tock", [[1, 10]], ["7", "2"])).name)
    return site.host


def test_the_page_may_load_nothing_from_outside(site):
    page = site.client.get("/")
    assert "default-src 'none'; script-src 'self'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert site.client.get("/%2e%2e/api.py").status_code == 404


def test_the_pages_files_have_their_types_whatever_the_system_says(tmp_path):
    types = {
        "index.html": "text/html",
        "page.css": "text/css",
        "main.js": "text/javascript",
        "drawing/icon.svg": "image/svg+xml",
    }
    for name in types:
        mimetypes.add_type("text/plain", name[name.index(".") :])
    with table_at(tmp_path) as site:
        assert {name: site.client.get(name).headers["content-type"].split(";")[0] for name in types} == types


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "table.example"},
        {"host": "localhost.example:80"},
        {"host": "127.0.0.1:1"},
        {"origin": "http://table.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(site, host, folder, headers):
    before, headers = files_in(folder), headers | host.headers
    answers = [site.client.get(path, headers=headers) for path in ("/", "/api/start")]
    answers.append(site.client.post("/api/games", json=NEW | {"game": site.room.table.name}, headers=headers))
    assert [answer.status_code for answer in answers] == [403] * 3
    assert "is refused" in answers[0].json()["error"]
    assert files_in(folder) == before


def test_the_tables_own_origin_is_served(site):
    host = f"localhost:{site.client.base_url.port}"
    headers = {"host": host, "origin": f"http://{host}"} | site.host.headers
    assert site.client.post("/api/preview", json={"rules": NEW["rules"]}, headers=headers).status_code == 200


def test_a_replay_needs_a_key_and_the_one_that_a_browser_is_started_with_works_once(tmp_path):
    with serving(ReplayApi(Playback(begin(tmp_path, "tock").moment.record), None), ticket="once") as site:
        browser = Device(site.client, "once")
        assert [site.client.get("/api/replay").status_code, browser.get("replay").status_code] == [401, 401]
        assert Device(site.client, browser.get("start").json()["key"]).get("replay").status_code == 200
        assert browser.get("start").status_code == 401
        assert "key" not in site.host.get("start").json()


@pytest.mark.parametrize("agent", ["json:loads", "runs/best", "policy.safetensors", "search:greedy", "cmd:true", "", 3])
def test_the_page_names_only_agents_on_offer(site, host, agent):
    answers = [site.deal(NEW["rules"], [*SEATS[:3], {"player": agent}])]
    answers.append(host.post("host/seat", game=site.room.table.name, seat=1, player=agent))
    assert [(answer.status_code, "player" in answer.json()["error"]) for answer in answers] == [(400, True)] * 2


@pytest.mark.parametrize("path", ["games", "preview", "position", "position/advice"])
def test_rules_from_the_page_are_never_a_path(site, tmp_path, path):
    file = tmp_path / "rules.toml"
    file.write_text('preset = "tock"')
    for rules in (str(file), {"preset": str(file)}):
        answer = site.host.post(path, rules=rules)
        assert answer.status_code == 400
        assert "rules must be an object" in answer.text or "unknown preset" in answer.text


@pytest.mark.parametrize("name", ["x" * 21, "\x1b[2J", "\ud800", "\u202eAnn", 7, "blue"], ids=ascii)
def test_a_name_that_would_mislead_or_break_a_screen_is_refused(site, host, name):
    bodies = {
        "games": NEW | {"seats": [{"player": "person", "name": name}, *SEATS[1:]]},
        "host/seat": {"game": site.room.table.name, "seat": 0, "name": name},
    }
    for path, body in bodies.items():
        answer = site.client.post(f"/api/{path}", content=json.dumps(body), headers=JSON | host.headers)
        assert (answer.status_code, "name" in answer.json()["error"]) == (400, True)


def test_a_bad_request_gets_its_cause_and_changes_nothing(site, host, folder):
    game, before = host.state()["game"], files_in(folder)
    own, legal = {"seat": 0, "stamp": game["mine"][0]["stamp"]}, game["moves"][0]["action"]

    def post(act, headers=JSON, **how):
        answer = site.client.post(f"/api/game/{act}", headers=headers | host.headers, **how)
        return f"{answer.status_code} {answer.json()['error']}"

    assert post("play", json=own | {"action": 0}) == "400 that move is not legal now"
    for wrong in (None, -1, 10**30, True, [legal], 1.5):
        assert post("play", json=own | {"action": wrong}).startswith("400 action must be a whole number")
        assert post("play", json=own | {"seat": wrong}).startswith("400 seat must be a whole number")
    assert post("play", json={"seat": 0, "action": legal}).startswith("409 the game has moved on")
    for other in (1, 7):
        assert post("play", json=own | {"seat": other}) == "403 that seat is not played from this device"
    assert post("lay", json=own | {"card": "K"}) == "400 you hold no K"
    assert post("lay", json=own | {"card": {}}).startswith("400 unknown card")
    assert post("draw", json=own).startswith("400 you already have")
    assert post("cheat", json=own).startswith("400 unknown request")
    assert post("play", json=[1]) == "400 the request must be a JSON object"
    assert post("play", content=b"\xff{").startswith("400 not valid JSON")
    assert post("play", content="[" * 5000).startswith("400 it is nested deeper")
    assert post("play", {}, content=json.dumps(own | {"action": legal})).startswith("415")
    assert post("play", content=" " * (MAX_BODY + 1)).startswith("413")
    assert post("play", content=iter([b" " * MAX_BODY] * 2)).startswith("413")
    assert "no saved game" in host.post("open", name="..\\other").json()["error"]
    assert "--share" in host.post("host/seat", game=game["name"], seat=0, device=None).json()["error"]
    assert (host.state()["game"], files_in(folder)) == (game, before)


def test_a_repeated_deal_counts_once(site, host):
    request = NEW | {"game": site.room.table.name}
    assert [host.post("games", **request).status_code for _ in range(2)] == [200, 409]


def test_a_stream_tells_each_part_once_and_the_agents_move_by_themselves(host):
    with host.events() as events:
        game = next(events)[1]["game"]
        assert ("board" in game, game["logFrom"], game["played"]) == (True, 0, [])
        played, log = [], []
        for steps in (3, 4):
            move = next(move for move in game["moves"] if move["card"] == "7" and move["steps"] == steps)
            version = host.post("game/play", seat=0, stamp=game["mine"][0]["stamp"], action=move["action"]).json()[
                "version"
            ]
            for _, state in events:
                game = state["game"]
                assert "board" not in game
                played += game["played"]
                log[game["logFrom"] :] = game["log"]
                if state["version"] >= version and game["acting"]:
                    break
    assert [move["seat"] for move in played] == [0, 0, 1, 2, 3]
    assert log == host.state()["game"]["log"]


def test_an_unfinished_game_has_no_replay(site, host):
    game = f"games/{site.room.table.name}/replay"
    early = [host.get(game), host.get(f"{game}/turns/0"), host.post(f"{game}/review", seat=1)]
    assert [answer.status_code for answer in early] == [403] * 3


def test_a_costly_move_comes_with_its_own_moves_and_the_better_ones(site, folder):
    rules = {"preset": "jokers", "players": 2, "marbles": 1}
    table = begin(folder, position(rules, [[30], [12]], ["2", "9"], ["2"] * 5), ["person", "level:7"])
    play(table, "forward 9")
    let_agents_play(table)
    review = site.host.post(f"games/{table.name}/replay/review", seat=0).json()
    [mistake] = review["costliest"]
    assert [mistake[key][0]["card"] for key in ("playedMoves", "bestMoves")] == ["9", "2"]
    again = review["next"]["again"]
    assert (again["rules"]["marbles"], again["seats"][1]["player"]) == (1, "level:6")


def test_a_damaged_save_is_listed_with_its_cause_and_left_alone(tmp_path):
    file = tmp_path / f"{begin(tmp_path, 'tock').name}.json"
    file.write_text("{")
    start = start_of(tmp_path)
    assert start["resume"] is None
    assert "not valid JSON" in start["saved"][0]["error"]
    assert file.read_text() == "{"


def test_a_hint_holds_up_nothing(host, monkeypatch):
    thinking, played = threading.Event(), threading.Event()

    def slow_hints(*_):
        thinking.set()
        assert played.wait(30)
        return Hints([])

    monkeypatch.setattr(Coach, "hints", slow_hints)
    with ThreadPoolExecutor(1) as thread:
        hint = thread.submit(host.act, "hint")
        assert thinking.wait(30)
        answer = host.act("play", action=host.state()["game"]["moves"][0]["action"])
        played.set()
    assert (answer.status_code, hint.result().status_code) == (200, 200)


def start_of(folder, **options):
    with table_at(folder, **options) as site:
        return site.host.get("start").json()


def test_the_same_command_goes_on_with_a_game_whose_set_up_was_changed_on_the_page(tmp_path):
    flags = {"rules": load_rules("jokers"), "strict": True, "seed": 3}
    with table_at(tmp_path, **flags) as site:
        seats = [{"player": "person", "name": "Ann"}, *SEATS[1:]]
        name = site.deal({"preset": "tock", "marbles": 2}, seats).json()["name"]
    again = start_of(tmp_path, **flags)
    assert (again["resume"], again["rules"]["marbles"], again["strict"]) == (name, 2, False)
    other = start_of(tmp_path, rules=load_rules("jokers"))
    assert (other["resume"], other["rules"]["preset"], other["seats"][0]["name"]) == (None, "jokers", "Ann")
    assert start_of(tmp_path, new=True, **flags)["resume"] is None


def test_house_rules_outlast_other_games_and_an_older_game_that_is_gone_on_with_is_the_one_to_come_back_to(tmp_path):
    house = {"preset": "tock", "players": 4, "teams": 2, "marbles": 2}
    older, *later = (begin(tmp_path, rules).name for rules in (house, "tock", "dog"))
    for time, name in enumerate([older, *later]):
        os.utime(tmp_path / f"{name}.json", (time, time))
    with table_at(tmp_path) as site:
        start = site.host.get("start").json()
        assert (start["rules"]["preset"], start["houseRules"]) == ("dog", {"tock": house})
        assert [game["again"]["rules"] for game in start["saved"] if game["houseRules"]] == [house]
        site.host.post("open", name=older)
        assert site.host.get("start").json()["resume"] == older
    assert start_of(tmp_path)["resume"] == older


def test_the_later_games_of_a_seeded_table_have_seeds_that_a_float_can_hold(tmp_path):
    with table_at(tmp_path, seed=1) as site:
        names = [site.deal(**NEW).json()["name"] for _ in range(3)]
    seeds = {Saves(tmp_path).read(name)[0].seed for name in names}
    assert len(seeds) == 3
    assert max(seeds) < 2**53


def test_every_game_is_listed_with_the_results_against_each_level(tmp_path):
    rules = {"preset": "jokers", "players": 2, "marbles": 1}
    for level, hole in [("level:3", 30), ("level:1", 30), ("level:3", 20), ("level:3", 30), ("master", 20)] * 2:
        table = begin(tmp_path, position(rules, [[hole], [12]], ["2"] * 5, ["2"] * 3), ["person", level])
        table.moment.record.taken_back = [1] * (level == "level:1")
        play(table, "home1" if hole == 30 else "to 22")
        let_agents_play(table)
    begin(tmp_path, rules, ["person", "level:3"])
    start = start_of(tmp_path)
    assert [game["name"] for game in start["saved"]] == Saves(tmp_path).names()
    assert len(start["saved"]) == 11
    assert [(result["label"], result["text"]) for result in start["results"]] == [
        ("Beginner (level 1)", "won 2 (2 with a turn taken back), lost 0"),
        ("Casual (level 3)", "won 4, lost 2"),
        ("Master (level 7)", "won 0, lost 2"),
    ]
