"""The log: each turn in words, and a note for all that happens between turns. It tells only what everybody saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from marbles_agents.judging.probing import colours_moved
from marbles_envs import CARDS
from marbles_envs.games import Games
from marbles_envs.position.effects import Effect, turn_words
from marbles_envs.position.turns import Turn
from marbles_envs.position.words import counted, listed
from marbles_envs.record import PlayedTurn, Record

from .powers import offer_words


@dataclass(frozen=True)
class Entry:
    """One turn of the log. `cards` went face up, `text` follows the player's name, and `notes` tell what came next.

    `ends_round` is whether a new round was dealt after it.
    """

    number: int
    seat: int
    cards: list[str]
    text: str
    notes: list[str]
    ends_round: bool

    def line(self, names: Sequence[str]) -> str:
        return f"{self.number:4}. {names[self.seat]} {self.text}"


def turn_text(turn: Turn, names: Sequence[str]) -> str:
    """A turn in words, with one clause for all a marble's steps. A later step that hits something keeps its place."""
    first_part = turn.parts[0]
    if turn.kind == "give":
        return offer_words(first_part, names)
    clauses: list[Effect] = []
    at: dict[tuple[int, int], int] = {}  # each moved marble's clause, by its colour and hole
    for effect in (part.effect for part in turn.parts):
        place = at.pop((effect.colour, effect.origin), None)
        if place is None or (effect.displaced and place < len(clauses) - 1):
            place = len(clauses)
            clauses.append(effect)
        else:
            first = clauses[place]
            steps, displaced = first.steps + effect.steps, first.displaced + effect.displaced
            clauses[place] = first._replace(target=effect.target, steps=steps, displaced=displaced)
        for colour, hole, _ in effect.displaced:
            at.pop((colour, hole), None)
        at[effect.colour, effect.target] = place
    words = [clause.words(first_part.rules, names) for clause in clauses]
    return turn_words(int(first_part.move["kind"]), first_part.move["card"], words)


def hand_of(games: Games, seat: int) -> list[str]:
    return np.repeat(CARDS, games.state["hands"][0, seat]).tolist()


class Narrator:
    """Is told a record's turns. `opening` has the notes that come before the first entry of `log`."""

    def __init__(self, record: Record, names: Sequence[str]) -> None:
        self.rules = record.rules
        self.names = names
        self.log: list[Entry] = []
        self._games = record.start()
        self._taken_back = set(record.taken_back)
        self._helped: dict[int, list[int]] = {}
        self.opening = ["The game begins from a given position."] if record.position else list(self._deal())
        self.opening.extend(self._new_turn())
        for turn in record.turns:
            self.tell(turn)

    def tell(self, turn: PlayedTurn) -> None:
        self._games = turn.after
        happening = turn.happening
        entry = Entry(len(self.log) + 1, turn.seat, list(happening.face_up), self._words(turn), [], happening.dealt)
        self.log.append(entry)
        if not self._games.over[0]:
            entry.notes.extend(self._between(turn, entry))
            entry.notes.extend(self._new_turn())

    def _words(self, turn: PlayedTurn) -> str:
        if turn.kind == "give":
            return f"picks a card for {self.names[self.rules.receiver(turn.seat)]}, face down"
        if turn.card is None:
            return f"folds, showing {' '.join(turn.happening.face_up)}"
        text = f"discards {turn.card}" if turn.kind == "discard" else f"plays {turn_text(turn, self.names)}"
        return f"forgets to draw, and {text}" if turn.drew is False else text

    def _between(self, turn: PlayedTurn, entry: Entry) -> Iterator[str]:
        old = turn.before.state[0]
        new = self._games.state[0]
        name = self.names[turn.seat]
        if turn.drew is False:
            yield f"{name} plays on with one card fewer, for good."
        if not self.rules.deals:
            mover = int(new["to_move"])
            if not new["undrawn"] and new["hand_sizes"][mover] == old["hand_sizes"][mover]:
                yield f"{self.names[mover]} forgets to draw, and plays on with one card fewer, for good."
        elif turn.kind == "give":
            if not new["giving"]:
                yield "The picked cards change hands."
        elif entry.ends_round:
            yield from self._deal()
        else:
            if turn.kind == "fold":
                yield f"{name} had no card to play, and sits out until the next deal."
            yield from self._skipped(turn.seat)
        if new["played_size"] < old["played_size"] + len(entry.cards):
            yield "The played cards have been shuffled back into the stock."

    def _deal(self) -> Iterator[str]:
        game = self._games.state[0]
        dealer = int(game["dealer"])
        cards = counted(int(game["hand_sizes"][dealer]), "card")
        dealt = f"{self.names[dealer]} deals {cards} each, and {self.names[game['to_move']]} begins."
        yield f"A new deal: {dealt}" if self.log else dealt
        if not self.rules.deals:
            yield "Each turn begins with drawing a card."
        if game["giving"]:
            yield "First each player picks a card to give to a partner."

    def _skipped(self, last_mover: int) -> Iterator[str]:
        game = self._games.state[0]
        seat = (last_mover + 1) % self.rules.players
        while seat != game["to_move"]:
            has_folded = game["passed"][seat] and self.rules.stuck == "fold"  # and then this has been said
            if not has_folded:
                yield f"{self.names[seat]} has no cards left, and sits out until the next deal."
            seat = (seat + 1) % self.rules.players

    def _new_turn(self) -> Iterator[str]:
        seat = int(self._games.to_move[0])
        name = self.names[seat]
        moved = colours_moved(self._games, seat, by_seven=False) if self.rules.team_size > 1 else []
        helped = [colour for colour in moved if colour != seat]
        if helped != self._helped.get(seat, []):
            yield self._help_words(seat, helped)
        self._helped[seat] = helped
        if len(self.log) + 1 in self._taken_back:
            yield f"{name} took this turn back, to play it again."

    def _help_words(self, seat: int, helped: list[int]) -> str:
        name = self.names[seat]
        if not helped:
            return f"{name} cannot move a partner's marbles for now."
        whose = listed(f"{self.names[colour]}'s" for colour in helped)
        if self._games.state["board"]["at_home"][0, seat] == self.rules.marbles:
            return f"{name} has every marble home, and now moves {whose}."
        return f"{name} may now move {whose} marbles too."
