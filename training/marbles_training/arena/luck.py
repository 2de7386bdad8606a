"""Taking the luck of the cards out of a win rate, by control variates at chance events, as AIVAT does.

A game is cut into stretches: its rounds, or some laps if it has none. Stand-ins for the agents play each stretch
again, with the cards that really came and with other shuffles of the same stock, and a baseline judges where each
replay ends. A stretch's luck is the value with the real cards less the mean value with the others. The real shuffle is
as likely as any other and is treated alike, so luck has a mean of exactly 0, however poor the replays.
"""

from collections.abc import Sequence

import numpy as np

from marbles_agents.agent import Agent
from marbles_agents.scripted.race import counted_spots, race_chances
from marbles_agents.seating import Seating
from marbles_envs import Rules
from marbles_envs.engine.structs import GAME, MAX_CARDS, NONE, Array
from marbles_envs.games import Games, take_structs

from .clock import Clock
from .failures import locating_failures

SHUFFLES = 7  # beside the real one. Their mean's own noise puts back 1 / SHUFFLES of the luck
LAPS = 10  # in a stretch of a game without rounds
# The baseline expects equal players. Each of these leads for A, in log odds over a whole game, gives one term.
LEADS = np.array([0.0, -2.5, -1.0, 1.0, 2.5])
_STRETCHES_AT_ONCE = 256
_FOLDS, _PRIOR_DEALS = 10, 3


def _stretch(rules: Rules, state: Array, late: int = 0) -> Array:
    """A number that changes when a stretch begins, or without rounds `late` turns afterwards."""
    if rules.deals:  # with one round to a cycle, the dealer moves at each deal
        return state["round"] * np.int64(rules.players) + state["dealer"]
    return np.maximum(state["turn"] - late, 0) // (LAPS * rules.players)


def _known_cards(rules: Rules) -> int:
    """Without rounds, a shuffle goes under the last one's last cards, so these may not change places with the rest."""
    return 0 if rules.deals else rules.players - 1


class LuckMeter:
    """Keeps each game as it stood just before each stretch, and afterwards measures the luck."""

    def __init__(self, games: Games, clock: Clock) -> None:
        self.rules = games.rules
        self._clock = clock
        self._first = take_structs(games.state, games.everyone)
        self._kept = [(np.zeros(0, np.int64), np.zeros(0, GAME), np.zeros(0, np.int64))]

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        self._state = take_structs(games.state, rows)
        self._actions = actions

    def after(self, games: Games, rows: Array) -> None:
        begun = (_stretch(self.rules, games.state)[rows] != _stretch(self.rules, self._state)) & ~games.over[rows]
        if begun.any():
            self._kept.append((rows[begun], take_structs(self._state, begun), self._actions[begun]))

    def measure(self, baseline: Agent, stand_ins: Sequence[Agent], seats: Array, teams: Array, seed: int) -> Array:
        """float[games, terms]: the luck of team `teams[game]`, summed over the game, for each of LEADS."""
        random = np.random.default_rng(seed)
        luck = np.zeros((len(seats), len(LEADS)))

        def add(rows: Array, replays: Games) -> None:
            owners = np.repeat(rows, 1 + SHUFFLES)
            with locating_failures(replays):
                _play_stretch(Seating(replays, dict(enumerate(stand_ins)), seats[owners], clock=self._clock))
            values = _values(replays, baseline, teams[owners]).reshape(len(rows), 1 + SHUFFLES, -1)
            np.add.at(luck, rows, values[:, 0] - values[:, 1:].mean(axis=1))

        for rows in _pieces(len(seats)):
            replays, others = _copies(self.rules, take_structs(self._first, rows))
            replays.start(random.integers(2**63, size=len(others)), others)
            add(rows, replays)
        games, states, actions = (np.concatenate(column) for column in zip(*self._kept, strict=True))
        for rows in _pieces(len(games)):
            replays, others = _copies(self.rules, take_structs(states, rows))
            _shuffle_again(replays, others, random)
            replays.step(np.repeat(actions[rows], 1 + SHUFFLES))
            add(games[rows], replays)
        return luck


def _pieces(count: int) -> list[Array]:
    return [np.arange(start, min(start + _STRETCHES_AT_ONCE, count)) for start in range(0, count, _STRETCHES_AT_ONCE)]


def _copies(rules: Rules, state: Array) -> tuple[Games, Array]:
    """1 + SHUFFLES copies of each game, and the rows of all but each game's first."""
    copies = Games.of(rules, take_structs(state, np.repeat(np.arange(len(state)), 1 + SHUFFLES)))
    return copies, np.flatnonzero(copies.everyone % (1 + SHUFFLES))


def _shuffle_again(games: Games, rows: Array, random: np.random.Generator) -> None:
    """Draw anew all that is still to come: the order of the stock, later shuffles and forgotten draws."""
    state = games.state
    places = np.arange(MAX_CARDS)
    loose = places < state["stock_size"][rows, None] - _known_cards(games.rules)
    order = np.argsort(np.where(loose, random.random(loose.shape), 1 + places), axis=1)
    state["stock"][rows] = np.take_along_axis(state["stock"][rows], order, axis=1)
    for stream in ("card_stream", "chance_stream"):
        state[stream][rows] = random.integers(2**64, size=len(rows), dtype=np.uint64)


def _play_stretch(seating: Seating) -> None:
    """On to the first card that the next stretch shuffles again."""
    games = seating.games
    rules, rows = games.rules, games.everyone
    own = _stretch(rules, games.state)
    while True:
        now = _stretch(rules, games.state, _known_cards(rules))[rows]
        rows = rows[~games.over[rows] & (now == own[rows] if rules.deals else now <= own[rows])]
        if not len(rows):
            return
        actions = games.legal["items"]["action"][rows, 0]
        choice = games.legal["count"][rows] > 1
        actions[choice] = seating.act(rows[choice])
        games.step(actions, rows)


def _chances(games: Games, rows: Array, baseline: Agent, teams: Array) -> Array:
    """The chance of team `teams[row]`: the mean of every seat's view, or by the race if the baseline has no view."""
    rules = games.rules
    each = np.arange(len(rows))
    if baseline.evaluator is None:
        colours = (teams[:, None] + np.arange(rules.players)) % rules.players
        return race_chances(rules, counted_spots(rules, games.state["board"])[rows[:, None], colours])
    views = (np.asarray(baseline.win_chances(games.observe(rows, seat)[0])) for seat in range(rules.players))
    return np.mean([view[each, (teams - seat) % rules.teams] for seat, view in enumerate(views)], axis=0)


def _values(games: Games, baseline: Agent, teams: Array) -> Array:
    """float[games, terms]: what each game is worth to team `teams[game]`."""
    rules = games.rules
    going = np.flatnonzero(~games.over)
    values = np.repeat(np.where(games.winner == NONE, 1 / rules.teams, games.winner == teams)[:, None], len(LEADS), 1)
    if len(going):
        chance = np.clip(np.nan_to_num(_chances(games, going, baseline, teams[going])), 0, 1)[:, None]
        at_home = games.state["board"]["at_home"][going, : rules.players].reshape(len(going), -1, rules.teams)
        left = 1 - at_home.mean(axis=1).max(axis=1) / rules.marbles  # skill counts for less as the end nears
        weight = chance * np.exp(LEADS * np.sqrt(left)[:, None])
        values[going] = weight / (weight + 1 - chance)
    return values


def without_luck(scores: Array, luck: Array) -> Array:
    """float[deals, teams] scores, less the part that float[deals, teams, terms] luck explains.

    The terms' weights for a deal are fitted on other deals alone, so they are independent of its luck and add no bias.
    With few deals they stay near 1 for the first term and 0 for the rest.
    """
    terms = luck.mean(axis=1)
    fold = np.arange(len(scores)) % _FOLDS
    plain = np.eye(terms.shape[1])[0]
    rest = scores.mean(axis=1) - terms @ plain
    adjusted = np.empty(scores.shape)
    for held_out in np.unique(fold):
        x, y = terms[fold != held_out], rest[fold != held_out]
        weights = plain
        if x.any():
            ridge = _PRIOR_DEALS * np.mean(x**2) * np.eye(len(plain))
            x, y = x - x.mean(axis=0), y - y.mean()
            weights = plain + np.linalg.solve(x.T @ x + ridge, x.T @ y)
        adjusted[fold == held_out] = scores[fold == held_out] - luck[fold == held_out] @ weights
    return adjusted
