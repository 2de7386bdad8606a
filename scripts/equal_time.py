"""OpenSpiel's ISMCTS against the master with search, at equal CPU time for a decision.

python scripts/equal_time.py

ISMCTS gets as many simulations as fit in the time that its rival takes. The times printed are those of the match.
"""

import argparse
import runpy
import statistics
import time
from pathlib import Path
from typing import Any

import marbles_agents
from marbles_training import match

Ismcts = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "ismcts.py"))["Ismcts"]
TRIAL_SIMULATIONS, TRIAL_GAMES = 20, 2


class Timed:
    """An agent that is asked for one decision at a time. A match asks only where there is a choice."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.seconds: list[float] = []

    def act(self, observation: Any) -> Any:
        began = time.process_time()
        action = self.agent.act(observation)
        self.seconds.append(time.process_time() - began)
        return action


def play(simulations: int, games: int, arguments: argparse.Namespace) -> tuple[Any, list[float]]:
    """A match, and each side's mean seconds for a decision. The first is left out, since it may compile."""
    rules, seed = arguments.rules, arguments.seed
    sides = Timed(Ismcts(rules, simulations, seed)), Timed(marbles_agents.load(arguments.against, rules))
    return match(*sides, rules, games, seed), [statistics.mean(side.seconds[1:]) for side in sides]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", default="search:master@128")
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    _, (own, rivals) = play(TRIAL_SIMULATIONS, TRIAL_GAMES, arguments)
    simulations = max(2, round(TRIAL_SIMULATIONS * rivals / own))  # the first only makes the root
    result, times = play(simulations, arguments.games, arguments)
    for name, seconds in zip((f"ISMCTS with {simulations} simulations", arguments.against), times, strict=True):
        print(f"{name}: {1000 * seconds:.1f} ms for a decision")
    print(f"ISMCTS won {result.wins} of {result.games} games: {result.rate_words()}.")


if __name__ == "__main__":
    main()
