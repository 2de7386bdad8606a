import http.client
import io
import json
import os
import random
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import jsonschema
import numpy as np
import pytest

from marbles_agents import load
from marbles_agents.bots.request import position_of
from marbles_agents.serving import Server
from marbles_app.cli import main
from marbles_app.protocol.lines import MAX_REQUEST, reply_to
from marbles_app.web.protocol import protocol_server, read_origin
from marbles_app.web.server import listen
from marbles_envs import InputError
from marbles_envs.games import Games
from marbles_envs.position import KEYS, read_position, write_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.record import Record, read_records
from marbles_envs.rules import OPTION_NAMES, PRESETS, load_rules
from marbles_envs.view import read_view
from marbles_training.arena import match

ROOT = Path(__file__).parents[2]
POSITION = json.loads((ROOT / "examples/position.json").read_text())
MOVES = whole_turns(read_position(POSITION)).as_json()
SCHEMA = json.loads((ROOT / "docs/protocol.schema.json").read_text())
GOOD = json.dumps({"position": POSITION}).encode()


@contextmanager
def listening(origin=None):
    with listen(0) as listener:
        number = listener.getsockname()[1]
        server = protocol_server(partial(reply_to, Server("master", reads_files=False)), number, MAX_REQUEST, origin)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield number
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def port():
    with listening() as number:
        yield number


def post(port, body, method="POST", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request(method, "/", body, headers)
    with connection.getresponse() as response:
        result = response.status, json.load(response)
    connection.close()
    return result


def spoilt(value, chance):
    """A copy of a JSON value with one part replaced by junk."""
    if isinstance(value, dict | list) and value and chance.random() < 0.85:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        value[key] = spoilt(value[key], chance)
        return value
    return chance.choice([None, True, -1, 3, 1e99, 10**30, float("nan"), "", "\ud800", "K", [], [[]], {}, {"a": 1}])


def test_a_served_expert_plays_the_very_games_of_expert(tmp_path):
    served = "cmd:" + shlex.join([sys.executable, "-m", "marbles_app", "serve", "--agent", "expert"])
    games = []
    for agent in (served, "expert"):
        match(agent, "greedy", games=4, records=tmp_path / "games.jsonl")
        games.append([[turn.actions for turn in record.turns] for record in read_records(tmp_path / "games.jsonl")])
    assert games[0] == games[1]


@pytest.mark.parametrize("preset", PRESETS)
def test_one_server_answers_under_any_rules_with_one_of_the_listed_turns(preset, port):
    games = Games.new(load_rules(preset), [2])
    for _ in range(8):
        status, answer = post(port, json.dumps({"position": write_position(games), "unknown": 1}))
        assert status == 200
        assert whole_turns(games).as_json()[answer["move"]].items() <= answer.items()
        assert 0 < answer["win_chance"] < 1
        for action in answer["actions"]:
            games.step([action])
    jsonschema.validate(answer, SCHEMA)


def test_the_index_is_into_the_requests_own_moves():
    server = Server("expert")
    usual = server.answer({"position": POSITION})
    shuffled = [{"kind": m["kind"], "card": m["card"], "marbles": [own[::-1] for own in m["marbles"]]} for m in MOVES]
    assert server.answer({"position": POSITION, "moves": shuffled[::-1]})["move"] == len(MOVES) - 1 - usual["move"]
    assert "win_chance" not in usual


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ([], "moves: it is empty"),
        ([MOVES[0], 7], "moves: entry 1: a turn is an object"),
        ([MOVES[0], MOVES[0] | {"card": "2"}], "moves: entry 1 is not a legal turn"),
        ([MOVES[0] | {"marbles": POSITION["marbles"]}], "moves: entry 0 is not a legal turn"),
        ([MOVES[0] | {"kind": "discard"}], "moves: entry 0 is not a legal turn"),
    ],
)
def test_moves_that_are_not_legal_turns_are_refused(moves, cause):
    with pytest.raises(InputError, match=cause):
        Server("expert").answer({"position": POSITION, "moves": moves})


@pytest.mark.parametrize("agent", ["master-1", "level:2", "search:master-1@2", "expert", "champion"])
def test_the_answer_is_among_any_subset_of_the_moves(agent):
    server, chance = Server(agent), random.Random(0)
    for _ in range(6):
        moves = chance.sample(MOVES, chance.randint(1, 5))
        answer = server.answer({"position": POSITION, "moves": moves})
        assert moves[answer["move"]].items() <= answer.items()
        assert MOVES[whole_turns(read_position(POSITION)).row_of(answer["actions"])] == moves[answer["move"]]
        assert agent == "expert" or answer["scores"][answer["move"]] == answer["win_chance"]


def test_when_its_own_turn_is_forbidden_the_master_takes_the_best_score_that_is_left():
    server = Server("master-1")
    usual = server.answer({"position": POSITION})
    moves, scores = (list(np.delete(np.array(one, object), usual["move"])) for one in (MOVES, usual["scores"]))
    while moves:
        answer = server.answer({"position": POSITION, "moves": moves})
        assert (answer["scores"], answer["win_chance"]) == (scores, max(scores))
        del moves[answer["move"]], scores[answer["move"]]


@pytest.mark.parametrize(("spelling", "rules"), [("master-1", "dog"), ("master-1", "jokers"), ("champion", "tock")])
def test_a_score_is_the_networks_value_of_a_turns_last_action(spelling, rules):
    server, agent = Server(spelling), load(spelling, rules)
    for request in list(requests_of_a_game(rules, 40))[::2]:
        games, scores = read_position(request["position"]), server.answer(request)["scores"]
        turns = whole_turns(games)
        assert len(scores) == len(turns)
        for turn, score in zip(turns, scores[:30], strict=False):
            played = games.take(None)
            for action in turn.actions[:-1]:
                played.step([action])
            assert score == pytest.approx(agent.action_values(played.observe()[0])[0, turn.actions[-1]], abs=1e-4)


@pytest.mark.parametrize("rules", ["tock", "dog", "jokers-solo"])
def test_a_level_in_a_request_plays_the_very_actions_of_that_agent(rules):
    server, levels = Server("greedy", seed=5), [load(f"level:{level}", rules, seed=5) for level in range(1, 8)]
    for number, request in enumerate(requests_of_a_game(rules, 140)):
        games = read_position(request["position"])
        for action in server.answer(request | {"level": 1 + number % 7})["actions"]:
            assert levels[number % 7].act_batch(*games.observe()) == [action]
            games.step([action])


@pytest.mark.parametrize("level", [0, 9, 2.5, True, "strong", [3]])
def test_a_level_that_does_not_exist_is_refused(level):
    with pytest.raises(InputError, match="level must be a whole number from 1 to 8"):
        Server("greedy").answer({"position": POSITION, "level": level})


@pytest.mark.parametrize("rules", ["tock", "jokers", "dog", "french-tock"])
def test_a_turns_moved_is_that_of_its_event(rules):
    record, chance = Record(rules, 3, ["person"] * 4), random.Random(0)
    for _ in range(120):
        turns = whole_turns(record.games)
        row = chance.randrange(len(turns))
        for action in turns[row].actions:
            record.step(action)
        assert record.events(0)[-1]["moved"] == turns[row].as_json()["moved"] == turns.as_json()[row]["moved"]


def test_hands_that_the_mover_cannot_see_change_no_answer():
    server = Server("master")
    others = [["A", "A"], ["A", "A"], ["J", "J"]], [["2", "2"], ["3", "3"], ["9", "9"]]
    first, second = (server.answer({"position": POSITION | {"hands": [["7", "K"], *hands]}}) for hands in others)
    assert first == second


def test_a_served_agent_with_a_state_is_told_the_history(tmp_path, monkeypatch):
    source = "class Mine:\n def __init__(self, rules): self.cards = []\n def begin(self, seat): pass\n"
    source += " def observe(self, event): self.cards += event.face_up\n def act(self, o): raise KeyError(self.cards)\n"
    (tmp_path / "served_mine.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    history = [{"seat": 3, "kind": "play", "card": 5}]
    with pytest.raises(InputError, match=r"KeyError: \['5'\]"):
        Server("served_mine:Mine").answer({"position": POSITION, "history": history})


def requests_of_a_game(rules, turns):
    """What a bot would be sent at the start of each turn."""
    record, expert = Record(rules, 3, ["expert"] * 4), load("expert", rules)
    while len(record.turns) < turns and not record.over:
        observations, masks = record.games.observe()
        if not record.parts:
            seat = int(record.games.to_move[0])
            history = record.events(seat)
            yield {"position": position_of(record.rules, observations[0], seat, history), "history": history}
        record.step(expert.act_batch(observations, masks)[0])


def without_the_pile(position):
    return {key: value for key, value in position.items() if key != "played"}


@pytest.mark.parametrize("hand", [2, None])
def test_a_movers_hand_that_nobody_named_is_refused(hand, tmp_path, capsys):
    position = POSITION | {"hands": [hand, ["7", "K"], 2, 2]}
    with pytest.raises(InputError, match="seat 0 is to move, and its cards are not named"):
        Server("expert").answer({"position": position})
    (tmp_path / "position.json").write_text(json.dumps(position))
    assert main(["moves", str(tmp_path / "position.json")]) == 2
    assert "not named" in capsys.readouterr().err


@pytest.mark.parametrize("rules", ["tock", "dog"])
def test_the_pile_follows_from_the_history(rules):
    server = Server("master-1")
    for request in requests_of_a_game(rules, 60):
        answer = server.answer(request)
        assert "assumed" not in answer
        line = json.dumps(request | {"position": without_the_pile(request["position"])}).encode()
        assert json.loads(reply_to(server, line).text) == answer


def test_without_pile_or_history_several_piles_are_weighed_and_the_answer_says_so():
    server, master = Server("master-1"), load("master-1")
    first_pile_misleads = 0
    for request in list(requests_of_a_game("tock", 120))[20:]:
        position = without_the_pile(request["position"])
        answer = server.answer({"position": position})
        observations, masks = read_view(position).games.observe()
        assert len(observations) == 1 or "played" in answer["assumed"]
        values = master.action_values(observations).mean(axis=0)
        choices = master.act_batch(observations, masks)
        assert values[answer["actions"][0]] == pytest.approx(values[masks[0] != 0].max(), abs=1e-3)
        first_pile_misleads += values[choices[0]] < values[choices].max() - 1e-3
    assert first_pile_misleads


def test_the_schema_has_the_keys_that_the_reader_has():
    assert set(SCHEMA["$defs"]["position"]["properties"]) == set(KEYS)
    assert set(SCHEMA["$defs"]["rules"]["propertyNames"]["enum"]) == {"preset", "format_version", *OPTION_NAMES}


@pytest.mark.parametrize(
    ("change", "event"),
    [
        ({"comment": "mine"}, {}),
        ({"rules": {"preset": "tock", "comment": "mine"}}, {}),
        ({"seven": {"steps_left": 3, "comment": "mine"}}, {}),
        ({"seven": {"steps_left": 7}}, {}),
        ({"format_version": 2}, {}),
        ({"hands": [2, 2, 2, 2]}, {}),
        ({"hands": [["K"], 8, 2, 2]}, {}),
        ({}, {"held": 0}),
        ({}, {"turn": 10**7}),
    ],
    ids=str,
)
def test_what_the_reader_refuses_for_its_form_the_schema_refuses_too(change, event):
    sound = {"seat": 3, "kind": "play", "card": "5"}
    jsonschema.validate({"position": POSITION, "history": [sound]}, SCHEMA)
    request = {"position": POSITION | change, "history": [sound | event]}
    assert reply_to(Server("greedy"), json.dumps(request).encode()).status == 400
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(request, SCHEMA)


def test_a_request_that_would_fill_the_memory_is_refused():
    server = Server("search:greedy@1")
    assert reply_to(server, b"[" + b"[]," * 2_000_000 + b"[]]").status == 413
    with pytest.raises(InputError, match="history"):
        server.answer({"position": POSITION, "history": [{"seat": 1, "kind": "discard", "card": "2"}] * 2_000})


def test_each_line_gets_one_answer_however_bad_it_is(monkeypatch, capsys):
    bad = [b"", b"{", b"\xff\xfe\0", b"[" * 100_000, b"[]", b'{"position": 1}', b"9" * 9_999, b" " * (MAX_REQUEST + 9)]
    lines = b"\n".join([b"\xef\xbb\xbf" + GOOD + b"\r", *bad, GOOD])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    assert main(["serve", "--agent", "greedy"]) == 0
    first, *errors, last = map(json.loads, capsys.readouterr().out.splitlines())
    assert first == last
    assert [list(error) for error in errors] == [["error"]] * len(bad)
    assert "limit" in errors[-1]["error"]


def test_a_thousand_spoilt_requests_are_answered_or_refused_with_a_cause():
    chance = random.Random(0)
    server = Server("search:greedy@1")
    event = {"turn": 0, "seat": 3, "kind": "play", "card": "5", "held": 3, "face_up": ["5"], "dealt": False}
    event["moved"] = [{"seat": 1, "from": 15, "to": 20}]
    request = {"position": POSITION | {"hands": [["K", "2"], 2, 2, 2], "played": ["5"]}, "history": [event]}
    request["moves"] = whole_turns(read_position(request["position"])).as_json()
    statuses = [reply_to(server, json.dumps(spoilt(request, chance)).encode()).status for _ in range(1000)]
    assert set(statuses) == {200, 400}


def test_two_hundred_requests_at_once_are_all_answered(port):
    with ThreadPoolExecutor(200) as pool:
        answers = list(pool.map(lambda _: post(port, GOOD), range(200)))
    assert answers == [(200, answers[0][1])] * 200


def test_http_refuses_other_sites_files_and_oversized_requests_and_goes_on(port):
    by_file = json.dumps({"position": POSITION | {"rules": str(ROOT / "configs/rules/tock.toml")}})
    assert post(port, GOOD, Host="elsewhere.example")[0] == 403
    assert post(port, GOOD, Origin="http://elsewhere.example")[0] == 403
    assert post(port, None, "GET")[0] == 405
    assert post(port, by_file)[0] == 400
    assert post(port, b" " * (MAX_REQUEST + 1))[0] == 413
    assert post(port, iter([b" " * MAX_REQUEST, b" "]))[0] == 413
    assert post(port, GOOD)[0] == 200
    assert "move" in Server("greedy").answer(json.loads(by_file))


def test_the_pages_of_one_named_origin_may_ask_and_no_others(port):
    app, allowing = "http://localhost:5173", "access-control-allow-origin"

    def ask(number, origin, method="POST", body=GOOD, **more):
        headers = {"origin": origin, "sec-fetch-site": "cross-site", "access-control-request-method": "POST"} | more
        response = httpx.request(method, f"http://127.0.0.1:{number}/", content=body, headers=headers, trust_env=False)
        return response.status_code, response.headers.get(allowing)

    with listening(app) as number:
        assert ask(number, app, "OPTIONS", None) == ask(number, app) == (200, app)
        assert ask(number, app, body=b"{") == (400, app)
        assert f"only the pages of {app}" in post(number, GOOD, Origin="http://127.0.0.1:5173")[1]["error"]
        assert ask(number, app, host="elsewhere.example")[0] == 403
        assert ask(number, "http://localhost:5174") == ask(number, "null") == (403, None)
        assert ask(number, "http://localhost:5174", "OPTIONS", None)[1] is None
    assert ask(port, app) == ask(port, app, "OPTIONS", None) == (403, None)


def test_an_origin_is_read_as_a_browser_will_send_it():
    typed = [" HTTP://Localhost:5173/", "https://example.org:443", "http://[::1]:80/", "capacitor://localhost"]
    sent = ["http://localhost:5173", "https://example.org", "http://[::1]", "capacitor://localhost"]
    assert list(map(read_origin, typed)) == sent


@pytest.mark.parametrize(
    "flags",
    [
        *(f"--port 0 --allow-origin {origin}" for origin in ("*", "null", "localhost:5173", "http://a.example/app")),
        "--port 0 --allow-origin http://a.example --allow-origin http://b.example",
        "--allow-origin http://a.example",
    ],
)
def test_anything_but_one_origin_with_a_port_to_ask_at_is_refused(flags, capsys):
    assert main(["serve", *flags.split()]) == 2
    assert "--allow-origin" in capsys.readouterr().err


def test_an_unknown_agent_is_refused_before_any_request(capsys):
    assert main(["serve", "--agent", "exprt"]) == 2
    assert "expert" in capsys.readouterr().err


def test_the_manuals_javascript_client_gets_a_move_from_a_server_without_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    paths = {"PATH": Path(sys.executable).parent, "PYTHONPATH": tmp_path}
    environment = os.environ | {key: f"{path}{os.pathsep}{os.environ.get(key, '')}" for key, path in paths.items()}
    done = subprocess.run(["node", ROOT / "examples/client.js"], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout[:2] in ("7:", "K:")) == (0, True), done.stderr
    assert (ROOT / "examples/client.js").read_text() in (ROOT / "docs/protocol.md").read_text()


def test_a_position_without_rules_is_under_those_of_the_server():
    bare = {"position": {key: value for key, value in POSITION.items() if key != "rules"}}
    jsonschema.validate(bare, SCHEMA)
    server = Server("greedy", reads_files=False)
    assert "rules" in reply_to(server, json.dumps(bare).encode()).text
    server.prepare(ROOT / "configs/rules/tock.toml")
    named = server.answer({"position": POSITION})
    assert server.answer(bare) == named
    server.prepare("dog")
    assert server.answer({"position": bare["position"] | {"Rules": "tock"}}) == named


def test_a_position_that_is_sent_in_place_of_a_request_is_told_so():
    assert "has no" in reply_to(Server("greedy"), json.dumps(POSITION).encode()).text
