"""How strong an agent is under households' rules that no master was trained under: a match against `expert` in each."""

import argparse
import json
import math

import numpy as np

from marbles_training import match
from marbles_training.td.households import draw_households


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="master")
    parser.add_argument("--households", type=int, default=60)
    parser.add_argument("--games", type=int, default=480)
    parser.add_argument("--seed", type=int, default=2026)
    arguments = parser.parse_args()
    elos = []
    for rules in draw_households(arguments.households, np.random.default_rng(arguments.seed)):
        result = match(arguments.agent, "expert", rules, arguments.games, arguments.seed)
        rate = np.clip(result.win_rate, 0.5 / result.games, 1 - 0.5 / result.games)
        elos.append(400 * math.log10(rate / (1 - rate) * (rules.teams - 1)))
        words = f"{result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par {result.par:.0%}"
        print(f"{elos[-1]:4.0f} Elo, {words}, {result.cut_off} cut off: {json.dumps(rules.spelling())}", flush=True)
    worst, decile, median = np.percentile(elos, [0, 10, 50])
    print(f"Elo over expert: worst {worst:.0f}, first decile {decile:.0f}, median {median:.0f}.")


if __name__ == "__main__":
    main()
