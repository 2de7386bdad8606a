"""The hand reader of one seat in one game."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import HAND, NONE, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.rules import RulesLike
from marbles_envs.rules.cards import RANKS
from marbles_envs.util import typed

from ...shipped.masters import master_path, shipped_file
from ...value.agent import Master
from .belief import Belief, holding_chances, redeal
from .evidence import Choice, weigh
from .past import choices_back

LAPS = 8  # that are read where there are no rounds. Few cards stay longer in a hand


@functools.lru_cache(maxsize=16)
def _shipped_master(rules: Rules) -> Master | None:
    """Without the warning about strange house rules, which would puzzle somebody who never named a master."""
    path = master_path(rules)
    return None if path is None else Master("master", rules, shipped_file(path).weights)


class HandReader:
    """Give it `begin` and `observe`, as an agent with a state gets them, and ask it with that seat's observation.

    `master` stands for a good player: True for the shipped one if one fits, a master of your own, or False to go by
    what the rules prove alone.
    """

    def __init__(self, rules: RulesLike, master: Master | bool = True) -> None:
        self.rules = load_rules(rules)
        if not isinstance(master, bool) and not (isinstance(master, Master) and master.rules == self.rules):
            raise InputError(f"master must be True, False, or a master that was loaded for {self.rules}")
        self._master = master
        self.begin(0)

    def begin(self, seat: int) -> None:
        self.seat = typed.whole(seat, "seat", 0, self.rules.players - 1)
        self.history: list[Event] = []
        self._round_began = 0  # in `history`
        self._weighed = 0  # so many of `history`
        self._weights: dict[int, Array] = {}  # what each turn says, by its place in `history`

    def observe(self, event: Event) -> None:
        self.history.append(event)
        if event["dealt"]:
            self._round_began = len(self.history)

    def chances(self, observation: Mapping[str, Any]) -> Array:
        """float[seats, cards]: the chance that each seat, by its own number, holds at least one of each of `CARDS`."""
        games = self._seen(observation)
        (belief,) = beliefs_of([self], games)
        game = games.state[0]
        hands = game["hands"][: self.rules.players]
        unseen = games.tables["copies"][0] - game["played_counts"] - hands[~belief.hidden].sum(axis=0)
        if game["giving"] and game["gave"][0]:  # its own pick is in no hand
            unseen[game["gave"][0] - 1] -= 1
        chances = holding_chances(belief, game["hand_sizes"][: self.rules.players], unseen)
        chances[~belief.hidden] = hands[~belief.hidden] > 0
        return np.roll(chances, self.seat, axis=0)

    def redeal(self, worlds: Array, observation: Mapping[str, Any]) -> None:
        """Make GAME structs that were guessed from the observation fit the history too."""
        redeal(self.rules, worlds, beliefs_of([self], self._seen(observation)))

    def _seen(self, observation: Mapping[str, Any]) -> Games:
        if not isinstance(observation, Mapping) or "observation" not in observation:
            raise InputError('an observation is a mapping with "observation" and "action_mask"')
        return Games.guessed(self.rules, np.asarray(observation["observation"])[None], [0])

    def _first_that_counts(self) -> int:
        return self._round_began if self.rules.deals else max(len(self.history) - LAPS * self.rules.players, 0)

    def _new_choices(self, game: Any, hidden: Array) -> dict[int, Choice]:
        """The turns that are still to be weighed. In a seven, the board has changes that no event has told yet."""
        rules = self.rules
        if game["board"]["steps_left"]:
            return {}
        colours = (np.arange(rules.players) - self.seat) % rules.players  # as the observer counts them
        spots = game["board"]["spots"][colours, : rules.marbles].tolist()
        fresh = (game["board"]["fresh"] >> colours & 1).astype(bool).tolist()
        matters = (hidden & (game["hand_sizes"][: rules.players] > 0))[colours]
        first = max(self._weighed, self._first_that_counts())
        choices = choices_back(rules, self.history, first, spots, fresh)
        return {index: choice for index, choice in choices if matters[choice.seat]}

    def _belief(self, game: Any, hidden: Array) -> Belief:
        rules = self.rules
        weights = np.ones((rules.players, RANKS))
        for index in range(self._first_that_counts(), len(self.history)):
            place = (self.history[index]["seat"] - self.seat) % rules.players
            if not rules.deals:
                weights[place] = _after_a_draw(rules, weights[place])
            if index in self._weights:
                weights[place] *= self._weights[index]
        if not rules.deals:
            weights[game["to_move"]] = _after_a_draw(rules, weights[game["to_move"]])
        known = np.full(rules.players, NONE)
        receiver = rules.teams % rules.players
        gift = game["gave"][0] - 1
        if game["gift_held"][0] and hidden[receiver] and game["hands"][receiver, gift]:  # as the guess has put it there
            known[receiver] = gift
        return Belief(weights, known, hidden)


def _after_a_draw(rules: Rules, weights: Array) -> Array:
    """One card of the hand is new, and nothing is known of it."""
    copies = tables_for(rules)["copies"][0]
    scaled = weights * copies.sum() / max(weights @ copies, 1e-9)
    return (HAND * scaled + 1) / (HAND + 1)


def beliefs_of(readers: Sequence[HandReader], games: Games) -> list[Belief]:
    """Each reader's belief, with all the new turns weighed at once. `games` were guessed from their observations."""
    rules = games.rules
    places = np.arange(rules.players)
    hidden = (places % rules.teams != 0) if rules.open_hands else (places != 0)
    new = [reader._new_choices(game, hidden) for reader, game in zip(readers, games.state, strict=True)]
    choices = [choice for own in new for choice in own.values()]
    master = _shipped_master(rules) if readers[0]._master is True else readers[0]._master or None
    weights = iter(weigh(rules, master, choices) if choices else ())
    for reader, game, own in zip(readers, games.state, new, strict=True):
        reader._weights |= {index: next(weights) for index in own}
        if not game["board"]["steps_left"]:
            reader._weighed = len(reader.history)
    return [reader._belief(game, hidden) for reader, game in zip(readers, games.state, strict=True)]
