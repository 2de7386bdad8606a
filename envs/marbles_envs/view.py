"""A typed position as its mover knows it: for whatever answers with a move, and so may make up nothing in silence."""

import functools
from collections import Counter
from typing import Any

import numpy as np

from .engine.structs import GAME
from .engine.tables import tables_for
from .events import Event, check_rounds, listed_events, read_history
from .games import Games, take_structs
from .layout import layout_for
from .position import write_position
from .position.given import READING
from .position.json_form import as_keys, in_numbers, read_keys
from .position.refusals import refusal
from .position.seeing import ASSUMABLE, FILLINGS, see
from .recount import Recount, marbles_after
from .rules.cards import CARDS
from .util.errors import blame
from .util.threads import scratch


class View:
    """What the mover, `seat`, knows. Nothing here depends on a hand that it cannot see, or on the stock.

    `game` is one game that fits, and `games` are several if the mover's observation is in doubt; `state` has their GAME
    structs. `assumed` lists the keys that matter and that neither the position nor the history gives. `events` is the
    history, once it is read.
    """

    def __init__(self, position: Any, history: Any, seed: int) -> None:
        self.rules, keys = read_keys(position)
        self._seed = np.uint64(seed)
        self._guessed_pile = False
        self._see(keys)
        self.seat = int(self.state["to_move"][0])
        self._history = None
        if history is not None:
            with blame("history"):
                self._history = listed_events(self.rules, history)
                if self.assumed:
                    self._see(self._with_history())

    def _see(self, keys: dict[str, Any]) -> None:
        rules, state, readings = self.rules, np.empty(FILLINGS, GAME), scratch(READING)
        self._numbers = in_numbers(rules, keys)
        if self._guessed_pile:
            self._numbers["partial_pile"] = 1
        observations = np.empty((FILLINGS, layout_for(rules).observation_size), np.float32)
        if not (ways := see(tables_for(rules), self._numbers, self._seed, state, observations, readings)):
            raise refusal(rules, readings[0])
        self.state, assumed = state[:ways], int(readings["assumed"][0])
        self.assumed = [key for bit, key in enumerate(ASSUMABLE) if assumed >> bit & 1] if assumed else []

    @functools.cached_property
    def game(self) -> Games:
        return Games.of(self.rules, take_structs(self.state, [0]))

    @functools.cached_property
    def games(self) -> Games:
        return Games.of(self.rules, take_structs(self.state, np.arange(len(self.state))))

    @functools.cached_property
    def _given(self) -> dict[str, Any]:
        """The position's own keys, without its secrets."""
        return as_keys(self.rules, self._numbers[0])

    @functools.cached_property
    def events(self) -> list[Event]:
        with blame("history"):
            return self._read_history[0]

    @functools.cached_property
    def _read_history(self) -> tuple[list[Event], dict[str, Any] | None]:
        """The events, and if they are the whole game's, the keys of the position that follow from them."""
        events = read_history(self.rules, self._history or [])
        count = Recount(self.rules, self.seat)
        keys = self._recounted(count, events) if all(map(count.follow, range(len(events)), events)) else None
        if keys is None:
            check_rounds(self.rules, events)
            return events, None
        return [Event(event, dealt=turn in count.deals) for turn, event in enumerate(events)], keys

    def _recounted(self, count: Recount, events: list[Event]) -> dict[str, Any] | None:
        """None unless the count comes to this very position."""
        rules, given, full = self.rules, self._given, write_position(Games.of(self.rules, self.state[:1]))
        in_seven, giving = "seven" in full, full.get("giving", False)
        if not count.begin_turn(self.seat, len(full["hands"][self.seat]) + in_seven):
            return None
        keys = count.keys(giving)
        sizes = [size - (giving and gift is not None) for size, gift in zip(count.sizes, count.gave, strict=True)]
        if in_seven:
            sizes[self.seat] -= 1
            keys["played"].append(self._card_of_seven())
        elif marbles := marbles_after(rules, events):
            if marbles[0] != list(map(Counter, full["marbles"])):
                return None
            keys["fresh"] = sorted(marbles[1] & set(full.get("fresh", ())))
        hands = list(zip(given["hands"], map(len, full["hands"]), sizes, strict=True))
        counted = {"round": count.round, "dealer": keys["dealer"], "turn": len(events)}
        differs = [hand is not None and size != own for hand, size, own in hands]
        differs += [key in given and self.state[key][0] != value for key, value in counted.items()]
        if any(differs) or len(given.get("played", keys["played"])) != len(keys["played"]):
            return None
        return keys | {"hands": [own if hand is None else hand for hand, _, own in hands]}

    def _card_of_seven(self) -> str | None:
        """That of a seven in progress, which no event has told yet. None if several cards are one."""
        cards = zip(CARDS, self.rules.powers, self.rules.pack, strict=True)
        sevens = [card for card, powers, copies in cards if copies and self.rules.seven in powers]
        return sevens[0] if len(sevens) == 1 else None

    def _with_history(self) -> dict[str, Any]:
        events, keys = self._read_history
        if keys is None:
            return self._with_latest_cards(events)
        self._guessed_pile = "played" not in self._given and None in keys["played"]
        return keys | {"played": list(filter(None, keys["played"]))} | self._given | {"hands": keys["hands"]}

    def _with_latest_cards(self, events: list[Event]) -> dict[str, Any]:
        """Of a history that begins later than the game, as many of the last cards as are surely in the pile."""
        rules, game = self.rules, self.state[0]
        cards: list[str | None] = [card for event in events for card in event["face_up"]]
        if "played" in self._given or not (rules.deals and cards):
            return self._given
        if game["board"]["steps_left"]:
            cards.append(self._card_of_seven())
        this_round = 0 if game["giving"] else rules.deals[game["round"]] * rules.players - game["hand_sizes"].sum()
        pile = max(int(game["played_size"]), int(this_round))
        self._guessed_pile = True
        return self._given | {"played": list(filter(None, cards[max(len(cards) - pile, 0) :]))}


def read_view(position: Any, history: Any = None, seed: int = 0) -> View:
    """A position, and the JSON of the mover's events so far, as the mover knows them. Its own cards must be named."""
    return View(position, history, seed)
