"""What a researcher's own parts come to, in tock on one thread.

python scripts/research.py twin small arrays

twin    a torch twin of td's built-in network beside that network, at equal samples, against expert
small   a network of one layer of 32 units, after so much CPU time, against greedy
arrays  the time and memory of record_arrays with values and a history, at two sizes
"""

import argparse
import runpy
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

from marbles_agents import load
from marbles_envs.record import record_arrays
from marbles_training import match, train

EXAMPLE = Path(__file__).parents[1] / "examples" / "own_network.py"
RECIPE = {"algorithm": "td", "threads": 1, "ratings": 1, "rating_games": 2}  # the last weights are judged, afterwards
MATCH_SEED = 2026


def report(name: str, folder: Path, against: str, arguments: argparse.Namespace, **settings: Any) -> None:
    began = time.process_time()
    run = train(RECIPE, folder, seed=arguments.seed, **settings)
    assert run is not None
    spent = f"{run.samples:,} samples in {time.process_time() - began:.0f} CPU-seconds"
    result = match(run.agent, against, games=arguments.games, seed=MATCH_SEED, threads=1)
    print(f"{name}: {spent}, then {result.rate_words()} against {against}", flush=True)


def twin(folder: Path, arguments: argparse.Namespace) -> None:
    for name, network in (("built in", None), ("twin", runpy.run_path(str(EXAMPLE))["Twin"])):
        report(name, folder / name, "expert", arguments, network=network, samples=arguments.samples)


def small(folder: Path, arguments: argparse.Namespace) -> None:
    network = runpy.run_path(str(EXAMPLE))["Twin"]
    settings = {"network": lambda *sizes: network(*sizes, 32, ()), "cpu_minutes": arguments.cpu_minutes}
    report("32 units", folder / "small", "greedy", arguments, **settings)


def arrays(folder: Path, arguments: argparse.Namespace) -> None:
    """Tracing memory slows Python down, so each size is read twice."""
    master, path = load("master"), folder / "games.jsonl"
    master.warm_up()
    for games in (arguments.records, 10 * arguments.records):
        match("expert", "greedy", games=games, seed=MATCH_SEED, records=path, threads=1)
        began = time.process_time()
        size = sum(array.nbytes for array in record_arrays(path, values=master, history=8).values())
        seconds = time.process_time() - began
        tracemalloc.start()
        record_arrays(path, values=master, history=8)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{games:,} games: {seconds:.1f} CPU-seconds, and a peak of {peak / 1e6:.0f} MB for {size / 1e6:.0f} MB")


def main() -> None:
    sections = {section.__name__: section for section in (twin, small, arrays)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="+", choices=sections)
    parser.add_argument("--samples", type=int, default=1_000_000, help="for twin")
    parser.add_argument("--cpu-minutes", type=float, default=5, help="for small")
    parser.add_argument("--games", type=int, default=4000, help="in each match")
    parser.add_argument("--seed", type=int, default=0, help="of each run")
    parser.add_argument("--records", type=int, default=100, help="the smaller number of games, for arrays")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in dict.fromkeys(arguments.sections):
            sections[name](Path(folder), arguments)


if __name__ == "__main__":
    main()
