"""What only the host may ask for: setting a game up, the saved games, the position editor, and running the evening."""

import threading
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from marbles_agents.advice import rank_turns
from marbles_agents.levels import LEVELS
from marbles_envs import InputError, Rules
from marbles_envs.games import short_seeds
from marbles_envs.position import read_position
from marbles_envs.render.geometry import COLOURS
from marbles_envs.render.scene import Scene
from marbles_envs.util import typed
from marbles_envs.view import read_view

from ..table.coach import HINTS, Hints
from ..table.commands import StaleError
from ..table.editor import assumptions, edited_position
from ..table.options import PlayOptions, SetUp
from ..table.progress import people_won, tallies
from ..table.roster import NEWCOMERS_LEVEL, AgentRoster, label
from ..table.saves import Saves, Summary
from ..table.seating import MAX_NAME, PERSON, read_name, read_player, read_seats
from ..table.table import Table
from .form import form_for, game_label, house_rules, page_rules, page_spelling, presets
from .pace import PACES
from .roll import HOST
from .room import SAME_DEVICE, Room
from .site import Call, Endpoint
from .views import Json, board_view, hints_view

_COLOUR_NAMES = [colour.name for colour in COLOURS]


class Hosting:
    """It puts the game that the command goes on with on the table."""

    def __init__(self, saves: Saves, roster: AgentRoster, options: PlayOptions, room: Room) -> None:
        self.saves = saves
        self.roster = roster
        self.options = options
        self.room = room
        self._seed = options.seed
        self._opening = threading.Lock()  # two tables of one game would write over each other's turns
        last = saves.last()
        if name := options.game_to_resume(saves):
            self._go_on(name)
        elif last and last.over and last.name == room.roll.game and last.sitting.flags == options.digest:
            with suppress(InputError):
                self._go_on(last.name)  # its guests may not have seen who won

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("POST", "/preview", self.preview),
            Endpoint("POST", "/games", self.begin),
            Endpoint("POST", "/open", self.open),
            Endpoint("POST", "/position", self.position),
            Endpoint("POST", "/position/advice", self.advice, slow=True),
            Endpoint("POST", "/host/{act}", self.host),
        ]

    def set_up_view(self, set_up: SetUp) -> Json:
        holders = self.room.holders_for(set_up.seats)
        first = next((number for number, seat in enumerate(set_up.seats) if seat.is_person), None)
        if HOST not in holders and first is not None and holders[first] is None:
            holders[first] = HOST
        seats = [asdict(seat) | {"device": holder} for seat, holder in zip(set_up.seats, holders, strict=True)]
        return {"rules": page_spelling(set_up.rules), "seats": seats, "strict": set_up.strict}

    def _saved_view(self, name: str, game: Summary | InputError) -> Json:
        if isinstance(game, InputError):
            return {"name": name, "error": str(game)}
        seats = game.sitting.seats
        return {
            "name": name,
            "game": game.rules.game,
            "label": game_label(game.rules),
            "players": [seat.name for seat in seats],
            "agents": [label(agent) for agent, seat in zip(game.agents, seats, strict=False) if not seat.is_person],
            "over": game.over,
            "won": people_won(game),
            "turns": game.turns,
            "time": game.time,
            "houseRules": bool(house_rules(game.rules)),
            "again": self.set_up_view(SetUp.of(game.rules, game.sitting, self.roster)),
        }

    def start(self) -> Json:
        saved = self.saves.summaries()
        games = [game for game in saved.values() if isinstance(game, Summary)]
        played = [game.rules for game in reversed(games)]
        table = self.room.table
        return self.set_up_view(self.options.form(self.saves, self.roster)) | {
            "resume": table.name if table and not table.moment.record.over else None,
            "shared": self.room.shared,
            "agents": self.roster.names,
            "labels": {agent: label(agent) for agent in self.roster.names},
            "levels": LEVELS,
            "usualAgent": NEWCOMERS_LEVEL,
            "presets": presets(),
            "kept": {rules.game: page_spelling(rules) for rules in played},
            "houseRules": {rules.game: page_spelling(rules) for rules in played if house_rules(rules)},
            "longestName": MAX_NAME,
            "saved": [self._saved_view(name, game) for name, game in saved.items()],
            "results": [asdict(tally) | {"label": label(tally.agent), "text": tally.words} for tally in tallies(games)],
        }

    def preview(self, call: Call) -> Json:
        rules = page_rules(typed.keyed(call.body, "key", ["rules"]).get("rules"))
        from_position = self.options.position is not None and rules == self.options.rules
        return form_for(rules) | {"board": board_view(rules), "fromPosition": from_position}

    def _seated(self, entry: object, used: set[str | None]) -> tuple[Json, str | None]:
        """A seat as `read_seats` takes it, and its device. One with no name takes that of a guest who has no other."""
        given = typed.keyed(entry, "key", ("player", "name", "device"))
        device = given.pop("device", HOST)
        if read_player(given.get("player")) != PERSON:
            return given, None
        holder = self.room.check_device(device)
        guest = self.room.guests.get(holder or HOST)
        if guest and guest.named and holder not in used and not given.get("name"):
            given["name"] = guest.name
        used.add(holder)
        return given, holder

    def begin(self, call: Call) -> Json:
        given = typed.keyed(call.body, "key", ("game", "rules", "seats", "strict", "position"))
        rules = page_rules(given.get("rules"))
        strict = typed.flag(given.get("strict", False), "strict")
        used: set[str | None] = set()
        seated = [self._seated(entry, used) for entry in typed.listed(given.get("seats"), "seats", len(COLOURS))]
        seats = read_seats(rules, [seat for seat, _ in seated])
        position = self.options.position if rules == self.options.rules else None
        if given.get("position") is not None:
            position = edited_position(rules, given["position"])
        with self._opening:
            if given.get("game") != (self.room.table and self.room.table.name):
                raise StaleError("another game has been begun meanwhile, so this one was not")
            table = Table.begin(
                self.saves, self.roster, rules, seats, strict, self._seed, position, self.options.digest
            )
            self._put(table, [holder for _, holder in seated])
            if self._seed is not None:
                self._seed = int(short_seeds(self._seed, 1)[0])
        return {"name": table.name, "version": self.room.streams.version}

    def _put(self, table: Table, holders: list[str | None] | None = None) -> None:
        self.room.put_on_table(table, holders)
        self.saves.make_last(table.name)  # an agent may have moved in the last one while this was got ready

    def _go_on(self, name: str) -> None:
        with self._opening:
            if not (self.room.table and self.room.table.name == name):
                table = Table.resume(self.saves, self.roster, name, self.options.digest)
                table.note_flags()
                self._put(table)

    def open(self, call: Call) -> Json:
        self._go_on(str(typed.given_keys(call.body, ["name"], ["name"])["name"]))
        return {"version": self.room.streams.version}

    def _edited(self, call: Call) -> tuple[Rules, dict[str, Any]]:
        given = typed.keyed(call.body, "key", ("rules", "position"))
        rules = page_rules(given.get("rules"))
        return rules, edited_position(rules, given.get("position"))

    def position(self, call: Call) -> Json:
        _, position = self._edited(call)
        scene = Scene(read_position(position))
        assumed = _assumed(position) if any(position["hands"]) else []
        return {"marbles": scene.marbles, "guarded": scene.guarded, "assumed": assumed, "file": position}

    def advice(self, call: Call) -> Json:
        rules, position = self._edited(call)
        if not any(position["hands"]):
            raise InputError(f"pick the cards that {_COLOUR_NAMES[position['to_move']]} holds")
        adviser, _ = self.roster.load_adviser(rules)
        try:
            ranking = rank_turns(position, adviser)
        finally:
            adviser.close()
        hints = Hints(ranking.advice(ranking.order[:HINTS]))
        return hints_view(read_position(position), hints, _COLOUR_NAMES, adviser.name) | {"assumed": _assumed(position)}

    def host(self, call: Call) -> Json:
        room, body = self.room, call.body
        match typed.word(call.path["act"], "request", ("seat", "remove", "allow", "pace", "retry")):
            case "seat":
                given = typed.keyed(body, "key", ("game", "seat", "player", "name", "device"))
                players = room.present().game(given.get("game")).rules.players
                seat = typed.whole(given.get("seat"), "seat", 0, players - 1)
                player = None if given.get("player") is None else read_player(given["player"])
                name, device = read_name(given.get("name") or ""), given.get("device", SAME_DEVICE)
                room.reseat(given["game"], seat, player, name, device)
            case "remove":
                room.remove(typed.keyed(body, "key", ["device"]).get("device"))
            case "allow":
                given = typed.given_keys(body, ("game", "hints", "takeBack"))
                flags = (typed.flag(given[key], key) if key in given else None for key in ("hints", "takeBack"))
                room.allow(given.get("game"), *flags)
            case "pace":
                room.set_pace(typed.word(typed.keyed(body, "key", ["pace"]).get("pace"), "pace", PACES))
            case "retry":
                room.retry()
        return {"version": room.streams.version}


def _assumed(position: dict[str, Any]) -> list[str]:
    view = read_view(position)
    return [f"{clause[0].upper()}{clause[1:]}." for clause in assumptions(view.game, view.assumed, _COLOUR_NAMES)]
