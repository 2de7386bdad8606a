"""Measure the steps between the levels, or fit their temperatures anew for `marbles_agents/levels/ladder.py`.

python scripts/levels.py                      # each level up to 7 against the one below, as a table
python scripts/levels.py --fit --games 500    # the temperatures that make each step win --step of its games
"""

import argparse

import numpy as np
from scipy.optimize import curve_fit
from scipy.special import logit

from marbles_agents.levels.ladder import LEVEL_NAMES, LEVELS, MASTERS_LEVEL, temperatures_for
from marbles_envs import load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.rules import GAMES
from marbles_training.arena import MatchResult, match


def steps(rules: str, games: int, seed: int, threads: int) -> list[MatchResult]:
    """From level 2 against level 1, up to the master against level 6."""
    pairs = zip(LEVELS[1:MASTERS_LEVEL], LEVELS, strict=False)
    return [match(better, worse, rules, games, seed, threads=threads) for better, worse in pairs]


def fit(rules: str, results: list[MatchResult], step: float) -> list[float]:
    """A level's log odds behind the master grow about as `scale * log(1 + temperature / knee)`.

    Two numbers are fitted to all six steps, so that a few hundred games of each are enough.
    """

    def gaps(temperatures: Array, scale: float, knee: float) -> Array:
        return -np.diff(scale * np.log1p(temperatures / knee), append=0)

    found = logit([result.win_rate for result in results])
    (scale, knee), _ = curve_fit(gaps, temperatures_for(load_rules(rules)), found, (3, 0.5), bounds=(0.01, 100))
    return (knee * np.expm1(logit(step) * np.arange(len(results), 0, -1) / scale)).round(2).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--rules", nargs="+", default=list(GAMES))
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--step", type=float, default=0.67)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    print(f"| Rules | {' | '.join(f'{number}, {LEVEL_NAMES[number - 1]}' for number in range(2, MASTERS_LEVEL + 1))} |")
    print("|---" * MASTERS_LEVEL + "|")
    for rules in given.rules:
        results = steps(rules, given.games, given.seed + given.fit, given.threads)  # a fit has deals of its own
        cells = [f"{result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%})" for result in results]
        print(
            f"| `{rules}` | {' | '.join(cells)} |",
            *([fit(rules, results, given.step)] if given.fit else []),
            flush=True,
        )


if __name__ == "__main__":
    main()
