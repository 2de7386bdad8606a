"""Measure the arena's statistics for docs/arena.md.

python scripts/arena_checks.py ratings
python scripts/arena_checks.py savings master expert --rules tock --games 4000
"""

import argparse
import itertools
import math
import time
from collections.abc import Sequence

import numpy as np

from marbles_agents import load
from marbles_training.arena import match
from marbles_training.arena.intervals import Z, interval
from marbles_training.arena.ratings import Ratings

FIELDS = {  # each agent's true Elo
    "even": (0, 20, 40, 60),
    "spread": (0, 100, 250, 400),
    "lopsided": (0, 620, 970),
    "a lopsided pair": (0, 600),
    "a ladder": (0, 600, 950, 1200, 1300, 1500),
}


def simulated_tournaments(elos: Sequence[float], teams: int, deals: int, runs: int, seed: int = 0) -> np.ndarray:
    """float[runs, intervals, 3]: whether each covers the truth, its width, and whether it has an open end.

    The intervals are each rating and each lead over the next weaker agent. An open end is taken at its number.
    """
    random = np.random.default_rng(seed)
    truth = np.array(elos) - np.mean(elos)
    choose = itertools.combinations if teams == 2 else itertools.permutations
    pairs = [(first, second) for first, second in choose(range(len(truth)), 2)]
    rates = np.array([1 / (1 + (teams - 1) * 10 ** ((truth[b] - truth[a]) / 400)) for a, b in pairs])
    wanted = [(agent, None) for agent in range(len(truth))] + [(agent + 1, agent) for agent in range(len(truth) - 1)]
    true_values = np.append(truth, np.diff(truth))
    outcomes = []
    for _ in range(runs):
        shape = (len(pairs), deals, teams)
        of_the_deal = (random.random((deals, 1)) + np.arange(teams) / teams) % 1  # good for one side, bad for another
        luck = np.where(random.random(shape) < 0.5, of_the_deal, random.random(shape))
        scores = (luck < rates[:, None, None]).mean(axis=2)
        _, low, high, open_low, open_high = np.array(Ratings(pairs, scores, teams).intervals(wanted)).T
        covered = (low <= true_values) & (true_values <= high)
        outcomes.append(np.column_stack([covered, high - low, np.maximum(open_low, open_high)]))
    return np.array(outcomes)


def ratings(arguments: argparse.Namespace) -> None:
    """How often the Elo intervals of simulated tournaments cover the true ratings and leads."""
    print("| Field | Teams | Games | Covered | By the worst interval | One-sided | Median width |")
    print("|---" * 7 + "|")
    for (name, elos), teams, games in itertools.product(FIELDS.items(), (2, 4), (8, 20, 100, 1000)):
        covered, widths, one_sided = simulated_tournaments(
            elos, teams, games // teams, arguments.runs, arguments.seed
        ).T
        coverages = f"{covered.mean():.1%} | {covered.mean(axis=1).min():.1%}"
        print(f"| {name} | {teams} | {games} | {coverages} | {one_sided.mean():.0%} | {np.median(widths):.0f} |")


def savings(arguments: argparse.Namespace) -> None:
    """The share of independent games that each estimate needs for the same variance, and for the same interval.

    One game of a deal is an independent game, so the variance of such games is that of the scores within a side.
    """
    a = arguments.a if arguments.stand_in else _Stranger(arguments.a, arguments.rules)
    settings = (a, arguments.b, arguments.rules, arguments.games, arguments.seed)
    began = time.process_time()
    match(*settings, progress=True)
    between = time.process_time()
    result = match(*settings, luck=arguments.baseline, progress=True)
    cost = (time.process_time() - between) / (between - began)
    teams, columns = result.rules.teams, result.by_game()
    plain, adjusted = (columns[key].reshape(-1, teams) for key in ("score", "adjusted_score"))
    independent = plain.var(axis=0, ddof=1).mean() / plain.size
    independent_width = np.ptp(interval(plain.ravel()))
    print(result)
    for name, scores in (("Shared deals", plain.mean(axis=1)), ("With the luck baseline", adjusted.mean(axis=1))):
        low, high = interval(scores)
        by_variance = scores.var(ddof=1) / len(scores) / independent
        by_width = ((high - low) / independent_width) ** 2
        estimate = f"{scores.mean():.1%} ({low:.1%} to {high:.1%})"
        print(f"{name}: {estimate}; {by_variance:.2f} of the games by variance, {by_width:.2f} by interval")
    change = (adjusted - plain).mean(axis=1)
    print(f"Change of the mean: {change.mean():+.2%} ± {Z * change.std(ddof=1) / math.sqrt(len(change)):.2%} (95%)")
    print(f"CPU time with the baseline: {cost:.1f} times that without")


class _Stranger:
    """An agent that the arena takes for a user's own, and so replays by the baseline."""

    def __init__(self, spelling: str, rules: str) -> None:
        agent = load(spelling, rules)
        self.name, self.act, self.act_batch = f"{spelling} (no stand-in)", agent.act, agent.act_batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    checks = parser.add_subparsers(required=True)
    of_ratings, of_savings = (checks.add_parser(one.__name__, description=one.__doc__) for one in (ratings, savings))
    for flags, check in ((of_ratings, ratings), (of_savings, savings)):
        flags.set_defaults(check=check)
        flags.add_argument("--seed", type=int, default=0)
    of_ratings.add_argument("--runs", type=int, default=500)
    of_savings.add_argument("a", nargs="?", default="expert")
    of_savings.add_argument("b", nargs="?", default="greedy")
    of_savings.add_argument("--rules", default="tock")
    of_savings.add_argument("--games", type=int, default=4000)
    of_savings.add_argument("--baseline", default="master")
    of_savings.add_argument("--no-stand-in", dest="stand_in", action="store_false", help="treat A as a user's own")
    arguments = parser.parse_args()
    arguments.check(arguments)


if __name__ == "__main__":
    main()
