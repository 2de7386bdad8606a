"""Why one turn is worse than another, in the game's words. Each reason is a fact that the mover could have seen."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from marbles_envs import CARDS
from marbles_envs.engine.structs import BASE, LEAP, SWAP
from marbles_envs.games import Games
from marbles_envs.position.turns import Turn
from marbles_envs.position.words import Marble, marble_words
from marbles_envs.render.scene import Scene

from ..scripted.race import counted_spots, turns_to_go
from .probing import after, moves_with, plays_with

MOST_REASONS = 2
LEAST_GROUND = 0.75  # turns. The race's measure is rough, so less is not worth a word
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven")


class _Outcome:
    """The facts about the board after a turn, from the side of its player."""

    def __init__(self, games: Games, turn: Turn) -> None:
        rules = games.rules
        self.turn = turn
        self.seat = int(games.to_move[0])
        self.team = list(range(self.seat % rules.teams, rules.players, rules.teams))
        self.opponents = [seat for seat in range(rules.players) if seat not in self.team]
        self.guards_before = set(Scene(games).guarded)
        self.games = after(games, turn.actions)
        self.won = self.games.winner[0] == self.seat % rules.teams
        board = self.games.state["board"][0]
        scene = Scene(self.games)
        holes = scene.marbles
        self.guards = {hole for colour in self.team for hole in holes[colour] if hole in scene.guarded}
        self.at_home = int(board["at_home"][self.team].sum())
        self.in_base = sum(holes[colour].count(BASE) for colour in self.team)
        knocked = [(colour, hole) for part in turn.parts for colour, hole, end in part.displaced() if end == BASE]
        self.own_knocked = [marble for marble in knocked if marble[0] in self.team]
        self.opponents_knocked = [marble for marble in knocked if marble[0] in self.opponents]
        turns = turns_to_go(rules, counted_spots(rules, board))
        self.lead = float(turns[self.opponents].sum() / (rules.teams - 1) - turns[self.team].sum())
        self.threats = self._threats(games)
        self.stuck = self._stuck(games)

    def _threats(self, before: Games) -> Counter[Marble]:
        """For each of the team's marbles, how many opponents could knock it off with a card that is still unseen."""
        game = before.state[0]
        unseen = before.tables["copies"][0] - game["played_counts"] - game["hands"][self.seat]
        threats: Counter[Marble] = Counter()
        for opponent in self.opponents:
            if self.games.state["hand_sizes"][0, opponent]:
                plays = plays_with(self.games, opponent, np.flatnonzero(unseen > 0))
                near = [part for part in plays if part.move["kind"] not in (SWAP, LEAP)]  # those reach any marble
                threats.update({(c, hole) for part in near for c, hole, _ in part.displaced() if c in self.team})
        return threats

    def _stuck(self, before: Games) -> bool:
        """Whether cards are left in the hand, and none of them has a move on this board."""
        if self.turn.card is None:
            return False
        kept = before.state["hands"][0, self.seat].copy()
        kept[CARDS.index(self.turn.card)] -= 1
        return bool(kept.any()) and not len(moves_with(self.games, self.seat, np.flatnonzero(kept)))

    def stake(self, marble: Marble) -> int:
        """How far a marble has come, times the opponents that threaten it."""
        return int(self.games.tables["spot_of"][0][marble]) * self.threats[marble]

    @property
    def exposure(self) -> int:
        return sum(map(self.stake, self.threats))


def _facts(played: _Outcome, best: _Outcome, names: Sequence[str]) -> Iterator[str]:
    """What the played turn does worse, the weightiest first."""

    def name(marble: Marble) -> str:
        return marble_words(played.games.rules, names, played.seat, marble, own="the")

    if len(played.own_knocked) > len(best.own_knocked):
        yield f"sends {name(played.own_knocked[0])} to base, from its own side"
    if best.at_home > played.at_home:
        yield "misses the chance to bring a marble home"
    if len(best.opponents_knocked) > len(played.opponents_knocked):
        spared = [marble for marble in best.opponents_knocked if marble not in played.opponents_knocked]
        yield f"misses the chance to send {name((spared or best.opponents_knocked)[0])} to base"
    exposed = played.threats - best.threats
    if exposed and played.exposure > best.exposure:
        marble = max(exposed, key=played.stake)
        count = played.threats[marble]
        yield f"leaves {name(marble)} within reach of {_NUMBERS[count]} opponent{'s' if count > 1 else ''}"
    if played.stuck and not best.stuck:
        yield "keeps no card that can be played next"
    if len(best.guards) > len(played.guards) and (left := (best.guards - played.guards) & played.guards_before):
        yield f"gives up the guard on {min(left)}"
    if best.in_base < played.in_base and not played.own_knocked:
        yield "leaves a marble in base that could have come out"
    ground = best.lead - played.lead
    if ground >= LEAST_GROUND:
        turns = round(ground)
        yield f"gains about {'one turn' if turns == 1 else f'{turns} turns'} less in the race home"


def _about_gift(games: Games, played: Turn, best: Turn, names: Sequence[str]) -> str:
    """It never names the card, which is between giver and receiver."""
    partner = games.rules.receiver(int(games.to_move[0]))
    given, better = (len(moves_with(games, partner, [CARDS.index(str(turn.card))])) for turn in (played, best))
    if better and not given:
        return f"gives {names[partner]} a card that has no move on this board"
    return f"shares out the cards with {names[partner]} less well than another gift would"


def why_worse(games: Games, played: Turn, best: Turn, names: Sequence[str]) -> str:
    """Words that follow "It", for a turn of the mover's that the adviser has found worse than `best`."""
    worse = _Outcome(games, played)
    better = _Outcome(games, best)
    if better.won:
        return "misses a move that wins the game"
    facts = list(_facts(worse, better, names))[:MOST_REASONS]
    if facts:
        return ", and ".join(facts)
    if played.kind == "give":
        return _about_gift(games, played, best, names)
    if played.card != best.card:
        return f"uses up the {played.card}, when the {best.card} is the better card to part with"
    return f"leaves the marbles worse placed for the next turns than the other way to play the {played.card}"
