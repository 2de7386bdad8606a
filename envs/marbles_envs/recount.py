"""What the events of a whole game tell about the position that they lead to: all that a watchful player knows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .engine.structs import HAND
from .events import Event
from .rules import Rules


class Recount:
    """The cards, counted from the first deal on, as `seat` saw them. `played` has None for a card that is not named."""

    def __init__(self, rules: Rules, seat: int) -> None:
        self.rules = rules
        self.seat = seat
        self.played: list[str | None] = []
        self.passed: set[int] = set()
        self.deals: set[int] = set()  # the turns after which a round was dealt
        self._deal(0)

    def _deal(self, index: int) -> None:
        rules = self.rules
        self.round = index
        self.sizes = [rules.deals[index] if rules.deals else HAND] * rules.players
        self.leader: int | None = None
        self.gave: list[str | bool | None] = [None] * rules.players
        self.shown_by_receiver: list[str] = []
        if self._stock() < 0:
            self.played = []
        if rules.stuck == "fold":
            self.passed = set()

    def _stock(self) -> int:
        return sum(self.rules.pack) - len(self.played) - sum(self.sizes)

    def begin_turn(self, seat: int, held: int | None) -> bool:
        """False if the seat cannot have had `held` cards to choose from."""
        if self.leader is None:
            self.leader = seat
        if not self.rules.deals and held in (None, self.sizes[seat] + 1):
            self.sizes[seat] += 1
            if self._stock() < self.rules.players:
                self.played = []
        return self.sizes[seat] > 0 and held in (None, self.sizes[seat])

    def follow(self, turn: int, event: Event) -> bool:
        """Count one more event. False if it is not the game's next."""
        rules, seat, kind = self.rules, event["seat"], event["kind"]
        if event["turn"] != turn or not self.begin_turn(seat, event["held"]):
            return False
        self.passed = self.passed | {seat} if kind in ("fold", "discard") else self.passed - {seat}
        if kind == "give":
            self.gave[seat] = event["card"] or True
            if event["received"]:
                self.gave[(self.seat - rules.teams) % rules.players] = event["received"]
            return True
        laid = self.sizes[seat] if kind == "fold" else 1
        self.sizes[seat] -= laid
        self.played += event["face_up"] + [None] * (laid - len(event["face_up"]))
        if seat == rules.receiver(self.seat):
            self.shown_by_receiver += event["face_up"]
        if rules.deals and not any(self.sizes):
            self.deals.add(turn)
            self._deal((self.round + 1) % len(rules.deals))
        return len(event["face_up"]) <= laid and (turn in self.deals or not event["dealt"])

    def keys(self, giving: bool) -> dict[str, Any]:
        """Keys of the position, once the mover's turn has begun."""
        dealer = ((self.leader or 0) - 1) % self.rules.players
        keys = {"played": list(self.played), "round": self.round, "dealer": dealer, "passed": sorted(self.passed)}
        if not giving and isinstance(gift := self.gave[self.seat], str):
            keys |= {"gave": self.gave, "gifts_held": [] if gift in self.shown_by_receiver else [self.seat]}
        return keys


def marbles_after(rules: Rules, events: Sequence[Event]) -> tuple[list[Counter[Any]], set[int]] | None:
    """Each colour's holes after a whole game's events, and the colours that last reached their start from base.

    None if a play does not say what it moved.
    """
    holes: list[Counter[Any]] = [Counter(base=rules.marbles) for _ in range(rules.players)]
    came_from = {}
    for event in events:
        if event["kind"] == "play" and not event["moved"]:
            return None
        for shift in event["moved"]:
            holes[shift["seat"]].update({shift["from"]: -1})
            holes[shift["seat"]].update({shift["to"]: 1})
            if shift["to"] == shift["seat"] * rules.section:
                came_from[shift["seat"]] = shift["from"]
    return holes, {colour for colour, hole in came_from.items() if hole == "base"}
