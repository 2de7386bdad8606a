"""An observation as marbles, cards and moves, for people who write their own agent."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from marbles_envs import CARDS, InputError, load_rules
from marbles_envs.engine.structs import BASE, Array
from marbles_envs.games import Games
from marbles_envs.position.holes import HoleName, fresh_seats, hole_name, marble_names
from marbles_envs.position.turns import Part, Turn, legal_parts
from marbles_envs.rules import RulesLike

from .scripted.race import counted_spots, turns_to_go


class Move:
    """One legal action: a whole turn, or part of a 7.

    Attributes:
        action: the number to return from `act`.
        kind: `"play"`, `"fold"`, `"discard"` or `"give"`.
        card: such as `"K"`; None for a fold.
    """

    def __init__(self, part: Part) -> None:
        self._part = part
        self.action = part.action
        self.kind = part.kind
        self.card = part.card

    def __repr__(self) -> str:
        return f"<Move {self.action}: {self.text}>"

    @property
    def text(self) -> str:
        """The move in words."""
        return Turn((self._part,)).words()

    @property
    def origin(self) -> HoleName | None:
        """Where the marble that moves stands now. None unless a card is played."""
        return hole_name(self._part.rules, self._part.move["origin"]) if self.kind == "play" else None

    @property
    def target(self) -> HoleName | None:
        """Where it ends. None unless a card is played."""
        return hole_name(self._part.rules, self._part.move["target"]) if self.kind == "play" else None

    @property
    def knocked(self) -> list[int]:
        """The seat of each marble that it sends to base."""
        return [colour for colour, _, hole in self._part.displaced() if hole == BASE]

    @property
    def steps_left(self) -> int:
        """How much of a 7 is still to play after it. If any is, `act` is called again for the next part."""
        return int(self._part.after["steps_left"])

    @functools.cached_property
    def marbles(self) -> list[list[HoleName]]:
        """The board after it, per seat."""
        return marble_names(self._part.rules, self._part.after)

    @functools.cached_property
    def turns_to_go(self) -> list[float]:
        """Per seat, about how many turns its marbles need to get home after it, were nobody in their way."""
        return turns_to_go(self._part.rules, counted_spots(self._part.rules, self._part.after)).tolist()


class View:
    """What one player knows, built from its observation alone. The board is turned so that this player is seat 0.

    Attributes:
        hand: its cards, such as `["4", "7", "K"]`.
        team: the seats of its team, 0 among them.
        opponents: the other seats.
        hand_sizes: per seat, how many cards it holds.
        partner_hands: each partner's cards by seat, under `open_hands`; otherwise empty.
        passed: the seats that folded in this round, or discarded on their last turn.
        giving: whether cards are being exchanged.
        gave: the card that it gave in this round, or None.
        got: the card that it got in this round, or None.
        fresh: the seats whose marble has not left its start since it came out, where the rules care.
        to_move: whose turn it is.
        steps_left: how much is left of a 7 in progress.
    """

    def __init__(self, rules: RulesLike, observation: Mapping[str, Any]) -> None:
        if not isinstance(observation, Mapping) or "observation" not in observation:
            raise InputError('an observation is a mapping with "observation" and "action_mask"')
        self.rules = rules = load_rules(rules)
        values = np.asarray(observation["observation"])
        self._games = Games.guessed(rules, values[None], [0])  # nothing below reads the cards that this makes up
        game = self._games.state[0]
        fields = self._games.layout.fields(values)
        self.team = list(range(0, rules.players, rules.teams))
        self.opponents = [seat for seat in range(rules.players) if seat % rules.teams]
        self.to_move = int(game["to_move"])
        self.steps_left = int(game["board"]["steps_left"])
        self.hand = _cards(fields["hand"])
        self.hand_sizes: list[int] = game["hand_sizes"][: rules.players].tolist()
        self.passed: list[int] = np.flatnonzero(game["passed"]).tolist()
        self.partner_hands = {seat: _cards(game["hands"][seat]) for seat in self.team[1:] if rules.open_hands}
        self.fresh = fresh_seats(game["board"])
        self.giving = bool(game["giving"])
        self.gave = next(iter(_cards(fields["gave"])), None) if rules.exchange else None
        self.got = next(iter(_cards(fields["got"])), None) if rules.exchange else None
        self._unseen = fields["unseen"] * self._games.tables["copies"][0]

    def __repr__(self) -> str:
        return f"<View: hand {self.hand}, marbles {self.marbles}>"

    @functools.cached_property
    def marbles(self) -> list[list[HoleName]]:
        """Per seat, each marble's hole: a track number, "base", "centre" or "home1" and so on."""
        return marble_names(self.rules, self._games.state[0]["board"])

    @functools.cached_property
    def turns_to_go(self) -> list[float]:
        """Per seat, about how many turns its marbles need to get home, were nobody in their way."""
        return turns_to_go(self.rules, counted_spots(self.rules, self._games.state[0]["board"])).tolist()

    @functools.cached_property
    def unseen(self) -> dict[str, int]:
        """How many of each card are in the stock and the hidden hands."""
        return dict(zip(CARDS, np.rint(self._unseen).astype(int).tolist(), strict=True))

    @functools.cached_property
    def moves(self) -> list[Move]:
        """The legal moves, by action number. There are none if another player is to move."""
        parts = legal_parts(self._games) if self.to_move == 0 else []
        return sorted(map(Move, parts), key=lambda move: move.action)


def _cards(counts: Array) -> list[str]:
    return np.repeat(CARDS, counts.astype(int)).tolist()
