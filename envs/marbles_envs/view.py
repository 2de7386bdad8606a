"""A typed position as its mover knows it: for whatever answers with a move, and so may make up nothing in silence."""

import functools
from collections import Counter
from typing import Any

import numpy as np

from .engine.structs import GAME
from .events import Event, check_rounds, listed_events, read_history
from .games import Games, game_seeds
from .position import read_position, write_position
from .position.json_form import given_keys
from .position.rounds import stock_lengths
from .recount import Recount, marbles_after
from .rules.cards import CARDS
from .util.errors import InputError, blame

FILLINGS = 16


class View:
    """What the mover, `seat`, knows. Nothing here depends on a hand that it cannot see, or on the stock.

    `game` is one game that fits, and `games` are several if the mover's observation is in doubt. `assumed` lists the
    keys that matter and that neither the position nor the history gives. `events` is the history, once it is read.
    """

    def __init__(self, position: Any, history: Any, seed: int) -> None:
        self.game = read_position(position, seed=seed)
        self.rules = self.game.rules
        self.seat = int(self.game.to_move[0])
        self.assumed: list[str] = []
        self._seed = seed
        self._given: dict[str, Any] = given_keys(position) | {"rules": self.rules}
        self._guessed_pile = False
        with blame("history"):
            self._history = None if history is None else listed_events(self.rules, history)
        if self.game.over[0]:
            return
        if not self._names_hand(self.seat):
            raise InputError(
                f"hands: seat {self.seat} is to move, and its cards are not named. "
                'List them, as in ["7", "K"]. Seats count from 0'
            )
        if (seen := self._without_secrets()) is not self._given:
            self._given, self.game = seen, read_position(seen, seed=seed)
        self.assumed = self._left_out()
        if self.assumed and self._history is not None:
            with blame("history"):
                self._given = self._with_history()
                self.game = read_position(self._given, seed=seed)
            self.assumed = self._left_out()

    @functools.cached_property
    def games(self) -> Games:
        if not {"played", "hands"} & set(self.assumed):
            return self.game
        states = [read_position(self._given, seed=seed).state for seed in game_seeds(self._seed, FILLINGS).tolist()]
        games = Games.of(self.rules, np.concatenate(states, dtype=GAME))
        observations = games.observe()[0]
        return self.game if (observations == observations[0]).all() else games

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
        rules, given, full = self.rules, self._given, write_position(self.game)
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
        differs += [key in given and self.game.state[key][0] != value for key, value in counted.items()]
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
        rules, game = self.rules, self.game.state[0]
        cards: list[str | None] = [card for event in events for card in event["face_up"]]
        if "played" in self._given or not (rules.deals and cards):
            return self._given
        if game["board"]["steps_left"]:
            cards.append(self._card_of_seven())
        this_round = 0 if game["giving"] else rules.deals[game["round"]] * rules.players - game["hand_sizes"].sum()
        pile = max(int(game["played_size"]), int(this_round))
        self._guessed_pile = True
        return self._given | {"played": list(filter(None, cards[max(len(cards) - pile, 0) :]))}

    def _names_hand(self, seat: int) -> bool:
        hand = self._given["hands"][seat]
        return bool(np.ndim(hand)) or (hand is not None and self.game.state["hand_sizes"][0, seat] == 0)

    def _sees(self, seat: int) -> bool:
        return seat == self.seat or (self.rules.open_hands and (seat - self.seat) % self.rules.teams == 0)

    def _without_secrets(self) -> dict[str, Any]:
        """Or the made-up cards would tell what the hidden ones are not."""
        rules, given, game = self.rules, self._given, self.game.state[0]
        seats = range(rules.players)
        hidden = [seat for seat in seats if not self._sees(seat) and np.ndim(given["hands"][seat])]
        if not (hidden or given.keys() & {"stock", "gave"}):
            return given
        full = write_position(self.game)
        seen = {key: value for key, value in given.items() if key != "stock"}
        seen["hands"] = [len(full["hands"][seat]) if seat in hidden else given["hands"][seat] for seat in seats]
        if "stock" in given and stock_lengths(rules):
            seen["round"] = int(game["round"])
        if "stock" in given and all(map(self._names_hand, seats)) and not game["giving"]:
            seen["played"] = full["played"]  # the very cards that are left over
        if "gave" in given:
            known = (self.seat, self.seat if game["giving"] else (self.seat - rules.teams) % rules.players)
            picks = zip(given["gave"], full.get("gave", given["gave"]), strict=True)
            seen["gave"] = [pick if seat in known else bool(card) for seat, (pick, card) in enumerate(picks)]
        return seen

    def _left_out(self) -> list[str]:
        rules, given, game = self.rules, self._given, self.game.state[0]
        seats, sizes = range(rules.players), game["hand_sizes"][: rules.players].tolist()
        uncounted = any(hand is None for hand in given["hands"]) and bool(rules.deals or rules.forget_draw)
        has_pile = "played" in given and not self._guessed_pile
        made_up = game["played_size"] > len(given.get("played", ()))
        pack_tells = stock_lengths(rules) is not None  # the size of the pile gives the round, and the other way round
        knows_round = "round" in given or (pack_tells and has_pile) or sum(n >= max(sizes) for n in rules.deals) <= 1
        after_exchange = rules.exchange and not game["giving"]
        gave = given.get("gave", [None] * rules.players)
        giver, receiver = ((self.seat + places) % rules.players for places in (-rules.teams, rules.teams))
        matters = {
            "dealer": rules.deals and not (game["giving"] and "gave" in given),
            "round": not knows_round,
            "passed": rules.stuck == "discard" or (not game["giving"] and (uncounted or 0 in sizes)),
            "fresh": game["board"]["fresh"],
            "gifts_held": after_exchange and "gave" in given and 0 < sizes[receiver] < rules.deals[game["round"]],
        }
        partly = {
            "hands": uncounted or not all(map(self._names_hand, filter(self._sees, seats))),
            "played": made_up or not (has_pile or (pack_tells and knows_round)),
            "gave": after_exchange and any(isinstance(gave[seat], bool | None) for seat in (self.seat, giver)),
        }
        return [key for key, so in partly.items() if so] + [key for key in matters if matters[key] and key not in given]


def read_view(position: Any, history: Any = None, seed: int = 0) -> View:
    """A position, and the JSON of the mover's events so far, as the mover knows them. Its own cards must be named."""
    return View(position, history, seed)
