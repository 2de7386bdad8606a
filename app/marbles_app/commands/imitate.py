"""`marbles imitate`."""

import argparse

from marbles_agents.spec import spell_path
from marbles_training.imitation import imitate
from marbles_training.imitation.config import ImitationConfig

from ..output import emit, print_json
from .common import add_json
from .train import add_settings, settings_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    records = "game records, or a folder of them such as the table's saved games"
    parser.add_argument("records", metavar="FILE", nargs="+", help=records)
    parser.add_argument("--out", metavar="DIR", required=True, help="a new folder, which is then an agent")
    add_settings(parser, ImitationConfig.settings(), ImitationConfig.settings())
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    result = imitate(arguments.records, arguments.out, progress=True, **settings_in(arguments))
    if arguments.json:
        print_json(result.as_json())
        return
    whose = "" if result.player is None else f" by {result.player}"
    emit(f"Read {result.decisions:,} choices{whose} in {result.games:,} different games of {result.rules}.")
    held = f"{result.held_out_games:,} of the games" if result.held_out_games else "the end of the game"
    emit(f"Held out {held}, with {result.held_out_decisions:,} choices.")
    emit(f"The policy agrees with {result.agreement:.1%} of those, and chance would with {result.chance:.1%}.")
    emit(f"{spell_path(result.folder)} is now an agent, and marbles train can take it as --start-from.")
