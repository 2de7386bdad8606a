"""`marbles replay`."""

import argparse
import sys
from pathlib import Path

from marbles_agents import Agent
from marbles_envs import InputError
from marbles_envs.record import read_record
from marbles_envs.util import typed

from ..table.coach import Review
from ..table.playback import Playback
from ..table.saves import read_sitting
from ..table.seating import Bench
from ..table.terminal.dialogue import print_rest, print_review, step_through
from .common import add_json, print_json
from .play import add_table_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a saved game (.json), or a match's games (.jsonl)")
    parser.add_argument("--game", metavar="N", default=1, help="which game of a .jsonl file; default: 1")
    parser.add_argument("--turn", metavar="N", default=0, help="begin after this many turns")
    parser.add_argument("--seat", metavar="N", help="whose turns to review; default: each person's, or else seat 0's")
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--all", action="store_true", help="print every turn, and wait for no key")
    way.add_argument("--review", action="store_true", help="print the chance of winning and the costliest moves")
    way.add_argument("--browser", action="store_true", help="step through and review the game on the table's page")
    add_table_flags(parser)
    add_json(parser)


def _playback(file: str, game: int) -> tuple[Playback, list[int]]:
    """The record, and its people if it was played at the table."""
    record = read_record(file, game)
    try:
        seats = read_sitting(Path(file).with_suffix(".table"), record.rules).seats
    except InputError:  # only the names are lost
        seats = []
    people = [number for number, seat in enumerate(seats) if seat.is_person]
    return Playback(record, [seat.name for seat in seats]), people


def _review(playback: Playback, adviser: Agent, seats: list[int], as_json: bool) -> None:
    reviews = []
    for seat in seats:
        review = Review(playback, adviser, seat)
        print(f"Judging {len(review.turns)} turns of {playback.names[seat]}.", file=sys.stderr)
        while not review.done:
            review.judge_next()
        reviews.append({"seat": seat, "turns": [vars(verdict) for verdict in review.verdicts]})
        if not as_json:
            print_review(review, playback.names[seat])
    if as_json:
        print_json({"adviser": adviser.name, "reviews": reviews})


def run(arguments: argparse.Namespace) -> None:
    playback, people = _playback(arguments.record, arguments.game)
    rules = playback.rules
    turn = typed.whole(arguments.turn, "--turn", 0, playback.turns)
    seats = people or [0]
    if arguments.seat is not None:
        seats = [typed.whole(arguments.seat, "--seat", 0, rules.players - 1)]

    def adviser() -> Agent:
        agent, notices = Bench(adviser=arguments.adviser).load(arguments.adviser, rules, 0)
        for notice in notices:
            print(notice, file=sys.stderr)
        return agent

    if arguments.review:
        _review(playback, adviser(), seats, arguments.json)
    elif arguments.json:
        log = [vars(entry) for entry in playback.log[turn:]]
        print_json(
            {"rules": rules.spelling(), "agents": playback.record.agents, **playback.record.result(), "log": log}
        )
    elif arguments.browser or arguments.no_browser:
        from ..table.web.api import ReplayApi
        from ..table.web.server import listen, serve

        with listen(arguments.port) as listener:
            serve(ReplayApi(playback, adviser, turn, seats[0]).endpoints(), listener, not arguments.no_browser)
    else:
        seated = zip(playback.names, playback.players, strict=True)
        print(f"{rules}: {', '.join(name if name == who else f'{name} ({who})' for name, who in seated)}")
        unseen_prompts = sys.stdin and not sys.stdin.closed and sys.stdin.isatty() and not sys.stdout.isatty()
        if arguments.all or unseen_prompts:
            print_rest(playback, turn)
        else:
            step_through(playback, turn)
