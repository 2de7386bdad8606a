"""A table that is shared, on loopback: who gets in, who holds which seat, the host's powers, and the limits."""

import re
import socket
import stat
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from tables import Device, begin, files_in, position, table_at

from marbles_app.table.roster import AgentRoster
from marbles_app.web import sharing
from marbles_app.web import site as door
from marbles_app.web.room import MAX_GUESTS
from marbles_app.web.streams import MAX_STREAMS
from marbles_envs import InputError

START = position("tock", [[1], [20], [30], [45]], ["2", "3"], ["5", "6"], ["8", "9"], ["10", "Q"])
PEOPLE = ["person"] * 4


@pytest.fixture
def site(tmp_path):
    """Four people, whose seats are free."""
    begin(tmp_path, START, PEOPLE)
    with table_at(tmp_path, share=True) as site:
        yield site


def hands(device):
    return [seat["hand"] for seat in device.state()["game"]["seats"]]


def move(device):
    return device.act("play", action=device.state()["game"]["moves"][0]["action"])


def id_of(device):
    return device.state()["you"]["id"]


def reseat(site, seat, **change):
    answer = site.host.post("host/seat", game=site.room.table.name, seat=seat, **change)
    assert answer.status_code == 200, answer.text


def test_a_guest_takes_a_free_seat_and_sees_that_hand_alone_and_a_screen_sees_none(site):
    ann, bob, screen = site.join(" Ann ", 0), site.join("<b>Bob</b>", 1), site.join()
    assert [hands(ann), hands(bob)] == [[["2", "3"], None, None, None], [None, ["5", "6"], None, None]]
    assert hands(screen) == hands(site.host) == [None] * 4
    seats = site.invited.get("start").json()["seats"]
    assert [(seat["name"], seat["free"]) for seat in seats][:3] == [
        ("Ann", False),
        ("<b>Bob</b>", False),
        ("Yellow", True),
    ]
    game = site.room.table.name
    refused = [
        site.invited.post("join", name="Cy", seat=0),
        bob.post("sit", game=game, seat=2),
        screen.post("sit", game=game, seat=2),
    ]
    refused += [site.invited.post("join", name=name, seat=2) for name in ("ANN", "Green", "x" * 21)]
    assert [answer.status_code for answer in refused] == [409, 403, 400, 409, 400, 400]
    assert [device["name"] for device in ann.state()["devices"]] == ["Host", "Ann", "<b>Bob</b>", "Screen 1"]
    assert (ann.state()["share"], ann.state()["game"]["file"]) == (None, None)


def test_every_route_refuses_no_key_a_wrong_one_a_removed_guests_and_another_seats(site, tmp_path):
    gone, old_link = site.join("Gone", 0), site.invited
    site.host.post("host/remove", device=id_of(gone))
    ann, bob, game = site.join("Ann", 0), site.join("Bob", 1), site.room.table.name
    shown = ann.state()["game"]
    own = {"seat": 0, "stamp": shown["mine"][0]["stamp"]}
    edited = {"rules": {"preset": "tock"}, "position": {"toMove": 0, "marbles": [[]] * 4, "hand": ["A"]}}
    requests = {  # each as one who may would send it
        "/start": [{}],
        "/events": [{}],
        "/join": [{"name": "Cy", "seat": 2}],
        "/sit": [{"game": game, "seat": 2}],
        "/game/look": [{"seat": 0}],
        "/game/hint": [own],
        "/game/{act}": [
            own | {"act": act, "action": shown["moves"][0]["action"], "card": "2"}
            for act in ("play", "lay", "draw", "take-back")
        ],
        "/games/{name}/replay": [{}],
        "/games/{name}/replay/turns/{turn}": [{}],
        "/games/{name}/replay/review": [{"seat": 0}],
        "/preview": [{"rules": {"preset": "tock"}}],
        "/games": [{"game": game, "rules": {"preset": "tock"}, "seats": [{"player": "person"}] * 4}],
        "/open": [{"name": game}],
        "/position": [edited],
        "/position/advice": [edited],
        "/host/{act}": [
            {"act": "seat", "game": game, "seat": 0, "device": id_of(bob)},
            {"act": "remove", "device": id_of(ann)},
            {"act": "allow", "game": game, "hints": False},
            {"act": "pace", "pace": "slow"},
            {"act": "retry"},
        ],
    }
    nobody = Device(site.client, "")
    nobody.headers = {}
    strangers = [nobody, Device(site.client, "wrong"), Device(site.client, ann.key[:-1]), gone, old_link]
    before = files_in(tmp_path)
    for endpoint in site.api.endpoints():
        for body in requests[endpoint.path]:
            path = endpoint.path[1:].format(act=body.pop("act", ""), name=game, turn=0)
            refusals = dict.fromkeys(strangers, 401)
            refusals |= {} if path in ("start", "events") else {bob: 403}
            refusals |= {} if path in ("start", "join") else {site.invited: 403}
            refusals |= {site.host: 403} if path.startswith("game/") else {}
            for device, status in refusals.items():
                answer = device.get(path) if endpoint.method == "GET" else device.post(path, **body)
                assert (path, answer.status_code, [*answer.json()]) == (path, status, ["error"])
    for method in ("GET", "POST", "PUT", "OPTIONS"):
        for path in ("/api", "/api/", "/api/unknown", "/api/start/", f"/api/start?key={ann.key}"):
            assert site.client.request(method, path).status_code == 401
    assert (files_in(tmp_path), ann.state()["game"]["mine"]) == (before, shown["mine"])


def test_a_removed_guest_is_told_and_its_seat_is_free(site):
    ann = site.join("Ann", 0)
    with ann.events() as events:
        site.host.post("host/remove", device=next(events)[1]["you"]["id"])
        assert list(events)[-1] == ("closed", {"error": "the host has removed this device from the table"})
    assert site.host.state()["game"]["seats"][0]["free"]


def test_the_host_lets_an_agent_sit_in_gives_the_seat_back_and_moves_it_to_another_device(site):
    ann, tablet = site.join("Ann", 0), site.join("Tablet")
    reseat(site, 0, player="greedy")
    assert ann.state(lambda state: state["game"]["turn"] == 1)["game"]["mine"] == []
    reseat(site, 0, player="person")
    [left] = hands(ann)[0]
    reseat(site, 0, device=id_of(tablet))
    assert (hands(ann)[0], hands(tablet)[0], tablet.state()["game"]["seats"][0]["name"]) == (None, [left], "Ann")
    assert ann.state()["game"]["notices"] == ["Ann's seat has gone from Ann to Tablet."]


def test_the_host_allows_or_forbids_hints_and_taking_back(site):
    ann, game = site.join("Ann", 0), site.room.table.name
    assert ann.act("hint").json()["hints"]
    site.host.post("host/allow", game=game, hints=False)
    assert ann.act("hint").json() == {"error": "the host has switched hints off"}
    move(ann)
    assert ann.act("take-back").status_code == 400
    site.host.post("host/allow", game=game, takeBack=True)
    assert ann.act("take-back").status_code == 200
    assert (hands(ann)[0], ann.state()["game"]["allow"]) == (["2", "3"], {"hints": False, "takeBack": True})


def test_a_screen_with_several_seats_uncovers_one_hand_for_one_turn(site):
    host, game = site.host, site.room.table.name
    for seat in (0, 1):
        host.post("sit", game=game, seat=seat)
    host.post("host/allow", game=game, takeBack=True)
    with host.events() as events:

        def after(path, **body):
            version = host.post(path, **body).json()["version"]
            return next(state["game"] for _, state in events if state["version"] >= version)

        assert next(events)[1]["game"]["viewer"] is None
        assert host.post("game/look", seat=1).status_code == 409
        seen = after("game/look", seat=0)
        assert [seat["hand"] for seat in seen["seats"]] == [["2", "3"], None, None, None]
        seen = after("game/play", seat=0, stamp=seen["mine"][0]["stamp"], action=seen["moves"][0]["action"])
        assert (seen["viewer"], seen["moves"]) == (None, [])
        assert after("game/take-back", seat=0, stamp=seen["mine"][0]["stamp"])["viewer"] is None
        assert after("game/look", seat=0)["viewer"] == 0
    assert hands(host) == [None] * 4


def test_after_a_restart_everybody_is_back_in_their_seat_and_without_sharing_no_guest_is(tmp_path):
    begin(tmp_path, START, PEOPLE)
    with table_at(tmp_path, share=True) as site:
        keys = site.host.key, site.invited.key, site.join("Ann", 0).key
    assert stat.S_IMODE((tmp_path / ".room").stat().st_mode) == 0o600
    with table_at(tmp_path) as site:
        assert [Device(site.client, key).get("start").status_code for key in keys] == [200, 401, 401]
        assert len(site.host.state()["game"]["mine"]) == 4
    with table_at(tmp_path, share=True) as site:
        assert hands(Device(site.client, keys[2]))[0] == ["2", "3"]
    (tmp_path / ".room").write_text('{"host_key": ""}')
    with table_at(tmp_path, share=True) as site:
        assert [Device(site.client, key).get("start").status_code for key in keys] == [401] * 3


def test_sharing_offers_every_seat_to_people_and_guests_follow_the_host_to_the_next_game(tmp_path):
    begin(tmp_path, "tock")
    with table_at(tmp_path, share=True) as site:
        bob, start = site.join("Bob"), site.host.get("start").json()
        assert (start["resume"], [seat["device"] for seat in start["seats"]]) == (None, ["host", None, None, None])
        start["seats"][1] = {"player": "person", "device": id_of(bob)}
        first = site.deal(start["rules"], start["seats"]).json()["name"]
        site.deal({"preset": "dog"}, site.host.get("start").json()["seats"])
        game = bob.state()["game"]
        assert (game["viewer"], game["seats"][1]["name"], game["giving"]) == (1, "Bob", True)
        assert "on the table" in bob.get(f"games/{first}/replay").json()["error"]


def test_an_agent_that_fails_shows_nobody_its_cards_and_the_host_can_seat_another(tmp_path, monkeypatch, capsys):
    code = "class Agent:\n def act(self, seen): raise ValueError('I hold the Q')\ndef make(rules): return Agent()"
    (tmp_path / "table_failing.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    roster = AgentRoster(["table_failing:make"], "greedy")
    begin(tmp_path, START, ["table_failing:make", "person", "person"], roster=roster)
    with table_at(tmp_path, roster, share=True) as site:
        assert "table_failing" not in str(site.join("Ann", 1).state())
        game = site.host.state(lambda state: state["game"]["trouble"])["game"]
        assert game["trouble"] == "Red's agent has failed. The host's terminal has the cause."
        reseat(site, 0, player="greedy")
        assert site.host.state(lambda state: state["game"]["turn"])["game"]["trouble"] is None
    assert "I hold the Q" in capsys.readouterr().err


def test_guests_streams_and_requests_have_their_limits(site, monkeypatch):
    ann, *_ = (site.join(f"Guest {number}") for number in range(MAX_GUESTS))
    full = site.invited.post("join", name="One more")
    assert (full.status_code, f"{MAX_GUESTS} guests" in full.text) == (429, True)
    with ExitStack() as opened:
        oldest, *_ = (opened.enter_context(ann.events()) for _ in range(MAX_STREAMS + 1))
        assert f"more than {MAX_STREAMS} places" in list(oldest)[-1][1]["error"]
    monkeypatch.setattr(door, "time", SimpleNamespace(monotonic=lambda: 2**40))
    monkeypatch.setattr(door, "RATE", 4)
    monkeypatch.setattr(door, "BURST", 8)
    assert [ann.get("start").status_code for _ in range(10)] == [200] * 8 + [429] * 2
    assert site.invited.get("start").status_code == 200


def interfaces(monkeypatch, **addresses):
    """One whose name ends in "down" is down."""
    found = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in addresses.items()}
    facts = {name: SimpleNamespace(isup=not name.endswith("down")) for name in addresses}
    monkeypatch.setattr(sharing, "psutil", SimpleNamespace(net_if_addrs=lambda: found, net_if_stats=lambda: facts))


def test_the_address_is_the_home_networks_and_never_by_default_a_public_one_or_a_tunnels(monkeypatch):
    others = {"lo": "127.0.0.1", "tun0": "10.8.0.2"}
    others |= {"eth1down": "192.168.0.9", "eth2": "203.0.113.7", "eth3": "169.254.3.3"}
    interfaces(monkeypatch, **others, vboxnet0="192.168.56.1", eth0="10.0.0.4", wlan0="192.168.1.5")
    assert sharing.home_addresses() == ["192.168.1.5", "10.0.0.4", "192.168.56.1"]
    assert [sharing.address_to_share(given) for given in ("", " 10.0.0.4")] == ["192.168.1.5", "10.0.0.4"]
    interfaces(monkeypatch, **others)
    with pytest.raises(InputError, match=r"no home network was found.*203\.0\.113\.7 \(eth2\)"):
        sharing.address_to_share("")
    for given in ("0.0.0.0", "192.168.1.77", "example.org"):
        with pytest.raises(InputError, match="is no IPv4 address of this machine"):
            sharing.address_to_share(given)


def test_the_terminal_and_the_page_show_one_code_with_the_link_and_the_warning(site, monkeypatch):
    interfaces(monkeypatch, eth0="10.0.0.4", wlan0="192.168.1.5")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: False)
    share = site.host.state()["share"]
    first, *drawn, warning, other = sharing.invitation(site.link, "192.168.1.5").splitlines()
    assert (first, warning, other[-16:]) == (f"Guests join at {share['link']}", share["warning"], "--share 10.0.0.4")
    rows = [
        re.sub(f"[^{dark}]", "0", line).translate({ord(c): "1" for c in dark})
        for line in drawn
        for dark in (" ▄", " ▀")
    ]
    assert [row[4:-4] for row in rows[4 : 4 + len(share["qr"])]] == share["qr"]
