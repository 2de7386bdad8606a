"""`marbles compare`."""

import argparse
from typing import Any

from marbles_envs.util.progress import say
from marbles_training.arena.writing import table_lines
from marbles_training.studies.comparing import GAMES, Comparison, compare

from ..output import emit, print_json
from .common import add_json, add_seed
from .match import add_threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", metavar="RUN", nargs="+", help="the folder of a run, a study of seeds, or a sweep")
    parser.add_argument("--games", metavar="N", default=GAMES, help=f"for each run; default: {GAMES:,}")
    parser.add_argument("--against", metavar="AGENT", default="expert", help="whom they all play; default: expert")
    add_seed(parser)
    report = "also write a page with the curves: report.html in this folder, or a file that ends in .html"
    parser.add_argument("--report", metavar="DIR", help=report)
    for part in ("features", "network"):
        parser.add_argument(f"--{part}", metavar="MODULE:NAME", help="your own, for runs that were trained with it")
    add_threads(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("against", "features", "network", "threads")}
    result = compare(arguments.runs, arguments.games, arguments.seed, progress=True, **options)
    if arguments.json:
        print_json(result.as_json())
    else:
        _describe(result)
    if arguments.report is not None:
        say(f"Report: {result.write_report(arguments.report)}")


def _print_table(rows: list[list[str]]) -> None:
    emit("\n".join(table_lines(rows)))


def _lead(row: dict[str, Any]) -> str:
    if row["lead"] is None:
        return ""
    return f"{100 * row['lead']:+.1f} ({100 * row['lead_low']:+.1f} to {100 * row['lead_high']:+.1f})"


def _describe(result: Comparison) -> None:
    if result.settings:
        emit("Settings that differ:")
        values = [[row["run"], *map(str, row["settings"].values())] for row in result.runs]
        _print_table([["Run", *result.settings], *values])
    else:
        emit("No settings differ.")

    for row in result.runs:
        curve = row["curve"]
        band = "Lowest to highest seed" if len(row["seeds"]) > 1 else "95% interval"
        points = [["Rating", "Samples", "CPU seconds", "Wins", band]]
        for place, samples in enumerate(curve["samples"]):
            spent = [f"{samples:,.0f}", f"{curve['cpu_seconds'][place]:,.1f}"]
            within = f"{curve['low'][place]:.1%} to {curve['high'][place]:.1%}"
            points.append([str(place + 1), *spent, f"{curve['win_rate'][place]:.1%}", within])
        emit(f"\nLearning of {row['run']}:")
        _print_table(points)

    emit(f"\nThe best policies against {result.against}, on the same deals, seed {result.seed}:")
    rows = [["Run", "Seeds", "Games each", "Wins", "95% interval", "Points over the first"]]
    for row in result.runs:
        sizes = [str(len(row["seeds"])), f"{row['games']:,}" if row["games"] else ""]
        rows.append(
            [row["run"], *sizes, f"{row['win_rate']:.1%}", f"{row['low']:.1%} to {row['high']:.1%}", _lead(row)]
        )
    _print_table(rows)
    for note in result.notes():
        emit(note)
