"""The race among a position's best turns: which to roll out next, when to stop, and what each is then worth.

An outcome is taken as the turn's value, plus the luck of the determinization, plus noise. Each value has a normal prior
about what the agent made of the turn at a glance. A turn runs beside the leader for as long as one more rollout is
expected to gain more than its price (after the knowledge gradient of Frazier, Powell and Dayanik, 2008).
"""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.elementary import exp, log
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.engine.structs import NONE, Array, struct
from marbles_envs.position.expansion import PARTS
from marbles_envs.position.seeing import FILLINGS

from ..value.evaluating import WON
from .dealing import BY_SEAT_AND_CARD

RUNNERS = 16
# A whole turn: its first `parts` actions. The race begins from `log_odds` and their `prior_error`, and ends by writing
# `value`, a chance of winning, its standard `error`, that of its gap to the best turn, and how many `rollouts` it had.
TURN = struct(
    actions=("i4", (PARTS,)),
    **dict.fromkeys(("parts", "card", "steps_left"), "i1"),
    key="u8",
    **dict.fromkeys(("log_odds", "prior_error", "value", "error", "gap_error"), "f8"),
    rollouts="i8",
)
_EACH, _PAIRS = ("f8", (RUNNERS,)), ("f8", (RUNNERS, RUNNERS))
_SYSTEM = ("f8", (RUNNERS, RUNNERS + 1))
RACE = struct(
    # What the caller sets: see `core.Config` and `core.Style`.
    **dict.fromkeys(("most_determinizations", "most_rollouts", "most_runners"), "i8"),
    **dict.fromkeys(("first_round", "largest_round", "game_turn"), "i8"),
    **dict.fromkeys(("price", "growth", "prior_weight", "surprise"), "f8"),
    **dict.fromkeys(("thorough", "believes", "begun"), "?"),
    seed="u8",
    belief=BY_SEAT_AND_CARD,
    surplus=BY_SEAT_AND_CARD,
    # So far. In the next round, the first `starters` of `running` meet `round` determinizations.
    **dict.fromkeys(("ways", "turns", "runners", "leader", "best"), "i8"),
    **dict.fromkeys(("determinizations", "rollouts", "starters", "round"), "i8"),
    **dict.fromkeys(("turn_of", "running"), ("i8", (RUNNERS,))),
    **dict.fromkeys(("prior", "prior_variance", "shift", "outcomes"), _EACH),  # in chances of winning
    **dict.fromkeys(("met", "gaps", "squared_gaps"), _PAIRS),  # sums over the determinizations that two have shared
    system=_SYSTEM,  # the normal equations of `shift`, which is the posterior less the prior
    **dict.fromkeys(("luck", "squared_luck"), "f8"),
    luck_by_way=("f8", (FILLINGS,)),
)
Race: TypeAlias = Any
_new_system = on_stack(struct(of=_SYSTEM))

_CROWDING = 0.25  # of its error, by which a turn enters later for each that has entered with the same card
# These three were chosen by replaying races against stored rollouts of the master, and the gain is flat about them.
_NOISE = 2.5  # the variance of a gap in one rollout, until it is seen, over `prior_weight` times the prior variance
_NOISE_WEIGHT = 8  # how many rollouts that guess is worth
_TAIL = 1.5  # the chance of overtaking falls as exp(-_TAIL * standard errors behind): errors are far from normal
_SURE = 0.001  # only a turn that wins at once is stated to be nearer to certain than this


@inline
def chance_of(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


@inline
def wins(log_odds: float) -> bool:
    return log_odds > WON - 3  # which leaves room for the odds against seven other teams


@inner
def enter(race: Race, turns: Array) -> None:
    """Pick the runners from the first `race.turns` turns."""
    race.begun, race.best = True, NONE
    for index in range(race.turns):
        turns[index].value = -np.inf if wins(turns[index].log_odds) else turns[index].log_odds
        if race.best == NONE and wins(turns[index].log_odds):
            race.best = index
    for runner in range(race.most_runners if race.thorough or race.best == NONE else 0):
        best = 0
        for index in range(race.turns):
            best = index if turns[index].value > turns[best].value else best
        if turns[best].value == -np.inf:
            break
        turns[best].value = -np.inf
        for index in range(race.turns):
            turns[index].value -= _CROWDING * turns[index].prior_error * (turns[index].card == turns[best].card)
        prior = chance_of(turns[best].log_odds)
        race.turn_of[runner], race.prior[runner], race.runners = best, prior, runner + 1
        race.prior_variance[runner] = (turns[best].prior_error * prior * (1 - prior)) ** 2 + 1e-14
        race.system[runner, runner] = race.prior_weight


@inner
def record(race: Race, outcomes: Array) -> None:
    """Take note of what each starter came to in one determinization."""
    luck = 0.0
    for place in range(race.starters):
        luck += (outcomes[place] - race.prior[race.running[place]]) / race.starters
    for place in range(race.starters):
        one = race.running[place]
        race.system[one, RUNNERS] += outcomes[place] - race.prior[one] - luck
        for other_place in range(race.starters):
            other = race.running[other_place]
            gap = outcomes[place] - race.prior[one] - (outcomes[other_place] - race.prior[other])
            race.system[one, other] += (one == other) - 1 / race.starters
            race.met[one, other] += 1
            race.gaps[one, other] += gap
            race.squared_gaps[one, other] += gap * gap
    race.luck += luck
    race.luck_by_way[race.determinizations % race.ways] += luck
    race.squared_luck += luck * luck
    race.determinizations += 1
    race.rollouts += race.starters


@inline
def _solve(race: Race) -> None:
    """Find `shift` by Gauss and Jordan's elimination, and the leader."""
    system = _new_system().of
    for row in range(race.runners):
        for column in range(RUNNERS + 1):
            system[row, column] = race.system[row, column]
    for pivot in range(race.runners):
        for row in range(race.runners):
            factor = (row != pivot) * system[row, pivot] / system[pivot, pivot]
            for column in range(RUNNERS + 1):
                system[row, column] -= factor * system[pivot, column]
    race.leader = 0
    for runner in range(race.runners):
        race.shift[runner] = system[runner, RUNNERS] / system[runner, runner]
        if _behind(race, runner) < 0:
            race.leader = runner


@inline
def _behind(race: Race, runner: int) -> float:
    return race.prior[race.leader] + race.shift[race.leader] - race.prior[runner] - race.shift[runner]


@inline
def _gap_error(race: Race, runner: int) -> float:
    """The posterior's standard deviation of a runner's gap to the leader."""
    leader = race.leader
    met = race.met[runner, leader]
    guess = _NOISE * race.prior_weight * (race.prior_variance[runner] + race.prior_variance[leader]) / 2
    seen = race.squared_gaps[runner, leader] - race.gaps[runner, leader] ** 2 / (race.prior_weight + met)
    return np.sqrt((_NOISE_WEIGHT * guess + seen) / (_NOISE_WEIGHT + met) / (race.prior_weight + met))


@inner
def _expected_gain(race: Race, runner: int) -> float:
    """About what one more rollout beside the leader adds to the value of the turn that is chosen in the end."""
    error = _gap_error(race, runner)
    gain = error / (race.prior_weight + race.met[runner, race.leader]) * exp(-_TAIL * _behind(race, runner) / error)
    return gain * (runner != race.leader)


@inner
def plan(race: Race) -> bool:
    """Set the next round. False if the race is over.

    A thorough race spends its whole budget, and a third of it on all runners alike, so that each gets a value.
    """
    _solve(race)
    price = 0.0 if race.thorough else race.price
    for runner in range(race.runners * race.thorough):
        price = max(price, _expected_gain(race, runner) / 8)
    race.starters = 0
    for runner in range(race.runners):
        neglected = race.thorough and 3 * race.runners * race.met[runner, runner] <= race.rollouts
        if runner == race.leader or neglected or _expected_gain(race, runner) >= price:
            race.running[race.starters] = runner
            race.starters += 1
    size = min(max(race.first_round, int(race.growth * race.determinizations)), race.largest_round)
    affordable = (race.most_rollouts - race.rollouts) // max(race.starters, 1)
    race.round = min(size, race.most_determinizations - race.determinizations, affordable)
    return race.round > 0 and race.starters > 1 - race.thorough


@inline
def _level(race: Race) -> tuple[float, float]:
    """How far all the priors are off alike, and the variance of that, which no run of like outcomes makes zero.

    Where the position may be in several ways, they are a small sample too, however many rollouts each gets.
    """
    level, count = race.luck, race.determinizations + 1  # the priors count as one
    for runner in range(race.runners):
        level -= (race.met[runner, runner] + race.prior_weight - race.system[runner, runner]) * race.shift[runner]
    squares = race.squared_luck - race.luck**2 / count
    among_ways = 0.0
    for way in range(race.ways):
        among_ways += (race.luck_by_way[way] - race.luck / race.ways) ** 2 * race.ways / max(race.ways - 1, 1)
    return level / count, (max(squares, among_ways) + race.surprise**2) / count**2


@inner
def report(race: Race, turns: Array) -> None:
    """Write each turn's value and errors, and `race.best`.

    A turn that did not run stays as far behind the last runner with its card as it was at first, or else the leader.
    """
    level, level_variance = _level(race)
    for index in range(race.turns):
        turn, guide = turns[index], race.leader
        for runner in range(race.runners):
            if turns[race.turn_of[runner]].card == turn.card and turns[race.turn_of[runner]].log_odds >= turn.log_odds:
                guide = runner
            if race.turn_of[runner] == index:
                break
        ran = race.turn_of[guide] == index
        value = min(max(race.prior[guide] + race.shift[guide] + level, _SURE), 1 - _SURE)
        lag = 0.0 if ran else max(turns[race.turn_of[guide]].log_odds - turn.log_odds, _SURE)
        turn.value = value = max(chance_of(log(value / (1 - value)) - lag), _SURE)
        variance = _gap_error(race, guide) ** 2 * (guide != race.leader)
        variance += 0.0 if ran else _NOISE * (turn.prior_error * value * (1 - value)) ** 2
        turn.error, turn.rollouts = np.sqrt(variance + level_variance), ran * race.met[guide, guide]
        turn.gap_error = np.sqrt(variance) if race.best == NONE else turn.error
        if wins(turn.log_odds):
            turn.value, turn.error, turn.gap_error = 1, 0, 0
    if race.best == NONE:
        race.best = race.turn_of[race.leader]
