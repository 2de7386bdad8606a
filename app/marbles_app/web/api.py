"""What a page may ask for under `marbles play`: to come in, to follow the game, to play its seats, and to look back."""

import threading

from marbles_envs.render.geometry import COLOURS
from marbles_envs.util import typed

from ..table.coach import Coach
from ..table.commands import Command, Draw, ForbiddenError, Lay, Play, TakeBack
from ..table.options import PlayOptions, SetUp
from ..table.playback import Playback
from ..table.roster import AgentRoster, for_guests
from ..table.saves import Saves
from ..table.seating import MAX_NAME, read_name
from .hosting import Hosting
from .replay_api import Replay
from .roll import HOST, INVITED
from .room import Room
from .site import GUEST, Call, Endpoint
from .state import Feed
from .streams import EventResponse
from .views import Json, colour_view, hints_view, title_of

MEMBERS = (HOST, GUEST)


def _seat(value: object) -> int:
    return typed.whole(value, "seat", 0, len(COLOURS) - 1)


def _told(call: Call, answer: Json) -> Json:
    """A hint, a frame or a review, with its agents as this device may know them."""
    if call.device != HOST:
        for seat in answer.get("seats", ()):
            seat["player"] = for_guests(seat["player"])
        if "adviser" in answer:
            answer["adviser"] = for_guests(answer["adviser"])
    return answer


class TableApi:
    """`origin` is the table's on the home network, if it is shared. `close` it at the end."""

    def __init__(self, saves: Saves, roster: AgentRoster, options: PlayOptions, origin: str | None = None) -> None:
        self.saves = saves
        self.roster = roster
        self.room = Room(saves, origin)
        self._replayed: tuple[str, Replay] | None = None
        self._replaying = threading.Lock()
        try:
            self.hosting = Hosting(saves, roster, options, self.room)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.room.close()
        if self._replayed:
            self._replayed[1].coach.close()

    @property
    def host_key(self) -> str:
        return self.room.roll.host_key

    def identify(self, key: str) -> str | None:
        return self.room.identify(key)

    def end_streams(self) -> None:
        self.room.streams.end()

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("GET", "/start", self.start, (*MEMBERS, INVITED)),
            Endpoint("POST", "/join", self.join, [INVITED]),
            Endpoint("POST", "/sit", self.sit, MEMBERS),
            Endpoint("GET", "/events", self.events, MEMBERS),
            Endpoint("POST", "/game/look", self.look, MEMBERS),
            Endpoint("POST", "/game/hint", self.hint, MEMBERS, slow=True),
            Endpoint("POST", "/game/{act}", self.act, MEMBERS),
            Endpoint("GET", "/games/{name}/replay", self.replay, MEMBERS),
            Endpoint("GET", "/games/{name}/replay/turns/{turn}", self.frame, MEMBERS),
            Endpoint("POST", "/games/{name}/replay/review", self.review, MEMBERS, slow=True),
            *self.hosting.endpoints(),
        ]

    def start(self, call: Call) -> Json:
        if call.device != INVITED:
            return {"role": HOST} | self.hosting.start() if call.device == HOST else {"role": GUEST}
        now, seats, title = self.room.present(), [], None
        if (moment := now.moment) and not moment.record.over:
            title, names, teams = title_of(moment.rules), moment.names, moment.rules.teams
            for seat, name in enumerate(names):
                partners = [other for other in names[seat % teams :: teams] if other != name]
                about = {"name": name, "colour": colour_view(COLOURS[seat]), "partners": partners}
                seats.append({"seat": seat, "free": now.is_free(seat)} | about)
        return {"role": INVITED, "longestName": MAX_NAME, "title": title, "seats": seats}

    def join(self, call: Call) -> Json:
        given = typed.given_keys(call.body, ("name", "seat"))
        seat = _seat(given["seat"]) if "seat" in given else None
        return {"key": self.room.join(read_name(given.get("name", "")), seat)}

    def sit(self, call: Call) -> Json:
        given = typed.keyed(call.body, "key", ("game", "seat"))
        self.room.sit(call.device, given.get("game"), _seat(given.get("seat")))
        return {"version": self.room.streams.version}

    def events(self, call: Call) -> EventResponse:
        self.room.look(call.device, None)  # whoever reloads a shared screen may be another person
        return EventResponse(self.room.streams, call.device, Feed(self.room, call.device).next_state)

    def look(self, call: Call) -> Json:
        given = typed.given_keys(call.body, ("seat", "stamp"))
        self.room.look(call.device, _seat(given["seat"]) if "seat" in given else None)
        return {"version": self.room.streams.version}

    def hint(self, call: Call) -> Json:
        given = typed.keyed(call.body, "key", ("seat", "stamp"))
        seat = _seat(given.get("seat"))
        table = self.room.table_of(call.device, seat)
        notices = table.notices
        hints = table.hints(seat, given.get("stamp"))
        answer = hints_view(table.moment.games, hints, table.moment.names, table.coach.adviser.name)
        if table.notices != notices:  # the adviser has been loaded
            self.room.streams.changed()
        return _told(call, answer)

    def act(self, call: Call) -> Json:
        given = typed.keyed(call.body, "key", ("seat", "stamp", "card", "action"))
        commands: dict[str, Command] = {
            "draw": Draw(),
            "lay": Lay(given.get("card")),
            "play": Play(given.get("action")),
            "take-back": TakeBack(),
        }
        command = commands[typed.word(call.path["act"], "request", commands)]
        why, stamp = self.room.apply(call.device, _seat(given.get("seat")), command, given.get("stamp"))
        return {"version": self.room.streams.version, "stamp": stamp, "why": why}

    def _replay(self, call: Call) -> Replay:
        """Only the last one asked for is kept."""
        name, table = call.path["name"], self.room.table
        if call.device != HOST and not (table and table.name == name):
            raise ForbiddenError("a guest can look back only on the game that is on the table")
        with self._replaying:
            if self._replayed is None or self._replayed[0] != name:
                if not self.saves.summary(name).over or not (saved := self.saves.read(name))[0].over:
                    raise ForbiddenError("a replay shows every hand, so it must wait until the game is over")
                record, sitting = saved
                coach = Coach(lambda: self.roster.load_adviser(record.rules)[0])
                set_up = SetUp.of(record.rules, sitting, self.roster)
                replay = Replay(
                    Playback(record, sitting), coach, lambda level: self.hosting.set_up_view(set_up.at_level(level))
                )
                if self._replayed:
                    self._replayed[1].coach.close()
                self._replayed = name, replay
            return self._replayed[1]

    def replay(self, call: Call) -> Json:
        replay, now = self._replay(call), self.room.present()
        own = now.seats_of(call.device) if now.table and now.table.name == call.path["name"] else []
        return _told(call, replay.opening(replay.playback.turns, [*own, *replay.playback.people, 0][0]))

    def frame(self, call: Call) -> Json:
        return _told(call, self._replay(call).frame(call.path["turn"]))

    def review(self, call: Call) -> Json:
        return _told(call, self._replay(call).review(call.body))
