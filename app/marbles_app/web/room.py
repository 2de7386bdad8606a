"""The game that is on the table, and the devices round it."""

import itertools
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from starlette.exceptions import HTTPException

from marbles_envs import InputError
from marbles_envs.render.geometry import COLOURS
from marbles_envs.util.errors import show

from ..table.commands import Command, ForbiddenError, StaleError
from ..table.moment import Moment
from ..table.saves import Saves
from ..table.seating import Seat, check_names
from ..table.table import Table
from .pace import PACES, Pacer
from .roll import HOST, INVITED, Guest, Roll, new_key, read_roll, same_key
from .streams import Streams

MAX_GUESTS = 16
SAME_DEVICE = object()  # where None would free the seat
REMOVED = "the host has removed this device from the table"


@dataclass(frozen=True)
class Present:
    """The room at one moment. `guests` are those who are let in, and `holders` has each seat's device."""

    table: Table | None
    moment: Moment | None
    guests: dict[str, Guest]
    holders: list[str | None]
    looking: dict[str, int]

    def seats_of(self, device: str) -> list[int]:
        """The seats that a device plays, which leaves out any where an agent sits in."""
        return [seat for seat in self.moment.sitting.people if self.holders[seat] == device] if self.moment else []

    def viewer(self, device: str) -> int | None:
        """The seat whose cards a device is sent. With several, only one that has something to do and is looking."""
        seats, looking = self.seats_of(device), self.looking.get(device)
        if len(seats) == 1:
            return seats[0]
        return looking if self.moment and looking in seats and self.moment.acts(looking) else None

    def is_free(self, seat: int) -> bool:
        moment = self.moment
        return bool(moment and not moment.record.over and seat in moment.sitting.people and not self.holders[seat])

    def game(self, name: object) -> Table:
        """The table, if its game is the one that a request was meant for."""
        if self.table is None or self.table.name != name:
            raise StaleError("another game is on the table now, so nothing was changed")
        return self.table


class Room:
    """`origin` is the table's on the home network. Without one there is only the host, who holds every person's seat.

    `close` it at the end.
    """

    def __init__(self, saves: Saves, origin: str | None) -> None:
        self.origin = origin
        self.shared = origin is not None
        self.streams = Streams()
        self.table: Table | None = None
        self.notices: list[str] = []  # for everybody: who has been given a look at whose cards
        self._path = saves.folder / ".room"
        self._looking: dict[str, int] = {}
        self._lock = threading.RLock()
        saves.folder.mkdir(0o700, parents=True, exist_ok=True)
        self._keep(read_roll(self._path))
        self.pacer = Pacer(lambda: (self.table, PACES[self.roll.pace]), self.streams.changed)
        self.pacer.start()

    def close(self) -> None:
        if self.table:
            self.table.close()
        self.pacer.stop()

    def _keep(self, roll: Roll) -> None:
        roll.write(self._path)
        self.roll = roll

    @property
    def link(self) -> str:
        """For guests."""
        return f"{self.origin}/#key={self.roll.invitation}"

    @property
    def guests(self) -> dict[str, Guest]:
        return self.roll.guests if self.shared else {}

    def identify(self, key: str) -> str | None:
        """The device that has this key, or INVITED."""
        keys = {HOST: self.roll.host_key} | {device: guest.key for device, guest in self.guests.items()}
        keys |= {INVITED: self.roll.invitation} if self.shared else {}
        return next((device for device, own in keys.items() if same_key(key, own)), None)

    def present(self) -> Present:
        with self._lock:
            table = self.table
            holders = self.roll.holders if self.shared else [HOST] * len(COLOURS)
            return Present(table, table.moment if table else None, self.guests, list(holders), dict(self._looking))

    @contextmanager
    def _changing(self) -> Iterator[Present]:
        with self._lock:
            yield self.present()
        self.streams.changed()
        self.pacer.wake()

    def holders_for(self, seats: Sequence[Seat]) -> list[str | None]:
        """Who is likely to hold these seats: the host if it plays alone, or else the device that has the name."""
        now = self.present()
        if not self.shared or sum(seat.is_person for seat in seats) == 1:
            return [HOST if seat.is_person else None for seat in seats]
        devices: dict[str, str | None] = {guest.name: device for device, guest in now.guests.items()}
        if now.moment:
            devices |= {now.moment.names[seat]: now.holders[seat] for seat in now.moment.sitting.people}
        return [devices.get(seat.name) if seat.is_person else None for seat in seats]

    def put_on_table(self, table: Table, holders: Sequence[str | None] | None = None) -> None:
        """Every device goes on to this game."""
        with self._changing() as before:
            seats, roll = table.moment.sitting.seats, self.roll
            if self.shared and (holders or roll.game != table.name or len(roll.holders) != len(seats)):
                self._keep(replace(roll, game=table.name, holders=list(holders or self.holders_for(seats))))
            self.table, self._looking, self.notices = table, {}, []
        if before.table:
            before.table.close()

    def table_of(self, device: str, seat: int) -> Table:
        """The table, if this device plays that seat of it."""
        now = self.present()
        if now.table is None or seat not in now.seats_of(device):
            raise ForbiddenError("that seat is not played from this device")
        return now.table

    def apply(self, device: str, seat: int, command: Command, stamp: object) -> tuple[str | None, str]:
        """Returns why a card cannot be laid, if so, and the seat's stamp for its next command."""
        with self._changing():
            table = self.table_of(device, seat)
            last_turn = table.moment.last_turn(seat)
            why = table.apply(seat, command, stamp)
            moment = table.moment
            if moment.last_turn(seat) != last_turn or not moment.acts(seat):
                self._looking.pop(device, None)
            return why, moment.stamps[seat]

    def look(self, device: str, seat: int | None) -> None:
        """Uncover a seat's hand on a screen that several share, or cover it."""
        with self._changing():
            if seat is None:
                self._looking.pop(device, None)
            elif self.table_of(device, seat).moment.acts(seat):
                self._looking[device] = seat
            else:
                raise StaleError("that seat has nothing to do now")

    def join(self, name: str, seat: int | None) -> str:
        """Let a guest in, and return its key. It takes the place of one of that name who is away and has no seat."""
        with self._changing() as now:
            here = {*now.holders, *self.streams.online()} if now.moment else self.streams.online()
            guests = {
                device: guest
                for device, guest in now.guests.items()
                if device in here or guest.name.casefold() != name.casefold()
            }
            names = {"host", *(guest.name.casefold() for guest in guests.values())}
            if name.casefold() in names:
                way_out = "Type another name. If that is you, the host can then move your seat to this device"
                raise StaleError(f"somebody here is called {show(name)} already. {way_out}")
            if len(guests) >= MAX_GUESTS:
                raise HTTPException(429, f"the table has its {MAX_GUESTS} guests. The host can remove one")
            screens = (f"Screen {number}" for number in itertools.count(1) if f"screen {number}" not in names)
            device, guest = f"g{secrets.token_hex(4)}", Guest(name or next(screens), new_key(), bool(name))
            roll = replace(self.roll, guests=guests | {device: guest})
            self._keep(roll if seat is None else self._seated(now, roll, device, seat))
            return guest.key

    def sit(self, device: str, game: object, seat: int) -> None:
        with self._changing() as now:
            now.game(game)
            if device != HOST and device not in now.guests:
                raise ForbiddenError(REMOVED)
            if device != HOST and device in now.holders:
                raise ForbiddenError("you have a seat. The host can give you another")
            self._keep(self._seated(now, self.roll, device, seat))

    def _seated(self, now: Present, roll: Roll, device: str, seat: int) -> Roll:
        """The roll with a device in a free seat, which is named after a guest."""
        if not (now.table and now.moment and now.is_free(seat)):
            raise StaleError("that seat is not free")
        if guest := roll.guests.get(device):
            if not guest.named:
                raise InputError("a screen with no name takes no seat, unless the host gives it one")
            seats = list(now.moment.sitting.seats)
            seats[seat] = replace(seats[seat], name=guest.name)
            check_names(seats)
            now.table.reseat(seats)
        return replace(roll, holders=[device if number == seat else one for number, one in enumerate(roll.holders)])

    def check_device(self, device: object) -> str | None:
        """A device to give a seat to. None leaves the seat free."""
        for known in (HOST, *self.guests, *[None] * self.shared):
            if device == known:
                return known
        raise InputError("that device is not at the table" if self.shared else "for guests, begin with --share")

    def reseat(self, game: object, seat: int, player: str | None, name: str, device: object) -> None:
        """With no `player` or `name` the seat keeps its own. One that is called by its colour takes a new guest's."""
        with self._changing() as now:
            table, holders = now.game(game), list(now.holders)
            seats = list(table.moment.sitting.seats)
            if device is not SAME_DEVICE:
                holders[seat] = self.check_device(device)
                guest = now.guests.get(holders[seat] or HOST)
                if guest and guest.named and seats[seat].name == COLOURS[seat].name:
                    name = name or ("" if guest.name in table.moment.names else guest.name)
            seats[seat] = Seat(player or seats[seat].player, name or seats[seat].name)
            check_names(seats)
            table.reseat(seats)
            if self.shared:
                self._keep(replace(self.roll, holders=holders))
            if now.holders[seat] not in (None, holders[seat]):
                owners = {None: "nobody", HOST: "the host"} | {one: guest.name for one, guest in now.guests.items()}
                old, new = owners[now.holders[seat]], owners[holders[seat]]
                self.notices = [*self.notices[-1:], f"{seats[seat].name}'s seat has gone from {old} to {new}."]
            self._looking = {one: looking for one, looking in self._looking.items() if looking != seat}

    def remove(self, device: object) -> None:
        """The invitation is renewed, or the guest could come straight back."""
        with self._changing() as now:
            if not isinstance(device, str) or device not in now.guests:
                raise StaleError("that guest is not at the table")
            guests = {other: guest for other, guest in now.guests.items() if other != device}
            holders = [None if holder == device else holder for holder in self.roll.holders]
            self._keep(replace(self.roll, guests=guests, holders=holders, invitation=new_key()))
            self.streams.end(device, REMOVED)

    def allow(self, game: object, hints: bool | None, take_back: bool | None) -> None:
        with self._changing() as now:
            table = now.game(game)
            old = table.moment.sitting
            table.allow(old.hints if hints is None else hints, old.take_back if take_back is None else take_back)

    def set_pace(self, pace: str) -> None:
        with self._changing():
            self._keep(replace(self.roll, pace=pace))

    def retry(self) -> None:
        with self._changing():
            self.pacer.retry()
