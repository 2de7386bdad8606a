"""The feature sets at equal CPU time, by PPO on one core each. Prints a Markdown table.

python scripts/feature_sets.py --out runs/feature-sets

The same command goes on after a stop, and more `--seeds` add runs to the earlier ones.
"""

import argparse
from pathlib import Path

from marbles_agents.features import FEATURE_SETS
from marbles_training import compare, sweep

MATCH_SEED = 7000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/feature-sets"))
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--sets", nargs="+", choices=FEATURE_SETS, default=list(FEATURE_SETS))
    parser.add_argument("--cpu-seconds", type=float, default=90, help="for each run")
    parser.add_argument("--games", type=int, default=500, help="for each run, against expert")
    parser.add_argument("--seeds", type=int, default=1, help="how many")
    arguments = parser.parse_args()
    # Few and short ratings, so that nearly all the time goes into learning.
    recipe = {"rules": arguments.rules, "cpu_minutes": arguments.cpu_seconds / 60, "ratings": 3, "rating_games": 4}
    seeds = range(1, arguments.seeds + 1)
    over = {"features": arguments.sets}
    study = sweep(recipe, arguments.out, over=over, seeds=seeds, resume=True, progress=True, threads=1)
    if not study.finished:
        raise SystemExit("\n".join(study.failures.values()) or "Stopped.")
    print("| Features | Samples | Wins against `expert` (95% interval) |\n|---|---|---|")
    for name, row in zip(arguments.sets, compare(study, arguments.games, MATCH_SEED).runs, strict=True):
        wins = f"{row['win_rate']:.1%} ({row['low']:.1%} to {row['high']:.1%})"
        wins += f", {row['cut_off']:,} games cut off" if row["cut_off"] else ""
        print(f"| `{name}` | {row['samples'] / 1e6:.1f} million | {wins} |")


if __name__ == "__main__":
    main()
