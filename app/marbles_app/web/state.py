"""What one device is sent about the room. Hidden cards get in only as the `View` of a seat that it plays."""

from marbles_envs.engine.structs import BASE
from marbles_envs.position.words import place_words

from ..table.moment import Moment, View
from ..table.roster import for_guests
from ..table.table import Table
from .pace import PACES
from .roll import HOST
from .room import Present, Room
from .sharing import WARNING, qr_rows
from .views import Json, board_view, move_view, played_view, table_view


def _hits(moment: Moment, seat: int) -> list[Json]:
    """What others have done to a seat's marbles since its last turn."""
    hits = []
    for part in (part for turn in moment.record.turns[moment.last_turn(seat) :] for part in turn.parts):
        own = [(origin, target) for colour, origin, target in part.displaced() if colour == seat]
        if part.kind == "play" and part.effect.colour == seat:
            own.insert(0, (part.effect.origin, part.effect.target))
        for origin, target in own:
            start, end = place_words(moment.rules, origin), place_words(moment.rules, target)
            text = (
                f"{moment.names[part.seat]} {'sent' if target == BASE else 'moved'} your marble from {start} to {end}."
            )
            hits.append({"by": part.seat, "from": origin, "to": target, "text": text})
    return hits


def seat_view(moment: Moment, viewer: int | None) -> Json:
    """The game as one seat knows it, or as everybody does. It leaves out the log."""
    view = None if viewer is None else View(moment, viewer)
    games, names, sitting = moment.games, moment.names, moment.sitting
    shown = table_view(games, names, view.hands if view else {}, moment.log)
    for seat, entry in enumerate(shown["seats"]):
        entry["holds"] -= seat in moment.picks
        entry |= {"person": seat in sitting.people, "picked": moment.has_picked(seat)}
    moves = [move_view(games, part, names) | {"card": view.card_of(part)} for part in view.offered] if view else []
    return shown | {
        "opening": moment.opening,
        "agentToMove": moment.agent_to_move,
        "waitingFor": moment.waiting_for,
        "strict": sitting.strict,
        "allow": {"hints": sitting.hints, "takeBack": sitting.take_back and not sitting.strict},
        "viewer": viewer,
        "acting": bool(view and view.acts),
        "laid": moment.laid if moment.in_seven or viewer == moment.mover else None,
        "drawsByHand": bool(view and view.draws_by_hand),
        "undrawn": bool(view and view.undrawn),
        "giveTo": moment.rules.receiver(view.seat) if view and view.acts and moment.giving else None,
        "exchange": view and view.exchange,
        "moves": moves,
        "since": moment.last_turn(view.seat) if view else max(0, len(moment.log) - len(names) + 1),
        "hits": _hits(moment, view.seat) if view else [],
    }


class Feed:
    """The states of one stream. The first is whole, and each later one has only the part of the log that is new."""

    def __init__(self, room: Room, device: str) -> None:
        self.room = room
        self.device = device
        self._sent: Moment | None = None

    def next_state(self) -> Json | None:
        room, device = self.room, self.device
        version = room.streams.version  # first, so that the state is at least as new
        now, online = room.present(), room.streams.online()
        known = {HOST: {"name": "Host", "screen": False}}
        known |= {one: {"name": guest.name, "screen": not guest.named} for one, guest in now.guests.items()}
        if device not in known:
            return None
        link = room.link if room.shared and device == HOST else None
        return {
            "version": version,
            "you": {"id": device, "host": device == HOST} | known[device],
            "devices": [{"id": one, "online": one in online, "seats": now.seats_of(one)} | known[one] for one in known],
            "share": link and {"link": link, "qr": qr_rows(link), "warning": WARNING},
            "pace": {"name": room.roll.pace, "step": PACES[room.roll.pace].step},
            "game": self._game(now, now.table, now.moment, online) if now.table and now.moment else None,
        }

    def _game(self, now: Present, table: Table, moment: Moment, online: set[str]) -> Json:
        game, host = seat_view(moment, now.viewer(self.device)), self.device == HOST
        for seat, (entry, player) in enumerate(zip(game["seats"], table.players, strict=True)):
            holder = now.holders[seat]
            agent = moment.sitting.seats[seat].player if host and not entry["person"] else None
            entry |= {"player": player if host else for_guests(player), "agent": agent}
            entry |= {"device": holder, "free": now.is_free(seat), "online": holder in online}
        mine = [
            {
                "seat": seat,
                "stamp": moment.stamps[seat],
                "acts": moment.acts(seat),
                "canTakeBack": not moment.why_no_take_back(seat),
            }
            for seat in now.seats_of(self.device)
        ]
        about = {
            "name": table.name,
            "file": str(table.saves.path(table.name)) if host else None,
            "mine": mine,
            "notices": [*(table.notices if host else ()), *self.room.notices],
            "trouble": self.room.pacer.trouble(moment),
        }
        return game | about | self._news(moment)

    def _news(self, moment: Moment) -> Json:
        sent, self._sent = self._sent, moment
        games, names, record = moment.games, moment.names, moment.record
        if sent and sent.telling == moment.telling:
            first = len(sent.log)
            parts = [*(part for turn in record.turns[first:] for part in turn.parts), *record.parts]
            known = 0  # some that were sent may have been taken back
            for old, new in zip(sent.record.parts, parts, strict=False):
                if old.action != new.action:
                    break
                known += 1
            news: Json = {"played": played_view(games, parts[known:], names)}
        else:
            first, news = 0, {"board": board_view(moment.rules, names), "played": []}
        turns = zip(moment.log[first:], record.turns[first:], strict=True)
        log = [vars(entry) | {"moves": played_view(games, turn.parts, names)} for entry, turn in turns]
        return news | {"logFrom": first, "log": log}
