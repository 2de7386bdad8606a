"""`marbles review`."""

import argparse
from pathlib import Path

from marbles_envs import InputError
from marbles_envs.position.words import counted
from marbles_envs.record import read_record
from marbles_envs.util.progress import say
from marbles_training.strategy import review
from marbles_training.strategy.gathering import record_files
from marbles_training.strategy.reviewing import BUDGET, MAX_BUDGET

from ..table.saves import Saves, read_sitting
from .answering import add_answer_flags, give


def add_arguments(parser: argparse.ArgumentParser) -> None:
    records = "a saved game (.json), a match's games (.jsonl), or a folder of them; default: the table's saved games"
    parser.add_argument("records", metavar="RECORDS", nargs="*", help=records)
    parser.add_argument("--player", metavar="NAME", help="whose turns; default: the only person, or the only agent")
    budget = f"the search's rollouts for each position, up to {MAX_BUDGET:,}; default: {BUDGET}"
    parser.add_argument("--budget", metavar="N", default=BUDGET, help=budget)
    add_answer_flags(parser)


def _files(given: list[str]) -> list[Path]:
    if given:
        return [file for path in given for file in record_files(_record_of(Path(path)))]
    saves = Saves()
    names = []
    for name, summary in sorted(saves.summaries().items()):
        if isinstance(summary, InputError):  # nobody named this game, so it must not stand in the way of the rest
            say(f"Left out: {summary}")
        else:
            names.append(name)
    if not names:
        raise InputError(f"there is no saved game in {saves.folder}. Play one with marbles play, or name some records")
    return [saves.path(name) for name in names]


def _record_of(path: Path) -> Path:
    return path.with_suffix(".json") if path.suffix == ".table" else path


def _finished(files: list[Path]) -> tuple[list[Path], set[str]]:
    """Less the table's games that are still being played, whose hands must stay hidden. And the people of the rest."""
    kept, people = [], set()
    for file in dict.fromkeys(files):
        if file.is_file() and file.with_suffix(".table").is_file():
            record = read_record(file)
            if not record.over:
                continue
            people |= {
                seat.name for seat in read_sitting(file.with_suffix(".table"), record.rules).seats if seat.is_person
            }
        kept.append(file)
    if not kept:
        raise InputError("a review shows what players held, so it must wait until a game is over")
    if unfinished := len(set(files)) - len(kept):
        say(f"Left out: {counted(unfinished, 'game')} that the table has not finished.")
    return kept, people


def run(arguments: argparse.Namespace) -> None:
    files, people = _finished(_files(arguments.records))
    player = people.pop() if arguments.player is None and len(people) == 1 else arguments.player
    result = review(files, player, arguments.seed, budget=arguments.budget, threads=arguments.threads, progress=True)
    give(result, [result.as_json()], arguments)
