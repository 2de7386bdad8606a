"""The real command, shared on loopback, while it is killed and its connections drop."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from tables import Device, client_for

from marbles_app.table.saves import Saves

KILLS = int(os.environ.get("MARBLES_TEST_KILLS", 25))  # and as many dropped connections
SHARED = "127.0.0.2" if sys.platform == "linux" else "127.0.0.1"  # elsewhere loopback has one address
RULES = {"preset": "dog", "deals": [3], "cards": {card: ["out", "steps"] for card in "235689"}}


class Server:
    def __init__(self, parent, folder):
        self.parent, self.folder, self.port = parent, folder, 0
        self.pid = None

    def _line(self, pattern):
        return next(found for line in self.parent.stdout if (found := re.fullmatch(pattern, line.strip()))).groups()

    def start(self):
        """Returns the host's key and the guests', as printed."""
        flags = ["--share", SHARED, "--port", self.port, "--saves", self.folder, "--seed", 1, "--adviser", "random"]
        print(json.dumps(["play", "--no-browser", *map(str, flags)]), file=self.parent.stdin, flush=True)
        [pid] = self._line(r"(\d+)")
        self.pid = int(pid)
        self.port, host = self._line(r"The table is at http://127.0.0.1:(\d+)/#key=(.+)|ended")
        return host, *self._line(rf"Guests join at http://{SHARED}:\d+/#key=(.+)")

    def stop(self, how=signal.SIGKILL):
        os.kill(self.pid, how)
        self._line("ended")
        self.pid = None


@pytest.fixture
def server(tmp_path):
    here = Path(__file__).parent
    paths = os.pathsep.join(filter(None, [str(here.parents[1]), os.environ.get("PYTHONPATH")]))
    how = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": os.environ | {"PYTHONPATH": paths}}
    with subprocess.Popen([sys.executable, here / "mortal_table.py"], **how) as parent:
        server = Server(parent, tmp_path)
        try:
            yield server
        finally:
            if server.pid:
                with suppress(ProcessLookupError):
                    os.kill(server.pid, signal.SIGKILL)


def send_and_hang_up(port, device, body):
    content = json.dumps(body)
    head = f"Host: 127.0.0.1:{port}\r\nAuthorization: Bearer {device.key}\r\nContent-Type: application/json"
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(
            f"POST /api/game/play HTTP/1.1\r\n{head}\r\nContent-Length: {len(content)}\r\n\r\n{content}".encode()
        )
        time.sleep(random.choice([0, 0.002, 0.005, 0.01, 0.03]))


def saved_moves(folder, seat):
    """A seat's moves on disk: each action, or the card of a gift."""
    record, sitting = Saves(folder).read(*Saves(folder).names())
    parts = [*(part for turn in record.turns for part in turn.parts), *record.parts]
    moves = [part.card if part.kind == "give" else part.action for part in parts if part.seat == seat]
    mover, turns = record.games.to_move[0], len(record.turns)
    return moves + [
        card for turn, card in sitting.picks.items() if turn >= turns and (mover + turn - turns) % 4 == seat
    ]


def test_through_kills_and_dropped_connections_no_turn_is_lost_or_played_twice(server, tmp_path):
    """Each befalls a move that is on its way. Its sender then sends it again, as it cannot know whether it counted."""
    pick, keys = random.Random(0), server.start()
    own, client = (client_for(f"http://{address}:{server.port}") for address in ("127.0.0.1", SHARED))
    with own, client:
        host, invited = Device(own, keys[0]), Device(client, keys[1])
        host.post("host/pace", pace="instant")
        seats = [{"player": player, "device": None} for player in ("person", "random", "person", "person")]
        host.post("games", rules=RULES, seats=seats)
        people = {
            seat: Device(client, invited.post("join", name=f"P{seat}", seat=seat).json()["key"]) for seat in (0, 2, 3)
        }
        made, told, mishaps = {seat: [] for seat in people}, [], Counter()
        while mishaps.total() < 2 * KILLS:
            game = host.state(lambda state: {*state["game"]["waitingFor"]} & {*people})["game"]
            seat = pick.choice([seat for seat in game["waitingFor"] if seat in people])
            device, game = people[seat], people[seat].state()["game"]
            assert game["log"][: len(told)] == told
            told, move = game["log"], pick.choice(game["moves"])
            body = {"seat": seat, "stamp": game["mine"][0]["stamp"], "action": move["action"]}
            meant = [*made[seat], move["card"] if game["giving"] else move["action"]]
            send_and_hang_up(server.port, device, body)
            killed = mishaps.total() % 2 == 0
            mishaps[killed, "exchange" if game["giving"] else "seven" if game["stepsLeft"] else "turn"] += 1
            if killed:
                server.stop()
                assert server.start() == keys
            assert device.post("game/play", **body).status_code in ((409,) if killed else (200, 409))
            if killed and saved_moves(tmp_path, seat) == made[seat]:
                assert device.act("play", action=move["action"]).status_code == 200
            made[seat] = meant
        assert {seat: saved_moves(tmp_path, seat) for seat in people} == made
        assert len(mishaps) == 6

        with host.events() as events:
            server.stop(signal.SIGINT)
            assert "closed" not in dict(events)  # the stream ends in good order, and the page will try again
