"""Cases for a web export, what Python makes of them, and hosts to run them in. scripts/web.py runs many more."""

import functools
import http.server
import json
import random
import shutil
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from generated import mutate
from pages import program

from marbles_agents.serving import Server
from marbles_app.web.export import export_web
from marbles_envs import InputError
from marbles_envs.position import KEYS, write_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.record import Record
from marbles_envs.view import read_view

SEEDS = (0, 7, 2**64 - 1)
_NEEDED = ("rules", "to_move", "marbles", "hands", "seven", "giving")
_IN_NODE = """
import { readFileSync } from "node:fs";
import { load } from "./marbles.js";
import { results } from "./web_cases.js";
console.log(JSON.stringify(results(await load(), JSON.parse(readFileSync(0)))));
"""
# A function of the cases as JSON, for a page on the export's host.
IN_A_PAGE = """async (cases) => {
    const [{ load }, { results }] = await Promise.all(["marbles", "web_cases"].map(
        (name) => import(`${location.origin}/${name}.js`)));
    return JSON.stringify(results(await load(), JSON.parse(cases)));
}"""


def exported(folder, rules, agent="master"):
    export_web(agent, folder, rules)
    shutil.copy(Path(__file__).with_suffix(".js"), folder)
    return Path(folder)


def node(folder, script, given=""):
    """What a module prints when it is run in a folder."""
    command = [program("node"), "--input-type=module", "--eval", script]
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def in_node(folder, cases):
    return json.loads(node(folder, _IN_NODE, json.dumps(cases)))


class _Host(http.server.SimpleHTTPRequestHandler):
    def guess_type(self, path):
        return "text/plain" if path.endswith((".wasm", "LICENSE")) else super().guess_type(path)

    def log_message(self, *_):
        pass


@contextmanager
def hosted(folder):
    """The address of a static host on this machine, which gives .wasm the wrong type."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Host, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/"
        finally:
            host.shutdown()


@functools.cache
def _server(agent, seed):
    return Server(agent, seed)


def _without_text(turn):
    return {key: value for key, value in turn.items() if key != "text"}


def _game(agent, rules, seed, turns, levels):
    record, told = Record(rules, seed, ["person"] * rules.players), []
    for turn in range(turns):
        if record.over:
            break
        mover = int(record.games.to_move[0])
        request = {"position": write_position(record.games, seat=mover), "level": levels[turn % len(levels)]}
        for action in whole_turns(record.games)[_server(agent, seed).answer(request)["move"]].actions:
            record.step(action)
        position = write_position(record.games, seat=turn % rules.players)
        told.append({"event": record.events(mover)[-1], "position": position})
    mover = None if record.over else int(record.games.to_move[0])
    return {"told": told, "winner": record.winner, "toMove": mover, "over": record.over}


def in_python(rules, case, agent="master"):
    try:
        if case["call"] == "moves":
            return list(map(_without_text, whole_turns(read_view(case["position"]).game).as_json()))
        if case["call"] == "choose":
            return _without_text(_server(agent, int(case["seed"])).answer(case["request"]))
        return _game(agent, rules, int(case["seed"]), case["turns"], case["levels"])
    except InputError as error:
        return {"error": str(error), "kind": "Error"}


def game_case(seed, turns=100_000, levels=(7, 3, 6, 5, 1, 4, 2)):
    return {"call": "game", "seed": str(seed), "turns": turns, "levels": list(levels)}


def real_positions(rules, count, every=3, agent="master"):
    """Of games of a level against itself, now and then in the middle of a seven. Each is the whole position."""
    number = 0
    for seed in range(count):
        record = Record(rules, seed, ["person"] * rules.players)
        while not record.over and len(record.turns) < 150 * rules.players:
            for action in _server(agent, 0).answer({"position": write_position(record.games), "level": 6})["actions"]:
                if number % every == 0:
                    yield write_position(record.games)
                number += 1
                if number == count * every:
                    return
                record.step(action)


def _shortened(chance, position):
    """As an app might send it, so that some of it is assumed."""
    hands = [hand if seat == position["to_move"] else len(hand) for seat, hand in enumerate(position["hands"])]
    kept = {key: value for key, value in position.items() if key in _NEEDED or chance.random() < 0.4}
    return kept | {"hands": hands}


def choice_cases(rules, count, every=3, agent="master"):
    """At each level in turn. Some positions are short, and some requests offer only some of the moves."""
    chance = random.Random(0)
    for number, whole in enumerate(real_positions(rules, count, every, agent)):
        request = {"position": _shortened(chance, whole) if chance.random() < 0.25 else whole, "level": 1 + number % 8}
        listing = {"call": "moves", "position": request["position"]}  # a short one may allow other moves
        if chance.random() < 0.3 and isinstance(moves := in_python(rules, listing), list):
            request["moves"] = chance.sample(moves, chance.randint(1, min(len(moves), 12)))
        yield {"call": "choose", "request": request, "seed": str(chance.choice(SEEDS))}


def spoilt_cases(rules, count):
    """Positions that Python refuses, each with the key that was spoilt."""
    chance, sound = random.Random(0), list(real_positions(rules, 100))
    while count:
        position = dict.fromkeys(KEYS) | chance.choice(sound)
        key = chance.choice(KEYS)
        changed = {key: json.loads(json.dumps(position[key]))}
        mutate(chance, changed)
        try:
            case = json.loads(json.dumps({"call": "moves", "position": position | changed}, allow_nan=False))
        except ValueError:  # JSON cannot hold it
            continue
        if case["position"]["rules"] is not None and "error" in in_python(rules, case):
            count -= 1
            yield case
