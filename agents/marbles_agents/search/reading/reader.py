"""The hand reader of one seat in one game."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import HAND, MAX_HAND, Array
from marbles_envs.engine.tables import tables_for
from marbles_envs.events import Event
from marbles_envs.games import Games
from marbles_envs.rules import RulesLike
from marbles_envs.rules.cards import RANKS
from marbles_envs.util import typed

from ...agent import Agent, Evaluator
from ...shipped.masters import load_shipped_master
from ..dealing import Belief, redeal
from ..turns import compiled_network
from .belief import holding_chances
from .evidence import Choice, weigh
from .past import choices_back

_LAPS_READ = 8  # where there are no rounds. Few cards stay longer in a hand
_CHOICES_AT_ONCE = 64  # each becomes a dozen rows with a value for every action


@functools.lru_cache(maxsize=4)
def _shipped_master(rules: Rules) -> Evaluator:
    with warnings.catch_warnings(action="ignore"):
        return load_shipped_master("master", rules).evaluator


class HandReader:
    """What one seat's history says about the cards that it cannot see.

    Give it `begin` and `observe`, as an agent with a state gets them, and ask it with that seat's observation. `master`
    stands for a good player: True for the shipped master, an agent of your own that has a network, or False to go by
    what the rules prove alone.
    """

    def __init__(self, rules: RulesLike, master: Agent | bool = True) -> None:
        self.rules = load_rules(rules)
        self._own: Evaluator | None = getattr(master, "evaluator", None)
        if not isinstance(master, bool) and not (self._own and self._own.rules == self.rules):
            raise InputError(f"master must be True, False, or an agent with a network that was loaded for {self.rules}")
        self._shipped = master is True
        self.begin(0)

    @property
    def evaluator(self) -> Evaluator | None:
        """The network that tells which cards a good player would have chosen."""
        return _shipped_master(self.rules) if self._shipped else self._own

    def begin(self, seat: int) -> None:
        """Begin a game in this seat."""
        self.seat = typed.whole(seat, "seat", 0, self.rules.players - 1)
        self.history: list[Event] = []
        self._round_began = 0  # in `history`
        self._weighed = 0  # so many of `history`
        self._weights: dict[int, Array] = {}  # what each turn says, by its place in `history`

    def observe(self, event: Event) -> None:
        """Take note of a turn, as this seat saw it."""
        self.history.append(event)
        if event["dealt"]:
            self._round_began = len(self.history)

    def chances(self, observation: Mapping[str, Any]) -> Array:
        """float[seats, cards]: the chance that each seat, by its own number, holds at least one of each of `CARDS`."""
        games = self._seen(observation)
        game, hidden = games.state[0], _hidden_seats(self.rules)
        hands, sizes = game["hands"][: self.rules.players], game["hand_sizes"][: self.rules.players]
        known = hands * ~hidden[:, None]
        receiver, gift = self.rules.receiver(0), game["gave"][0] - 1
        if game["gift_held"][0] and hidden[receiver]:
            known[receiver, gift] = hands[receiver, gift] > 0  # where it can, the guess has put it there
        unseen = games.tables["copies"][0] - game["played_counts"] - known.sum(axis=0)
        if game["giving"] and game["gave"][0]:  # its own pick is in no hand
            unseen[gift] -= 1
        chances = holding_chances(_read([self], games)[0], sizes - known.sum(axis=1), unseen)
        return np.roll(np.where(known, 1, chances), self.seat, axis=0)

    def redeal(self, games: Array, observation: Mapping[str, Any]) -> None:
        """Make GAME structs that were guessed from the observation fit the history too."""
        (belief,) = _read([self], self._seen(observation))
        redeal(tables_for(self.rules), games, belief, np.zeros(belief.shape))

    def _seen(self, observation: Mapping[str, Any]) -> Games:
        if not isinstance(observation, Mapping) or "observation" not in observation:
            raise InputError('an observation is a mapping with "observation" and "action_mask"')
        return Games.guessed(self.rules, np.asarray(observation["observation"])[None], [0])

    def _first_that_counts(self) -> int:
        """A round has a lap for each card and one for the exchange, whatever a history claims."""
        laps = MAX_HAND + 1 if self.rules.deals else _LAPS_READ
        return max(len(self.history) - laps * self.rules.players, self._round_began)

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
        first = self._first_that_counts()
        self._weights = {index: weights for index, weights in self._weights.items() if index >= first}
        weights = np.ones((rules.players, RANKS))
        for index in range(first, len(self.history)):
            place = (self.history[index]["seat"] - self.seat) % rules.players
            if not rules.deals:
                weights[place] = _after_a_draw(rules, weights[place])
            if index in self._weights:
                weights[place] *= self._weights[index]
        if not rules.deals:
            weights[game["to_move"]] = _after_a_draw(rules, weights[game["to_move"]])
        weights[~hidden] = 1
        return weights


def _after_a_draw(rules: Rules, weights: Array) -> Array:
    """One card of the hand is new, and nothing is known of it."""
    copies = tables_for(rules)["copies"][0]
    scaled = weights * copies.sum() / max(weights @ copies, 1e-9)
    return (HAND * scaled + 1) / (HAND + 1)


def _hidden_seats(rules: Rules) -> Array:
    places = np.arange(rules.players)
    return places % (rules.teams if rules.open_hands else rules.players) != 0


def _read(readers: Sequence[HandReader], games: Games) -> list[Belief]:
    """Each reader's belief, with all the new turns weighed together. `games` were guessed from their observations."""
    hidden = _hidden_seats(games.rules)
    new = [reader._new_choices(game, hidden) for reader, game in zip(readers, games.state, strict=True)]
    choices = [choice for own in new for choice in own.values()]
    parts = (choices[start : start + _CHOICES_AT_ONCE] for start in range(0, len(choices), _CHOICES_AT_ONCE))
    weights = (row for part in parts for row in weigh(games.rules, readers[0].evaluator, part))
    for reader, game, own in zip(readers, games.state, new, strict=True):
        reader._weights |= {index: next(weights) for index in own}
        if not game["board"]["steps_left"]:
            reader._weighed = len(reader.history)
    return [reader._belief(game, hidden) for reader, game in zip(readers, games.state, strict=True)]


def beliefs_of(readers: Sequence[HandReader | None], observations: Array) -> list[Belief | None]:
    """The belief of each reader that has a history, given its seat's observation. All have the same master."""
    told = {row: reader for row, reader in enumerate(readers) if reader and reader.history}
    if not told:
        return [None] * len(readers)
    games = Games.guessed(next(iter(told.values())).rules, observations[list(told)], np.zeros(len(told)))
    beliefs = dict(zip(told, _read(list(told.values()), games), strict=True))
    return [beliefs.get(row) for row in range(len(readers))]


def reader_for(agent: Agent, seat: int) -> HandReader:
    """For a search with this agent. It asks about many hands, so a network that is not in kernels would be too slow."""
    reader = HandReader(agent.rules, agent if compiled_network(agent) else True)
    reader.begin(seat)
    return reader
