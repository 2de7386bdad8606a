"""`marbles match`."""

import argparse

from marbles_envs import InputError, Rules
from marbles_envs.util import typed
from marbles_envs.util.progress import say
from marbles_training.arena import MatchResult, match
from marbles_training.arena.matches import GAMES, MAX_GAMES, SEQUENTIAL_GAMES

from ..output import emit, print_json
from .common import add_json, add_rules, add_seed

AGENT_HELP = (
    "random, greedy, expert, champion, master, level:N, habit:FILE, a run's folder, a policy file, search:AGENT, "
    "module:factory or cmd:COMMAND"
)
_OF_THE_TEST = {
    "margin": "the lead over par that the test must not miss; default: 0.02",
    "alpha": 'the most chance of a wrong "better"; default: 0.05',
    "beta": 'the most chance of a wrong "not better by the margin"; default: 0.05',
}


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", metavar="N", help="cores to use, which never changes the result; default: up to 8")


def add_limits(parser: argparse.ArgumentParser) -> None:
    add_threads(parser)
    move_seconds = "stop, and name the agent, if one takes longer over a move; default: no limit, or 60 for a cmd: bot"
    parser.add_argument("--move-seconds", metavar="S", help=move_seconds)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=f"{AGENT_HELP}; X+Y seats two as partners")
    parser.add_argument("b", metavar="B", help="the same, for every other team")
    add_rules(parser)
    games = f"up to {MAX_GAMES:,}; default: {GAMES:,}, or at most {SEQUENTIAL_GAMES:,} with --sequential"
    parser.add_argument("--games", metavar="N", help=games)
    add_seed(parser)
    luck = "also estimate the win rate with the cards' luck taken out, with this baseline; default: master"
    parser.add_argument("--luck", metavar="AGENT", nargs="?", const="master", help=luck)
    parser.add_argument("--records", metavar="FILE.jsonl", help="write every game to this file")
    add_limits(parser)
    add_json(parser)
    test = parser.add_argument_group("sequential test")
    test.add_argument("--sequential", action="store_true", help="stop once A is better, or not better by the margin")
    for name, summary in _OF_THE_TEST.items():
        test.add_argument(f"--{name}", metavar="P", help=summary)


def note_rounding(asked: object, games: int, rules: Rules) -> None:
    if asked is not None and typed.whole(asked, "games", 1, MAX_GAMES) < games:
        say(f"Rounded up to {games:,} games, as A plays equally often as each of the {rules.teams} teams.")


def run(arguments: argparse.Namespace) -> None:
    test = {name: getattr(arguments, name) for name in _OF_THE_TEST if getattr(arguments, name) is not None}
    if test and not arguments.sequential:
        raise InputError(f"--{next(iter(test))} belongs to the sequential test. Add --sequential")
    result = match(
        arguments.a,
        arguments.b,
        rules=arguments.rules,
        games=arguments.games,
        seed=arguments.seed,
        sequential=arguments.sequential,
        luck=arguments.luck,
        records=arguments.records,
        threads=arguments.threads,
        progress=True,
        move_seconds=arguments.move_seconds,
        **test,
    )
    note_rounding(arguments.games, result.games, result.rules)
    if arguments.json:
        print_json(result.as_json())
    else:
        _describe(result)


def _describe(result: MatchResult) -> None:
    emit(f"{result.a} against {result.b} in {result.rules}, {result.games:,} games, seed {result.seed}")
    emit(f"Win rate: {result.win_rate:.1%} (95% interval {result.low:.1%} to {result.high:.1%}; par {result.par:.1%})")
    share = f" (each counts as 1/{result.rules.teams} of a win)" if result.cut_off else ""
    emit(f"Won {result.wins:,}, lost {result.losses:,}, cut off {result.cut_off:,}{share}")
    if result.own_deals:
        emit("The two sides play alike, so each game had a deal of its own.")
    if result.baseline:
        within = f"95% interval {result.adjusted_low:.1%} to {result.adjusted_high:.1%}"
        emit(f"With luck taken out: {result.adjusted_win_rate:.1%} ({within}; baseline {result.baseline})")
    if result.verdict:
        settings = f"margin {result.margin:g}, alpha {result.alpha:g}, beta {result.beta:g}"
        more = ". Allow more --games" if result.verdict == "undecided" else ""
        emit(f"Sequential test ({settings}): {result.verdict}{more}")
