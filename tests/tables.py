"""What the table's tests share: positions, tables, and a real server on a free port with devices round it."""

import json
import threading
from contextlib import ExitStack, closing, contextmanager

import httpx

from marbles_app.table.coach import Review
from marbles_app.table.commands import Draw, Lay, Play
from marbles_app.table.options import PlayOptions
from marbles_app.table.playback import Playback
from marbles_app.table.roster import AgentRoster
from marbles_app.table.saves import Saves
from marbles_app.table.seating import read_seats
from marbles_app.table.table import Table
from marbles_app.web.api import TableApi
from marbles_app.web.server import listen
from marbles_app.web.site import table_server
from marbles_envs import load_rules

PATIENCE = 120  # seconds; a first game may have kernels to compile
ROSTER = AgentRoster(adviser="greedy")


def position(rules, marbles, *hands, **more):
    """Seat 0 is to move. Marbles that are left out are in base, and hands that are left out are dealt."""
    rules = load_rules(rules)
    marbles = [*marbles, *[[]] * (rules.players - len(marbles))]
    return {
        "rules": rules.spelling(),
        "to_move": 0,
        "marbles": [[*holes, *["base"] * (rules.marbles - len(holes))] for holes in marbles],
        "hands": [*hands, *[None] * (rules.players - len(hands))],
    } | more


def begin(folder, start, players=("person",), strict=False, seed=1, roster=ROSTER):
    """A table from a position or some rules. Seats that are left out are greedy's."""
    placed = isinstance(start, dict) and "to_move" in start
    rules = load_rules(start["rules"] if placed else start)
    players = [*players, *["greedy"] * (rules.players - len(players))]
    seats = read_seats(rules, [{"player": player} for player in players])
    return Table.begin(Saves(folder), roster, rules, seats, strict, seed, start if placed else None)


def events_in(response):
    """Each server-sent event's name and data."""
    name = None
    for line in response.iter_lines():
        field, _, value = line.partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, json.loads(value)


class Device:
    """Whoever has a key. `address` opens the page with it."""

    def __init__(self, client, key):
        self.client, self.key = client, key
        self.headers = {"authorization": f"Bearer {key}"}
        self.address = f"{str(client.base_url).rstrip('/')}/#key={key}"

    def get(self, path):
        return self.client.get(f"/api/{path}", headers=self.headers)

    def post(self, path, **body):
        return self.client.post(f"/api/{path}", json=body, headers=self.headers)

    @contextmanager
    def events(self):
        with self.client.stream("GET", "/api/events", headers=self.headers) as response:
            assert response.status_code == 200, response.read()
            yield events_in(response)

    def state(self, until=lambda state: True):
        """The first state of a new stream, which is whole, or else the first that `until` accepts."""
        with self.events() as events:
            return next(state for name, state in events if name == "state" and until(state))

    def act(self, act, seat=None, **details):
        """A command with the stamp that is due, by default for the device's first seat."""
        mine = next(own for own in self.state()["game"]["mine"] if seat in (None, own["seat"]))
        return self.post(f"game/{act}", seat=mine["seat"], stamp=mine["stamp"], **details)


def client_for(origin):
    return httpx.Client(
        base_url=origin, trust_env=False, timeout=PATIENCE, verify=False
    )  # it spares loading certificates


class Site:
    """A running server. `address` is the host's, and `link` is for guests."""

    def __init__(self, api, client):
        self.api, self.client, self.origin = api, client, str(client.base_url).rstrip("/")
        self.host = Device(client, api.host_key)
        self.address = self.host.address

    @property
    def room(self):
        return self.api.room

    @property
    def link(self):
        return self.room.link

    @property
    def invited(self):
        return Device(self.client, self.room.roll.invitation)

    def deal(self, rules, seats, **more):
        table = self.room.table
        return self.host.post("games", game=table and table.name, rules=rules, seats=seats, **more)

    def join(self, name="", seat=None):
        answer = self.invited.post("join", name=name, seat=seat)
        assert answer.status_code == 200, answer.text
        return Device(self.client, answer.json()["key"])


@contextmanager
def serving(api, listener=None, ticket=None):
    with ExitStack() as held:
        listener = listener or held.enter_context(listen(0))
        port = listener.getsockname()[1]
        server = table_server(api, port, ticket=ticket)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with client_for(f"http://127.0.0.1:{port}") as client:
                yield Site(api, client)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def table_at(folder, roster=ROSTER, port=0, pace="instant", **options):
    """A shared one is shared on loopback."""
    with listen(port) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}" if options.get("share") else None
        with closing(TableApi(Saves(folder), roster, PlayOptions(**options), origin)) as api:
            api.room.set_pace(pace)
            with serving(api, listener) as site:
                yield site


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def send(table, command, seat=None):
    """By default for the mover."""
    view = table.view(table.moment.mover if seat is None else seat)
    return table.apply(view.seat, command, view.stamp)


def offered(table):
    return table.view(table.moment.mover).offered


def hints_for(table, seat=None):
    view = table.view(table.moment.mover if seat is None else seat)
    return table.hints(view.seat, view.stamp)


def action(table, words):
    """The mover's first action on offer whose text has these words."""
    return next(part.action for part in offered(table) if words in part.text)


def play(table, words):
    send(table, Play(action(table, words)))


def let_agents_play(table):
    while table.advance():
        pass


def play_out(table, choose=lambda table: [Play(offered(table)[0].action)]):
    """`choose` gives the commands that a person sends next."""
    let_agents_play(table)
    while table.moment.mover is not None:
        for command in choose(table):
            send(table, command)
        let_agents_play(table)
    return table


def by_hint(table, parts=7):
    """The commands that obey a hint, for up to so many parts of a seven."""
    hints = hints_for(table)
    if hints.draw:
        return [Draw()]
    turn = hints.turns[0].turn
    lays = table.moment.sitting.strict and turn.kind == "play" and not table.moment.laid
    return [Lay(turn.card)] * lays + [Play(action) for action in turn.actions[:parts]]


def reviewed(table, seat=0):
    review = Review(Playback(table.moment.record, table.moment.sitting), table.coach, seat)
    while not review.done:
        review.judge_next()
    return review
