"""Measure `marbles habit`, `balance` and `review`, each as a user would run it, once the kernels are compiled.

python scripts/strategy.py speed     # the seconds that habit and balance take, and how narrow their intervals are
python scripts/strategy.py levels    # the level that review names for 20 games of each of levels 2, 4 and 6
python scripts/strategy.py growth    # time and memory at ten times the games
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from marbles_training import match
from marbles_training.strategy.playing import GAMES

HABIT = Path(__file__).parents[1] / "examples" / "habits" / "always-knock.toml"
REVIEWED = 20  # games
_POLL_SECONDS = 0.5


class Run(NamedTuple):
    """`cpu_seconds` and `megabytes`, the most at one time, are of the command with all its workers."""

    result: Any
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} CPU-s, {self.megabytes:.0f} MB"


def run(words: list[object], threads: int) -> Run:
    command = [sys.executable, "-m", "marbles_app", *map(str, words), "--json", "--threads", str(threads)]
    began, cpu, most = time.perf_counter(), {}, 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                cpu |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
                most = max(most, sum(one.memory_info().rss for one in family))
            time.sleep(_POLL_SECONDS)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Run(json.load(output), time.perf_counter() - began, sum(cpu.values()), most / 2**20)


def habit(rules: str, games: int, threads: int, folder: Path) -> Run:
    return run(["habit", HABIT, "--rules", rules, "--games", games], threads)


def balance(rules: str, games: int, threads: int, folder: Path) -> Run:
    house = folder / "house.toml"
    house.write_text(f'preset = "{rules}"\nopen_hands = true\n')
    return run(["balance", house, "--games", games], threads)


def review(rules: str, games: int, threads: int, folder: Path, level: int = 4) -> Run:
    """Of one seat, as a person has."""
    records = folder / "games.jsonl"
    match(f"level:{level}+level:5", "level:5", rules, games, records=records)
    return run(["review", records, "--player", f"level:{level}"], threads)


def speed(rules: str, scale: float, threads: int, folder: Path) -> None:
    done = habit(rules, round(scale * GAMES), threads, folder)
    print(f"habit in {rules}: {done}, ± {50 * (done.result['high'] - done.result['low']):.2f} points", flush=True)
    done = balance(rules, round(scale * GAMES), threads, folder)
    rates = [(row, rate) for row in done.result["rules"] for rate in ("leader_edge", "comebacks", "skill")]
    widest = max(row[f"{rate}_high"] - row[f"{rate}_low"] for row, rate in rates)
    print(f"balance in {rules}: {done}, ± {50 * widest:.2f} points at most", flush=True)


def levels(rules: str, scale: float, threads: int, folder: Path) -> None:
    for level in (2, 4, 6):
        done = review(rules, round(scale * REVIEWED), threads, folder, level)
        named = "{level} ({level_low} to {level_high}), losing {loss_per_turn:.4f}".format_map(done.result)
        print(f"review of level {level} in {rules}: {named}; {done}", flush=True)


def growth(rules: str, scale: float, threads: int, folder: Path) -> None:
    for study, usual in ((habit, GAMES), (balance, GAMES), (review, REVIEWED)):
        for games in (round(scale * usual), round(10 * scale * usual)):
            print(f"{study.__name__} of {games:,} games in {rules}: {study(rules, games, threads, folder)}", flush=True)


MEASURES = {measure.__name__: measure for measure in (speed, levels, growth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=MEASURES)
    parser.add_argument("--rules", nargs="+", default=["tock"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--scale", type=float, default=1, help="of the usual number of games")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for rules in given.rules:
            MEASURES[given.what](rules, given.scale, given.threads, Path(folder))


if __name__ == "__main__":
    main()
