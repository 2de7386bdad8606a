"""Why a card cannot be played. No rule is known here: the engine is asked about boards with marbles taken off."""

from collections.abc import Sequence

import numpy as np

from marbles_envs import CARDS, Rules, load_rules
from marbles_envs.engine.structs import BACKWARD, BASE, CENTRE, FOLD, FORWARD, LEAP, OUT, PART, SWAP, SWEEP, Array
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.position.holes import hole_name
from marbles_envs.render.geometry import geometry_for
from marbles_envs.render.scene import scene_of

Marble = tuple[int, int]  # colour, hole


def _moves(rules: Rules, marbles: Sequence[Marble], seat: int, cards: Sequence[int]) -> Array:
    """The moves that `seat` would have with `cards`, if every marble but `marbles` were in its base."""
    board = [[hole_name(rules, hole) for owner, hole in marbles if owner == colour] for colour in range(rules.players)]
    board = [holes + ["base"] * (rules.marbles - len(holes)) for holes in board]
    games = read_position({"to_move": seat, "marbles": board, "hands": [None] * rules.players}, rules)
    found = []
    for card in cards:  # a game's list has room for the moves of one hand only
        games.state["hands"][0, seat] = np.arange(len(CARDS)) == card
        games.refresh()
        found.append(games.moves(0))
    moves = np.concatenate(found)
    return moves[moves["kind"] < FOLD]


class _Inquiry:
    def __init__(self, games: Games, card: int, names: Sequence[str]) -> None:
        self.rules = games.rules
        self.table = games.tables[0]
        self.card = card
        self.names = names
        self.seat = int(games.to_move[0])
        self.holes = scene_of(games).marbles
        self.marbles = [(colour, hole) for colour, holes in enumerate(self.holes) for hole in holes if hole != BASE]
        any_card = _moves(self.rules, self.marbles, self.seat, range(len(CARDS)))
        self.colours = sorted(set(any_card["colour"].tolist())) or [self.seat]

    def has(self, *kinds: int, card: int | None = None) -> bool:
        """Whether the card has a move of one of these kinds."""
        return any(self.table["cards_with"][kind] >> (self.card if card is None else card) & 1 for kind in kinds)

    def name(self, marble: Marble) -> str:
        colour, hole = marble
        owner = "your" if colour == self.seat else f"{self.names[colour]}'s"
        where = "the centre" if hole == CENTRE else hole_name(self.rules, hole)
        return f"{owner} marble {'on' if hole < self.rules.track else 'in'} {where}"

    def moves_of(self, marble: Marble, beside: Sequence[Marble] = (), rules: Rules | None = None) -> Array:
        """The card's moves for one marble, on a board that holds only it and `beside`."""
        moves = _moves(rules or self.rules, [marble, *beside], marble[0], [self.card])
        return moves[(moves["origin"] == marble[1]) & (moves["colour"] == marble[0])]

    def about(self, marble: Marble) -> str:
        alone = self.moves_of(marble)
        if not len(alone):
            return f"{self.name(marble)} {self.even_alone(marble)}"
        if self.has(PART):
            return f"{self.name(marble)} is held up by the marbles ahead of it"
        board = geometry_for(self.rules)
        here = board.holes.get(marble[1], board.places[marble[0]].base_middle)
        for other in sorted(self.marbles, key=lambda other: abs(board.holes[other[1]] - here)):
            if other != marble and not len(self.moves_of(marble, [other])):
                verb = "land on" if other[1] in alone["target"] else "pass"
                return f"{self.name(marble)} may not {verb} {self.name(other)}"
        for other in self.marbles:
            if len(alone) == 1 and other[1] == alone["target"][0]:
                return f"{self.name(marble)} may not bump {self.name(other)}, which has nowhere to go"
        return f"{self.name(marble)} is blocked on every way"

    def even_alone(self, marble: Marble) -> str:
        if not self.has(BACKWARD):
            return "would overshoot the end of its home"
        if not self.rules.back_past_entrance:
            if len(self.moves_of(marble, rules=load_rules(self.rules, back_past_entrance=True))):
                return "may not back onto its entrance"
        return "never moves backward"

    def about_targets(self) -> str:
        """A swap or a leap. With one more marble to aim at, would there be one?"""
        taken = {hole for _, hole in self.marbles}
        free = next((hole for hole in range(self.rules.track) if hole not in taken), 0)
        own = [marble for marble in self.marbles if marble[0] in self.colours]
        rival = (self.seat + 1) % self.rules.players
        moves = _moves(self.rules, [*own, (rival, free)], self.seat, [self.card])
        if len(moves):
            return "there is no marble of another colour that it can be used on"
        return "you have no marble on the track to use it with"

    def reasons(self) -> list[str]:
        found = []
        if self.has(SWAP, LEAP):
            found.append(self.about_targets())
            if not self.has(OUT, FORWARD, BACKWARD, SWEEP, PART):
                return found
        if self.has(PART):
            found.append("all seven steps must be made, and there is no way to share them out")
        out = [marble for marble in self.marbles if marble[0] in self.colours]
        waiting = [(colour, BASE) for colour in self.colours if BASE in self.holes[colour]]
        if self.has(OUT):
            out += waiting
        elif waiting:
            *first, last = (name for card, name in enumerate(CARDS) if self.has(OUT, card=card))
            only = f"only {', '.join(first)} or {last} brings a marble out of base"
            if not out:
                return [f"you have no marble out, and {only}"]
            return [*found, *map(self.about, out), only]
        return [*found, *map(self.about, out)]


def why_not(games: Games, card: str, names: Sequence[str]) -> str:
    """Why the mover cannot play `card`, marble by marble."""
    reasons = _Inquiry(games, CARDS.index(card), names).reasons()
    return f"The {card} cannot be played: {'; '.join(reasons)}."
