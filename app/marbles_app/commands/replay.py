"""`marbles replay`."""

import argparse
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from marbles_agents import Agent
from marbles_envs import InputError
from marbles_envs.record import read_record
from marbles_envs.util import typed
from marbles_envs.util.progress import say

from ..output import print_json
from ..table.coach import Coach, Review
from ..table.playback import Playback
from ..table.progress import next_level
from ..table.roster import AgentRoster
from ..table.saves import Saves, read_sitting
from ..terminal.replay import print_rest, print_review, step_through
from .common import add_json
from .play import add_table_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a saved game (.json), or a match's games (.jsonl)")
    parser.add_argument("--game", metavar="N", default=1, help="which game of a .jsonl file; default: 1")
    parser.add_argument("--turn", metavar="N", default=0, help="begin after this many turns; default: 0")
    parser.add_argument("--seat", metavar="N", help="whose turns to review; default: each person's, or else seat 0's")
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--all", action="store_true", help="print every turn, and wait for no key")
    way.add_argument("--review", action="store_true", help="print the chance of winning and the costliest moves")
    way.add_argument("--browser", action="store_true", help="step through and review the game on the table's page")
    add_table_flags(parser)
    add_json(parser)


def _playback(file: str, game: int) -> Playback:
    """The record, with its names and its people if it was played at the table."""
    record = read_record(file, game)
    try:
        sitting = read_sitting(Path(file).with_suffix(".table"), record.rules)
    except InputError:  # only the names are lost
        return Playback(record)
    return Playback(record, sitting)


def _again(file: Path) -> str:
    elsewhere = file.parent.resolve() != Saves().folder.resolve()
    return f"--again {file.stem}" + f' --saves "{file.parent}"' * elsewhere


def _review(playback: Playback, coach: Coach, seats: list[int], as_json: bool, file: str) -> None:
    reviews = []
    for seat in seats:
        review = Review(playback, coach, seat)
        say(f"Judging {len(review.turns)} turns of {playback.names[seat]}.")
        while not review.done:
            review.judge_next()
        suggestion = next_level(review)
        turns = [asdict(verdict) for verdict in review.verdicts]
        reviews.append({"seat": seat, "turns": turns, "next_level": suggestion and suggestion.agent})
        if not as_json:
            print_review(review, _again(Path(file)))
    if as_json:
        print_json({"adviser": coach.adviser.name, "reviews": reviews})


def _print_turns(playback: Playback, turn: int, all_at_once: bool) -> None:
    seated = zip(playback.names, playback.players, strict=True)
    print(f"{playback.rules}: {', '.join(name if name == who else f'{name} ({who})' for name, who in seated)}")
    unseen_prompts = sys.stdin and not sys.stdin.closed and sys.stdin.isatty() and not sys.stdout.isatty()
    if all_at_once or unseen_prompts:
        print_rest(playback, turn)
    else:
        step_through(playback, turn)


def run(arguments: argparse.Namespace) -> None:
    playback = _playback(arguments.record, arguments.game)
    record = playback.record
    turn = typed.whole(arguments.turn, "--turn", 0, playback.turns)
    seats = playback.people or [0]
    if arguments.seat is not None:
        seats = [typed.whole(arguments.seat, "--seat", 0, record.rules.players - 1)]
        playback.viewer = seats[0]

    def load_adviser() -> Agent:
        agent, notices = AgentRoster(adviser=arguments.adviser).load_adviser(record.rules)
        for notice in notices:
            say(notice)
        return agent

    with closing(Coach(load_adviser)) as coach:
        if arguments.review:
            _review(playback, coach, seats, arguments.json, arguments.record)
        elif arguments.json:
            log = [asdict(entry) for entry in playback.log[turn:]]
            print_json({"rules": record.rules.spelling(), "agents": record.agents, **record.result(), "log": log})
        elif arguments.browser or arguments.no_browser:
            from ..web.replay_api import ReplayApi
            from ..web.server import listen
            from ..web.site import serve_table

            with listen(arguments.port) as listener:
                serve_table(ReplayApi(playback, coach, turn, seats[0]), [listener], not arguments.no_browser)
        else:
            _print_turns(playback, turn, arguments.all)
