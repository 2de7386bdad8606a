"""The table's server, over real HTTP."""

import json
import mimetypes
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from tables import action, begin, let_agents_play, position, table_at

from marbles_app.table.coach import Coach
from marbles_app.table.saves import Saves
from marbles_app.web.site import MAX_BODY
from marbles_envs import load_rules

SEATS = [{"player": "person"}, *[{"player": "greedy"}] * 3]
NEW = {"rules": {"preset": "tock"}, "seats": SEATS}
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def client(address):
    with httpx.Client(base_url=address, trust_env=False) as client:
        yield client


@pytest.fixture
def game(folder):
    return f"/api/games/{begin(folder, position('tock', [[1, 10]], ['7', '2'])).name}"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_page_may_load_nothing_from_outside(client):
    page = client.get("/")
    assert "default-src 'none'; script-src 'self'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert client.get("/%2e%2e/api.py").status_code == 404


def test_the_pages_files_have_their_types_whatever_the_system_says(tmp_path):
    types = {
        "index.html": "text/html",
        "page.css": "text/css",
        "main.js": "text/javascript",
        "icon.svg": "image/svg+xml",
    }
    for name in types:
        mimetypes.add_type("text/plain", name[name.index(".") :])
    with table_at(tmp_path) as address, httpx.Client(base_url=address, trust_env=False) as client:
        assert {name: client.get(name).headers["content-type"].split(";")[0] for name in types} == types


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
def test_a_foreign_host_or_origin_is_refused(client, folder, game, headers):
    before = files(folder)
    answers = [client.get(path, headers=headers) for path in ("/", game)]
    answers.append(client.post("/api/games", json=NEW, headers=headers))
    assert [answer.status_code for answer in answers] == [403] * 3
    assert "is refused" in answers[0].json()["error"]
    assert files(folder) == before


def test_the_tables_own_origin_is_served(client):
    host = f"localhost:{client.base_url.port}"
    assert client.post("/api/games", json=NEW, headers={"host": host, "origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    "agent", ["json:loads", "runs/best", "policy.safetensors", "search:greedy", "cmd:true", "", 3, None]
)
def test_the_page_names_only_agents_on_offer(client, agent):
    answer = client.post("/api/games", json=NEW | {"seats": [*SEATS[:3], {"player": agent}]})
    assert answer.status_code == 400
    assert "player" in answer.json()["error"]


@pytest.mark.parametrize("path", ["/api/games", "/api/preview"])
def test_rules_from_the_page_are_never_a_path(client, tmp_path, path):
    file = tmp_path / "rules.toml"
    file.write_text('preset = "tock"')
    for rules in (str(file), {"preset": str(file)}):
        answer = client.post(path, json={"rules": rules} | ({"seats": SEATS} if path == "/api/games" else {}))
        assert answer.status_code == 400
        assert "rules must be an object" in answer.text or "unknown preset" in answer.text


@pytest.mark.parametrize("name", ["x" * 21, "\x1b[2J", "\ud800", "\u202eAnn", 7, "blue"], ids=ascii)
def test_a_name_that_would_mislead_or_break_a_screen_is_refused(client, name):
    body = json.dumps(NEW | {"seats": [{"player": "person", "name": name}, *SEATS[1:]]})
    answer = client.post("/api/games", content=body, headers=JSON)
    assert answer.status_code == 400
    assert "name" in answer.json()["error"]


def test_a_bad_request_gets_its_cause_and_changes_nothing(client, folder, game):
    view, before = client.get(game).json(), files(folder)
    stamp, legal = {"stamp": view["stamp"]}, view["moves"][0]["action"]

    def post(act, **how):
        answer = client.post(f"{game}/{act}", **how)
        return f"{answer.status_code} {answer.json()['error']}"

    assert post("play", json=stamp | {"action": 0}) == "400 that move is not legal now"
    for wrong in (None, -1, 10**30, True, [legal], 1.5):
        assert post("play", json=stamp | {"action": wrong}).startswith("400 action must be a whole number")
    assert post("play", json={"action": legal}).startswith("409 the game has moved on")
    assert post("lay", json=stamp | {"card": "K"}) == "400 you hold no K"
    assert post("lay", json=stamp | {"card": {}}).startswith("400 unknown card")
    assert post("advance", json=stamp) == "400 no agent is to move"
    assert post("draw", json=stamp).startswith("400 you already have")
    assert post("cheat", json=stamp).startswith("400 unknown request")
    assert post("play", json=[1]) == "400 the request must be a JSON object"
    assert post("play", content=b"\xff{", headers=JSON).startswith("400 not valid JSON")
    assert post("play", content="[" * 5000, headers=JSON).startswith("400 it is nested deeper")
    assert post("play", content=json.dumps(stamp | {"action": legal})).startswith("415")
    assert post("play", content=" " * (MAX_BODY + 1), headers=JSON).startswith("413")
    assert post("play", content=iter([b" " * MAX_BODY] * 2), headers=JSON).startswith("413")
    assert "no saved game" in client.get("/api/games/..%5Cother").json()["error"]
    assert (client.get(game).json(), files(folder)) == (view, before)


def test_a_repeated_request_counts_once_even_after_a_take_back(client, game):
    view = client.get(game).json()
    step = {"stamp": view["stamp"], "action": next(move["action"] for move in view["moves"] if move["steps"] == 1)}
    after = client.post(f"{game}/play", json=step).json()
    assert after["stepsLeft"] == 6
    assert client.post(f"{game}/play", json=step).status_code == 409
    assert client.post(f"{game}/take-back", json={"stamp": after["stamp"]}).json()["stepsLeft"] == 0
    assert client.post(f"{game}/play", json=step).status_code == 409


def test_no_request_gives_away_a_hidden_hand_or_the_seed(client, folder):
    session = begin(folder, position("tock", [[1]], ["2", "3"]), seed=987654321)
    game = f"/api/games/{session.name}"
    view = client.get(game).json()
    after = client.post(f"{game}/play", json={"stamp": view["stamp"], "action": view["moves"][0]["action"]})
    assert [seat["hand"] for seat in after.json()["seats"]] == [["3"], None, None, None]
    assert after.json()["moves"] == []
    for act in ("look", "hint", "lay"):
        assert "an agent's" in client.post(f"{game}/{act}", json={"stamp": after.json()["stamp"]}).json()["error"]
    early = [client.get(f"{game}/replay"), client.get(f"{game}/replay/turns/0")]
    assert [a.status_code for a in [*early, client.post(f"{game}/replay/review", json={"seat": 1})]] == [403] * 3
    assert "987654321" not in client.get("/api/start").text + client.get(game).text + after.text


def test_a_damaged_save_is_listed_with_its_cause_and_left_alone(tmp_path):
    file = tmp_path / f"{begin(tmp_path, 'tock').name}.json"
    file.write_text("{")
    with table_at(tmp_path) as address:
        start = httpx.get(f"{address}/api/start", trust_env=False).json()
    assert start["resume"] is None
    assert "not valid JSON" in start["saved"][0]["error"]
    assert file.read_text() == "{"


def test_a_hint_holds_up_nothing(client, game, monkeypatch):
    thinking, played = threading.Event(), threading.Event()

    def slow_hints(*_):
        thinking.set()
        assert played.wait(30)
        return []

    monkeypatch.setattr(Coach, "hints", slow_hints)
    view = client.get(game).json()
    with ThreadPoolExecutor(1) as thread:
        hint = thread.submit(client.post, f"{game}/hint", json={"stamp": view["stamp"]}, timeout=60)
        assert thinking.wait(30)
        answer = client.post(f"{game}/play", json={"stamp": view["stamp"], "action": view["moves"][0]["action"]})
        played.set()
    assert (answer.status_code, hint.result().status_code) == (200, 200)


def start_of(folder, **options):
    with table_at(folder, **options) as address:
        return httpx.get(f"{address}/api/start", trust_env=False).json()


def test_the_same_command_goes_on_with_a_game_whose_set_up_was_changed_on_the_page(tmp_path):
    flags = {"rules": load_rules("jokers"), "strict": True, "seed": 3}
    changed = {"rules": {"preset": "tock", "marbles": 2}, "seats": [{"player": "person", "name": "Ann"}, *SEATS[1:]]}
    with table_at(tmp_path, **flags) as address:
        name = httpx.post(f"{address}/api/games", json=changed, trust_env=False).json()["name"]
    again = start_of(tmp_path, **flags)
    assert (again["resume"], again["rules"]["marbles"], again["strict"]) == (name, 2, False)
    other = start_of(tmp_path, rules=load_rules("jokers"))
    assert (other["resume"], other["rules"]["preset"], other["seats"][0]["name"]) == (None, "jokers", "Ann")
    assert start_of(tmp_path, new=True, **flags)["resume"] is None


def test_the_later_games_of_a_seeded_table_have_seeds_that_a_float_can_hold(tmp_path):
    with table_at(tmp_path, seed=1) as address:
        names = [httpx.post(f"{address}/api/games", json=NEW, trust_env=False).json()["name"] for _ in range(3)]
    seeds = {Saves(tmp_path).read(name)[0].seed for name in names}
    assert len(seeds) == 3
    assert max(seeds) < 2**53


def test_every_game_is_listed_with_the_results_against_each_level(tmp_path):
    rules = {"preset": "jokers", "players": 2, "marbles": 1}
    for level, hole in [("level:3", 30), ("level:1", 30), ("level:3", 20), ("level:3", 30), ("master", 20)] * 2:
        session = begin(tmp_path, position(rules, [[hole], [12]], ["2"] * 5, ["2"] * 3), ["person", level])
        session.record.taken_back = [1] * (level == "level:1")
        session.play(action(session, "home1" if hole == 30 else "to 22"))
        let_agents_play(session)
    begin(tmp_path, rules, ["person", "level:3"])
    start = start_of(tmp_path)
    assert [game["name"] for game in start["saved"]] == Saves(tmp_path).names()
    assert len(start["saved"]) == 11
    assert [(result["label"], result["text"]) for result in start["results"]] == [
        ("Beginner (level 1)", "won 2 (2 with a turn taken back), lost 0"),
        ("Casual (level 3)", "won 4, lost 2"),
        ("Master (level 7)", "won 0, lost 2"),
    ]
