"""`marbles play`."""

import argparse
import os
import sys
import time
from contextlib import ExitStack, closing

from marbles_agents.levels import LEVELS
from marbles_agents.spec import BUILT_IN, File, parse_agent
from marbles_envs import InputError, Rules, load_rules
from marbles_envs.position import read_position
from marbles_envs.position.words import counted
from marbles_envs.rules import PRESETS
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, unknown
from marbles_envs.util.progress import say

from ..table.options import PlayOptions
from ..table.progress import people_won, tallies
from ..table.roster import MASTER, AgentRoster, label
from ..table.saves import Saves, Summary
from ..table.seating import PERSON, read_seats
from ..table.table import Table
from ..terminal.dialogue import Terminal
from ..web.form import game_label, house_rules
from .common import RULES_HELP, typed_positions_in

PORT = 8765


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    """The flags that `replay` shares."""
    parser.add_argument("--port", metavar="P", default=PORT, help=f"on 127.0.0.1; 0 for any free one; default: {PORT}")
    parser.add_argument("--no-browser", action="store_true", help="print the address, and open no browser")
    parser.add_argument("--adviser", metavar="AGENT", default=MASTER, help="for hints and reviews; default: master")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rules", metavar="R", help=f"{RULES_HELP}; default: the last game's, and at first tock")
    add_table_flags(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--terminal", action="store_true", help="play here, without a browser")
    share = "let the phones on your home network join, by plain HTTP; default address: this machine's there"
    where.add_argument("--share", metavar="ADDRESS", nargs="?", const="", help=share)
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--seats", metavar="WHO", nargs="+", help="for each seat person, person:NAME or an agent")
    who.add_argument("--level", metavar="N", help=f"the level of every agent, 1 to {len(LEVELS)}; at first 2")
    parser.add_argument(
        "--agent", metavar="AGENT", action="append", default=[], help="offer this agent too; may be repeated"
    )
    parser.add_argument(
        "--strict", action="store_true", help="a laid card must be played, and any card is drawn by hand"
    )
    parser.add_argument("--move-seconds", metavar="S", help="how long a cmd: bot may take over a move; default: 60")
    parser.add_argument("--position", metavar="FILE", help="begin from this position")
    parser.add_argument("--seed", metavar="S", help="the same seed gives the same deal; default: a fresh one")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--new", action="store_true", help="do not go on with the last game")
    which.add_argument("--game", metavar="NAME", help="go on with this saved game")
    which.add_argument("--again", metavar="NAME", help="a new game with the rules and players of this saved one")
    which.add_argument("--list", action="store_true", help="print the saved games and your results, and stop")
    parser.add_argument("--saves", metavar="FOLDER", help="where games are saved; default: your data folder")


def _seat(word: str) -> dict[str, str]:
    kind, _, name = word.partition(":")
    if typed.plain(kind) == PERSON:
        return {"player": PERSON, "name": name}
    spec = parse_agent(word)
    if isinstance(spec, File) and word.isalpha() and not os.path.exists(word):
        raise InputError(f"{unknown('player', word, (PERSON, *BUILT_IN))} Somebody of that name is person:{word}")
    return {"player": str(spec)}


def _options(arguments: argparse.Namespace, saves: Saves) -> PlayOptions:
    rules = None if arguments.rules is None else load_rules(arguments.rules)
    seed = None if arguments.seed is None else typed.seed(arguments.seed)
    position = None
    if arguments.position:
        where, position = next(typed_positions_in(arguments.position))
        with blame(where):
            own = read_position(position).rules
            if rules not in (None, own):
                raise InputError(f"the position is for {own}, and --rules is {rules}")
        rules = own
    kept = saves.summary(arguments.again) if arguments.again else saves.last()
    seats = None
    if words := arguments.seats:
        usual = kept.rules if kept and kept.rules.players == len(words) else load_rules()
        with blame("--seats"):
            seats = read_seats(rules or usual, [_seat(word) for word in words])
    level = None if arguments.level is None else LEVELS[typed.whole(arguments.level, "--level", 1, len(LEVELS)) - 1]
    which = {"new": arguments.new, "game": arguments.game, "again": arguments.again}
    return PlayOptions(
        rules, seats, level, arguments.strict, seed, position, **which, share=arguments.share is not None
    )


def _try_out(spelling: str, candidates: list[Rules]) -> None:
    """A policy for another game is no mistake where the page can still choose that game."""
    errors = []
    for rules in candidates:
        try:
            agent, _ = AgentRoster([spelling]).load([spelling], rules, 0)
            return agent.close()
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _roster(arguments: argparse.Namespace, options: PlayOptions) -> AgentRoster:
    seated = [seat.player for seat in options.seats or () if not seat.is_person]
    seconds = arguments.move_seconds and typed.number(arguments.move_seconds, "--move-seconds", 0.001, 86_400)
    roster = AgentRoster([*seated, *arguments.agent], arguments.adviser, seconds or None)
    # A misspelling is better met now than in mid-game, and so is the wait for an adviser's imports.
    for spelling in dict.fromkeys([*seated, *arguments.agent, roster.adviser]):
        _try_out(spelling, [options.rules or load_rules(), *map(load_rules, PRESETS)])
    return roster


def _list(saves: Saves) -> None:
    games = saves.summaries()
    if not games:
        print(f"There are no saved games in {saves.folder}")
    for name, game in games.items():
        if isinstance(game, InputError):
            print(f"{name}  {game}")
            continue
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(game.time))
        outcome = {True: "won", False: "lost", None: "finished" if game.over else "unfinished"}[people_won(game)]
        names = ", ".join(seat.name for seat in game.sitting.seats)
        print(f"{name}  {when}  {counted(game.turns, 'turn')}, {outcome}  {names}")
    for tally in tallies(game for game in games.values() if isinstance(game, Summary)):
        print(f"Against {label(tally.agent)}: {tally.words}")


def _play_here(saves: Saves, roster: AgentRoster, options: PlayOptions) -> None:
    if name := options.game_to_resume(saves):
        table = Table.resume(saves, roster, name, options.digest)
        saves.make_last(name)
        print(f"Going on with {name if options.game else 'the last game'}. To begin another, give --new.")
    else:
        set_up = options.set_up(saves, roster)
        how = set_up.strict, options.seed, options.position, options.digest
        table = Table.begin(saves, roster, set_up.rules, set_up.seats, *how)
        seated = zip(table.moment.names, table.players, strict=True)
        players = ", ".join(f"{name} ({who})" if who else name for name, who in seated)
        print(f"A new game of {game_label(set_up.rules)}, with {players}.", *house_rules(set_up.rules), sep="\n  ")
    with closing(table):
        Terminal(table).run()
    path = saves.path(table.name)
    if table.moment.record.over:
        print(f'To review the game: marbles replay "{path}" --review', file=sys.stderr)
    else:
        print(f"The game is saved in {path}. To go on, run the same command without --new.", file=sys.stderr)


def _serve(arguments: argparse.Namespace, saves: Saves, roster: AgentRoster, options: PlayOptions) -> None:
    from ..web.api import TableApi
    from ..web.server import HOST, listen
    from ..web.sharing import address_to_share, invitation
    from ..web.site import serve_table

    address = address_to_share(arguments.share) if options.share else None
    with ExitStack() as held:
        listeners = [held.enter_context(listen(arguments.port))]
        port = listeners[0].getsockname()[1]
        if address not in (None, HOST):
            listeners.append(held.enter_context(listen(port, address)))
        held.enter_context(saves.held())
        api = held.enter_context(closing(TableApi(saves, roster, options, address and f"http://{address}:{port}")))
        say(f"Every turn is saved in {saves.folder}")
        serve_table(api, listeners, not arguments.no_browser, address and invitation(api.room.link, address))


def run(arguments: argparse.Namespace) -> None:
    saves = Saves(arguments.saves)
    if arguments.list:
        return _list(saves)
    options = _options(arguments, saves)
    roster = _roster(arguments, options)
    if not arguments.terminal:
        return _serve(arguments, saves, roster, options)
    with saves.held():
        _play_here(saves, roster, options)
