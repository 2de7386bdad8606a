"""Rating the members of the pool, and choosing the best."""

import numpy as np

from marbles_agents import load
from marbles_envs.games import game_seeds

from ..arena import MatchResult, match
from ..arena.ratings import Ratings
from .algorithm import Learner
from .metrics import CUT_OFF
from .state import State

YARDSTICK = 0  # as a rival; member 0 is never rated
MAX_REPORT_GAMES = 4000
_RATING_STREAM = 2
_REPORT_STREAM = 3


class Rater:
    """The yardstick is `expert`, or the recipe's frozen opponent."""

    def __init__(self, learner: Learner, state: State) -> None:
        self._learner = learner
        self._state = state
        self._recipe = recipe = learner.job.recipe
        self._games = recipe.rating_plan()[1]
        self.yardstick = load(recipe.opponent or "expert", recipe.rules)

    def rate(self, member: int, final: bool) -> dict[str, float]:
        """Play the yardstick and the best so far, and choose the best anew. Returns the columns of a rating."""
        state = self._state
        rivals = [YARDSTICK]
        if state.best and not self._recipe.opponent:
            rivals.append(state.best)
        for number in filter(None, (member, *rivals)):
            self._learner.member(number)  # made here, since a learner need not be safe among threads

        def play(rival: int) -> MatchResult:
            return self._match(member, rival, self._games, _RATING_STREAM, member)

        matches = self._learner.job.each(play, rivals)
        state.results += [(member, rival, result.win_rate) for rival, result in zip(rivals, matches, strict=True)]
        elo = self._elo()
        state.win_rate = matches[0].win_rate
        state.cut_off_share = matches[0].cut_off / matches[0].games
        state.best = 1 + int(np.argmax(elo))
        if final and state.best != member and not self._clearly_worse_than_best(member):
            state.best = member
        columns = {"win_rate": state.win_rate, "win_rate_low": matches[0].low, "win_rate_high": matches[0].high}
        if len(matches) > 1:
            columns["win_rate_against_pool"] = matches[1].win_rate
        columns |= {
            name: each.cut_off / each.games for name, each in zip(CUT_OFF, matches, strict=False) if each.cut_off
        }
        return columns | {"elo": elo[-1]}

    def report(self, progress: bool) -> MatchResult:
        """The best against the yardstick, on deals that had no say in choosing it."""
        games = min(MAX_REPORT_GAMES, 20 * self._games)
        return self._match(self._state.best, YARDSTICK, games, _REPORT_STREAM, 0, progress=progress)

    def _elo(self) -> list[float]:
        """Above the yardstick, of members 1 and up."""
        teams = self._recipe.rules.teams
        deals = self._games // teams + 1
        pairs = [(member, rival) for member, rival, _ in self._state.results]
        scores = np.array([[win_rate] * deals for _, _, win_rate in self._state.results])
        elo = Ratings(pairs, scores, teams).elo
        return (elo[1:] - elo[YARDSTICK]).tolist()

    def _clearly_worse_than_best(self, member: int) -> bool:
        """The highest of many noisy ratings is too high, so it must prove itself on fresh games."""

        def play(player: int, rival: int) -> MatchResult:
            return self._match(player, rival, 4 * self._games, _RATING_STREAM, 0)

        if self._recipe.opponent:
            return play(member, YARDSTICK).high < play(self._state.best, YARDSTICK).win_rate
        result = play(member, self._state.best)
        return result.high < result.par

    def _match(self, member: int, rival: int, games: int, *stream: int, progress: bool = False) -> MatchResult:
        seed = int(game_seeds(self._recipe.seed, 1, *stream)[0])
        self.yardstick.reseed(seed)
        other = self.yardstick if rival == YARDSTICK else self._learner.member(rival)
        return match(self._learner.member(member), other, self._recipe.rules, games, seed, progress=progress)
