"""`marbles tournament`."""

import argparse
import hashlib
import os
from pathlib import Path

import platformdirs

from marbles_envs.util.progress import say
from marbles_training.arena import TournamentResult, tournament
from marbles_training.arena.matches import GAMES
from marbles_training.arena.ratings import OPEN_NOTE, interval_words

from ..output import emit, print_json
from .common import add_json, add_rules, add_seed
from .match import AGENT_HELP, add_limits, note_rounding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", metavar="AGENT", nargs="+", help=f"2 to 32 of: {AGENT_HELP}, X+Y")
    add_rules(parser)
    games = f"for each match, rounded up to whole deals; default: {GAMES:,}"
    parser.add_argument("--games", metavar="N", default=GAMES, help=games)
    add_seed(parser)
    parser.add_argument("--report", metavar="DIR", help="write report.html there, and the tables as CSV and JSON")
    cross_play = "whom every two agents also meet as partners; default: expert"
    parser.add_argument("--cross-play", metavar="AGENT", default="expert", help=cross_play)
    no_cross_play = "leave those matches out"
    parser.add_argument("--no-cross-play", dest="cross_play", action="store_const", const=None, help=no_cross_play)
    resume = "go on from where the same command was stopped, which is the default"
    parser.add_argument("--resume", action=argparse.BooleanOptionalAction, default=True, help=resume)
    add_limits(parser)
    add_json(parser)


def _journal_in_cache(arguments: argparse.Namespace) -> Path | None:
    """Where a tournament that has no folder keeps its games."""
    settings = ascii([os.getcwd(), arguments.agents, arguments.rules, str(arguments.games), str(arguments.seed)])
    folder = platformdirs.user_cache_path("marbles-rl") / "tournaments"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        say(f"{folder}: {error.strerror}. Without --report, this tournament cannot be resumed.")
        return None
    return folder / f"{hashlib.sha256(settings.encode()).hexdigest()[:16]}.jsonl"


def run(arguments: argparse.Namespace) -> None:
    try:
        result = tournament(
            arguments.agents,
            rules=arguments.rules,
            games=arguments.games,
            seed=arguments.seed,
            cross_play=arguments.cross_play,
            report=arguments.report,
            journal=None if arguments.report else _journal_in_cache(arguments),
            resume=arguments.resume,
            threads=arguments.threads,
            progress=True,
            move_seconds=arguments.move_seconds,
        )
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("The same command will go on from here.")
        raise
    note_rounding(arguments.games, result.games, result.rules)
    if arguments.json:
        print_json(result.as_json())
    else:
        _describe(result)
    if arguments.report:
        say(f"The report is {Path(arguments.report, 'report.html')}")


def _describe(result: TournamentResult) -> None:
    emit(f"{result.rules}, {result.games:,} games a match, seed {result.seed}")
    ratings = [
        [
            row["agent"],
            f"{round(row['elo']):+}",
            interval_words(row["low"], row["high"], row["open_low"], row["open_high"]),
            f"{row['cut_off']:,}",
        ]
        for row in result.ratings
    ]
    _print_table(["Agent", "Elo", "95% interval", "Cut off"], ratings, names=1)
    if any(row["one_sided"] for row in result.ratings):
        emit(f"\n{OPEN_NOTE}")
    tables = [(result.matches, "a", "b", ["Agent", "Against"])]
    if result.cross_play:
        against = result.cross_play[0]["against"]
        tables.append((result.cross_play, "agent", "partner", [f"Against {against}", "Partner"]))
    for rows, first, second, headings in tables:
        cells = [
            [r[first], r[second], f"{r['win_rate']:.1%}", f"{r['low']:.1%} to {r['high']:.1%}", f"{r['cut_off']:,}"]
            for r in rows
        ]
        _print_table([*headings, "Win rate", "95% interval", "Cut off"], cells, names=2)


def _print_table(headings: list[str], rows: list[list[str]], names: int) -> None:
    """In Markdown, to be pasted. The first `names` columns are set to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if column < names else ":") for column, width in enumerate(widths)]
    emit()
    for row in (headings, rule, *rows):
        cells = (f"{cell:{'<' if column < names else '>'}{widths[column]}}" for column, cell in enumerate(row))
        emit(f"| {' | '.join(cells)} |")
