"""Measure the arena's statistics on real games, for docs/arena.md.

python scripts/arena_checks.py coverage
python scripts/arena_checks.py savings champion expert --rules tock --games 4000
"""

import argparse
import math
import time

import numpy as np

from marbles_agents import load
from marbles_training.arena import match
from marbles_training.arena.intervals import Z, interval


def coverage(arguments: argparse.Namespace) -> None:
    """How many short matches have an interval that covers the rate of one long match on other deals."""
    sides = (arguments.a, arguments.b, arguments.rules)
    long = match(*sides, arguments.long_games, arguments.seed, threads=None, progress=True)
    seeds = range(arguments.seed + 1, arguments.seed + 1 + arguments.matches)
    short = [match(*sides, arguments.games, seed) for seed in seeds]
    covered = sum(result.low <= long.win_rate <= result.high for result in short)
    print(f"Long run: {long}")
    print(f"{covered} of {len(short)} intervals of {arguments.games} games cover it.")
    print(f"Mean width: {np.mean([result.high - result.low for result in short]):.3f}")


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
    for check, games in ((coverage, 200), (savings, 4000)):
        flags = checks.add_parser(check.__name__, description=check.__doc__)
        flags.set_defaults(check=check)
        flags.add_argument("a", nargs="?", default="expert")
        flags.add_argument("b", nargs="?", default="greedy")
        flags.add_argument("--rules", default="tock")
        flags.add_argument("--games", type=int, default=games)
        flags.add_argument("--seed", type=int, default=0)
        if check is coverage:
            flags.add_argument("--matches", type=int, default=60)
            flags.add_argument("--long-games", type=int, default=40_000)
        else:
            flags.add_argument("--baseline", default="champion")
            flags.add_argument("--no-stand-in", dest="stand_in", action="store_false", help="treat A as a user's own")
    arguments = parser.parse_args()
    arguments.check(arguments)


if __name__ == "__main__":
    main()
