"""Why a card cannot be played. No rule is known here: the engine is asked about boards with marbles taken off."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from marbles_agents.judging.probing import colours_moved, moves_with
from marbles_envs import CARDS, Rules, load_rules
from marbles_envs.engine.structs import BACKWARD, BASE, FORWARD, LEAP, OUT, PART, SWAP, SWEEP, Array
from marbles_envs.games import Games
from marbles_envs.position import read_position
from marbles_envs.position.holes import fresh_seats, hole_name
from marbles_envs.position.words import Marble, listed, marble_words
from marbles_envs.render.geometry import geometry_for
from marbles_envs.render.scene import Scene


class _Inquiry:
    def __init__(self, games: Games, card: int, names: Sequence[str]) -> None:
        self.rules = games.rules
        self.table = games.tables[0]
        self.card = card
        self.names = names
        self.seat = int(games.to_move[0])
        scene = Scene(games)
        self.holes = scene.marbles
        self.guarded = scene.guarded
        self.fresh = [(colour, colour * self.rules.section) for colour in fresh_seats(games.state["board"][0])]
        self.marbles = [(colour, hole) for colour, holes in enumerate(self.holes) for hole in holes if hole != BASE]
        self.colours = colours_moved(games, self.seat, by_seven=self.has(PART)) or [self.seat]

    def has(self, *kinds: int, card: int | None = None) -> bool:
        """Whether the card has a move of one of these kinds."""
        return any(self.table["cards_with"][kind] >> (self.card if card is None else card) & 1 for kind in kinds)

    def name(self, marble: Marble) -> str:
        return marble_words(self.rules, self.names, self.seat, marble, own="your")

    def moves(self, marbles: Sequence[Marble], seat: int, rules: Rules | None = None) -> Array:
        """The moves that `seat` would have with the card, if every marble but `marbles` were in its base."""
        rules = rules or self.rules
        board = []
        for colour in range(rules.players):
            holes = [hole_name(rules, hole) for owner, hole in marbles if owner == colour]
            board.append(holes + ["base"] * (rules.marbles - len(holes)))
        fresh = [colour for colour, hole in self.fresh if (colour, hole) in marbles]
        position = {"to_move": seat, "marbles": board, "hands": [None] * rules.players, "fresh": fresh}
        return moves_with(read_position(position, rules), seat, [self.card])

    def moves_of(self, marble: Marble, beside: Iterable[Marble] = (), rules: Rules | None = None) -> Array:
        """The card's moves for one marble, on a board that holds only it and `beside`. Swaps and leaps are left out."""
        colour, hole = marble
        moves = self.moves([marble, *beside], colour, rules)
        return moves[(moves["origin"] == hole) & (moves["colour"] == colour) & ~np.isin(moves["kind"], (SWAP, LEAP))]

    def about(self, marble: Marble) -> str:
        alone = self.moves_of(marble)
        if not len(alone):
            return f"{self.name(marble)} {listed(self.even_alone(marble))}"
        if (alone["kind"] == PART).all():
            return f"{self.name(marble)} is held up by the marbles ahead of it"
        board = geometry_for(self.rules)
        here = board.holes.get(marble[1], board.places[marble[0]].base_middle)
        for other in sorted(self.marbles, key=lambda other: abs(board.holes[other[1]] - here)):
            if other != marble and not len(self.moves_of(marble, [other])):
                verb = "land on" if other[1] in alone["target"] else "pass"
                guard = ", which is guarded" if other[1] in self.guarded else ""
                return f"{self.name(marble)} may not {verb} {self.name(other)}{guard}"
        for other in self.marbles:
            if len(alone) == 1 and other[1] == alone["target"][0]:
                return f"{self.name(marble)} may not bump {self.name(other)}, which has nowhere to go"
        return f"{self.name(marble)} is blocked on every way"

    def even_alone(self, marble: Marble) -> Iterator[str]:
        if self.has(FORWARD, SWEEP, PART):
            yield "would overshoot the end of its home"
        if self.has(BACKWARD):
            lenient = load_rules(self.rules, back_past_entrance=True)
            could = len(self.moves_of(marble, rules=lenient))
            yield "may not back onto its entrance" if could else "never moves backward"

    def about_targets(self) -> str:
        """A swap or a leap. With one more marble to aim at, would there be one?"""
        taken = {hole for _, hole in self.marbles}
        free = next(hole for hole in range(self.rules.track) if hole not in taken and hole % self.rules.section)
        own = [marble for marble in self.marbles if marble[0] in self.colours]
        rival = (self.seat + 1) % self.rules.players
        if np.isin(self.moves([*own, (rival, free)], self.seat)["kind"], (SWAP, LEAP)).any():
            return "there is no marble of another colour that it can be used on"
        if any(hole in self.guarded for _, hole in own):
            return "a guarded marble may not begin a swap"
        return "you have no marble on the track to use it with"

    def about_coming_out(self, waiting: Sequence[Marble]) -> Iterator[str]:
        if self.has(OUT):
            yield from map(self.about, waiting) if waiting else ["you have no marble in base"]
        elif waiting:
            cards = (name for card, name in enumerate(CARDS) if self.rules.pack[card] and self.has(OUT, card=card))
            yield f"only {listed(cards, 'or')} brings a marble out of base"

    def reasons(self) -> list[str]:
        if not self.rules.powers[self.card]:
            return ["it has no move under these rules"]
        found = [self.about_targets()] if self.has(SWAP, LEAP) else []
        travels = self.has(FORWARD, BACKWARD, SWEEP, PART)
        if not (travels or self.has(OUT)):
            return found
        out = [marble for marble in self.marbles if marble[0] in self.colours]
        waiting = [(colour, BASE) for colour in self.colours if BASE in self.holes[colour]]
        coming_out = list(self.about_coming_out(waiting))
        if not out and not self.has(OUT):
            return [", and ".join(["you have no marble out", *coming_out])]
        if self.has(PART):
            found.append("all seven steps must be made, and there is no way to share them out")
        return [*found, *map(self.about, out if travels else []), *coming_out]


def why_not(games: Games, card: str, names: Sequence[str]) -> str:
    """Why the mover cannot play `card`, marble by marble."""
    reasons = _Inquiry(games, CARDS.index(card), names).reasons()
    return f"The {card} cannot be played: {'; '.join(reasons)}."
