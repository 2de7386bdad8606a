"""Measure the steps between the levels, or fit them anew for `marbles_agents/levels/ladder.py`.

python scripts/levels.py                    # each level up to 7 against the one below, as a table
python scripts/levels.py --fit              # the sloppiness that makes each step win --step of its games
"""

import argparse
import itertools

import numpy as np
from scipy.special import logit

import marbles_agents
from marbles_agents.levels.fallible import Fallible
from marbles_agents.levels.ladder import LEVEL_NAMES, LEVELS, MASTERS_LEVEL
from marbles_training.arena import match

PROBES = (0.0, 0.25, 0.5, 0.8, 1.2, 1.8, 2.6, 4.0, 6.5, 11.0)  # values of sloppiness


def fit(rules: str, games: int, seed: int, step: float) -> list[float]:
    """Add up the log odds between neighbouring probes, and read off where each level falls."""
    master = marbles_agents.load("master", rules)
    probes = [Fallible(f"sloppiness {value}", master, value, number) for number, value in enumerate(PROBES)]
    wanted = logit(step) * np.arange(MASTERS_LEVEL - 1, 0, -1)
    behind = [0.0]
    for better, worse in itertools.pairwise(probes):
        result = match(better, worse, rules, games, seed)
        print(result)
        behind.append(behind[-1] + logit(result.win_rate))
        if behind[-1] > wanted[0]:
            return np.interp(wanted, behind, PROBES[: len(behind)]).round(2).tolist()
    raise SystemExit(f"{rules} has no room for such steps. Lower --step")


def measure(rules: list[str], games: int, seed: int, threads: int) -> None:
    print(f"| Level | Name | {' | '.join(f'`{one}`' for one in rules)} |")
    print("|---" * (2 + len(rules)) + "|")
    for number in range(2, MASTERS_LEVEL + 1):
        results = [match(LEVELS[number - 1], LEVELS[number - 2], one, games, seed, threads=threads) for one in rules]
        cells = [f"{result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%})" for result in results]
        print(f"| {number} | {LEVEL_NAMES[number - 1]} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--rules", nargs="+", default=["tock", "jokers"])
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--step", type=float, default=0.67)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    if not arguments.fit:
        measure(arguments.rules, arguments.games, arguments.seed, arguments.threads)
        return
    for rules in arguments.rules:  # on other deals than the table is measured on
        print(rules, fit(rules, arguments.games, arguments.seed + 1, arguments.step))


if __name__ == "__main__":
    main()
