"""One side against another."""

import math
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.record import record_file
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.progress import progress_bar

from .batches import Batch, Played, batches, game_scores, seeds_by_team
from .clock import read_limit
from .failures import saving_failures
from .intervals import interval
from .luck import without_luck
from .sequential import UNDECIDED, SequentialTest
from .sides import SideLike, read_baseline, read_side
from .workers import play_batches, worker_count

FORMAT_VERSION = 1
GAMES, SEQUENTIAL_GAMES, MAX_GAMES = 1_000, 50_000, 10_000_000


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """How A did. A cut-off game counts in `win_rate` as `par` of a win, and `low` to `high` is the 95% interval.

    `pandas.DataFrame(result.by_game())` has a row for each game, and `pandas.DataFrame([r.as_json(), ...])` one for
    each match. `own_deals` is true if the sides played alike, and each game therefore had a deal of its own.
    `verdict`, `margin`, `alpha` and `beta` are those of a sequential test. With `luck`, the `adjusted_` fields are the
    estimate without the cards' luck, by `baseline`. Fields that do not apply are None.
    """

    a: str
    b: str
    rules: Rules
    seed: int
    games: int
    wins: int
    losses: int
    cut_off: int
    win_rate: float
    low: float
    high: float
    par: float
    mean_turns: float
    own_deals: bool | None = None
    verdict: str | None = None
    margin: float | None = None
    alpha: float | None = None
    beta: float | None = None
    baseline: str | None = None
    adjusted_win_rate: float | None = None
    adjusted_low: float | None = None
    adjusted_high: float | None = None
    _winners: Array = field(repr=False, compare=False)
    _turns: Array = field(repr=False, compare=False)
    _adjusted: Array | None = field(default=None, repr=False, compare=False)

    def __repr__(self) -> str:
        rate = f"{self.win_rate:.1%} ({self.low:.1%} to {self.high:.1%}) of {self.games:,} games"
        verdict = f": {self.verdict}" if self.verdict else ""
        return f"<{self.a} against {self.b} in {self.rules}: {rate}, {self.cut_off:,} cut off{verdict}>"

    def as_json(self) -> dict[str, Any]:
        """Every field that has a value, as plain JSON types."""
        values = {key: value for key, value in vars(self).items() if value is not None and key[0] != "_"}
        return {"format_version": FORMAT_VERSION} | values | {"rules": self.rules.spelling()}

    def rate_words(self) -> str:
        """The win rate as people read it: with its interval, and with the games that were cut off, if any were."""
        cut_off = f", {self.cut_off:,} of {self.games:,} games cut off" if self.cut_off else ""
        return f"{self.win_rate:.1%} (95% interval {self.low:.1%} to {self.high:.1%}){cut_off}"

    def deal_scores(self) -> Array:
        """A's mean score over each group of games, one as each team. These are independent, and the games are not."""
        return game_scores(self._winners).mean(axis=1)

    def by_game(self) -> dict[str, Array]:
        """Columns with a row for each game. `team` is A's, `score` is A's, and `winner` is -1 for a cut-off game."""
        deals, teams = self._winners.shape
        columns = {
            "deal": np.arange(self.games) // (1 if self.own_deals else teams),
            "seed": seeds_by_team(self.seed, deals, teams, bool(self.own_deals)).ravel().astype(np.int64),
            "team": np.tile(np.arange(teams), deals),
            "winner": self._winners.ravel().astype(np.int64),
            "score": game_scores(self._winners).ravel(),
            "cut_off": self._winners.ravel() == NONE,
            "turns": self._turns.ravel().astype(np.int64),
        }
        return columns if self._adjusted is None else columns | {"adjusted_score": self._adjusted.ravel()}


def deals_for(games: object, rules: Rules) -> int:
    """Each deal is played once for each team, so the games are rounded up to whole deals."""
    return math.ceil(typed.whole(games, "games", 1, MAX_GAMES) / rules.teams)


def games_bar(games: int, shown: bool, done: int = 0) -> Any:
    """It appears once the games have taken a while."""
    return progress_bar(games, shown, initial=done, unit=" games", delay=2, smoothing=0)


def summarise(batch: Batch, parts: list[Played]) -> MatchResult:
    """The result of the match that `batch` is from."""
    winners = np.concatenate([part.winners for part in parts])
    turns = np.concatenate([part.turns for part in parts])
    scores = game_scores(winners)
    wins = int((winners == np.arange(batch.rules.teams)).sum())
    cut_off = int((winners == NONE).sum())
    low, high = interval(scores.mean(axis=1))
    return MatchResult(
        a=batch.a.name,
        b=batch.b.name,
        rules=batch.rules,
        seed=batch.seed,
        games=winners.size,
        wins=wins,
        losses=winners.size - wins - cut_off,
        cut_off=cut_off,
        win_rate=float(scores.mean()),
        low=low,
        high=high,
        par=1 / batch.rules.teams,
        mean_turns=float(turns.mean()),
        own_deals=batch.own_deals or None,
        _winners=winners,
        _turns=turns,
    )


def match(
    a: SideLike,
    b: SideLike,
    rules: RulesLike = "tock",
    games: int | None = None,
    seed: int = 0,
    *,
    sequential: bool = False,
    margin: float = 0.02,
    alpha: float = 0.05,
    beta: float = 0.05,
    luck: SideLike = None,
    records: str | os.PathLike[str] | None = None,
    threads: int | None = 1,
    progress: bool = False,
    move_seconds: float | None = None,
) -> MatchResult:
    """Play a match between two sides. A takes one team and B all the others, and each deal is played from every side.

    Sides that play alike would give each game several times over, so there each game has a deal of its own.

    Objects, and factories in the main script or a notebook, play in the calling process on one core, as does all of a
    match whose caller is a pool's worker. There `move_seconds` can end a Python loop, but not a call that is stuck in
    compiled code. No `__main__` guard is needed.

    Args:
        a: a spelling such as "expert" or "master+expert", a path, an object with `act`, or a list of partners.
        b: the same, for the other teams.
        rules: a preset, a TOML file or `Rules`.
        games: rounded up to whole deals. By default 1,000, or at most 50,000 in a sequential test; up to 10,000,000.
        seed: fixes the result. Matches with one seed have the same deals.
        sequential: stop as soon as A is "better" than par, or "not better by the margin".
        margin: the lead over par that a sequential test must not miss.
        alpha: the most chance of a wrong "better".
        beta: the most chance of a wrong "not better by the margin".
        luck: the agent that is the baseline, or True for `master`. Adds an estimate with the cards' luck taken out.
        records: a .jsonl file to write every game to.
        threads: how many cores to use, None for up to 8. It never changes the result.
        progress: show a bar on standard error.
        move_seconds: an agent that takes longer over a move fails. Loading, compiling and pauses do not count.

    Raises:
        AgentFailedError: an agent raised, picked an illegal action or ran out of time.
    """
    rules = load_rules(rules)
    seed = typed.seed(seed)
    workers = worker_count(threads)
    limit = read_limit(move_seconds)
    test = SequentialTest(1 / rules.teams, margin, alpha, beta) if sequential else None
    usual_games = SEQUENTIAL_GAMES if test else GAMES
    deals = deals_for(usual_games if games is None else games, rules)
    if test and luck:
        raise InputError("a sequential test cannot use the luck baseline, as stopping early would bias it. Choose one")
    side_a, side_b = read_side(a, rules), read_side(b, rules)
    baseline = read_baseline(luck, rules, side_a.members + side_b.members) if luck else None
    options: dict[str, Any] = {"small": bool(test), "record": records is not None, "baseline": baseline}
    for alike in (False, True):
        test = test and SequentialTest(1 / rules.teams, margin, alpha, beta)
        work = batches(rules, side_a, side_b, seed, deals, alike=alike, **options)
        parts = _play(work, workers, limit, progress, test, records)
        if not all(part.twins for part in parts):
            break
    result = summarise(work[0], parts)
    if test:
        low, high = test.interval(result.deal_scores())
        result = replace(result, low=low, high=high, verdict=test.verdict)
        result = replace(result, margin=test.margin, alpha=test.alpha, beta=test.beta)
    if baseline:
        luck = np.concatenate([part.luck for part in parts])
        adjusted = without_luck(game_scores(result._winners), luck)
        low, high = interval(adjusted.mean(axis=1))
        result = replace(result, baseline=str(baseline), adjusted_win_rate=float(adjusted.mean()))
        result = replace(result, adjusted_low=low, adjusted_high=high, _adjusted=adjusted)
    return result


def _play(
    work: list[Batch],
    workers: int,
    limit: float,
    progress: bool,
    test: SequentialTest | None,
    records: str | os.PathLike[str] | None,
) -> list[Played]:
    parts = []
    with saving_failures(), ExitStack() as stack:
        write = None if records is None else stack.enter_context(record_file(records))
        bar = stack.enter_context(games_bar(sum(batch.games for batch in work), progress))
        for batch, played in stack.enter_context(closing(play_batches(work, workers, limit))):
            deals = test.add(game_scores(played.winners).mean(axis=1).tolist()) if test else len(played.winners)
            parts.append(Played(played.winners[:deals], played.turns[:deals], played.twins, played.luck))
            if write:
                for line in played.records[: deals * batch.rules.teams]:
                    write(line)
            bar.update(deals * batch.rules.teams)
            if test and test.verdict != UNDECIDED:
                break
    return parts
