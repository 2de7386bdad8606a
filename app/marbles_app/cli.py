"""The `marbles` command. A command is a module in `commands` with `add_arguments` and `run`, and a line below."""

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from typing import Any, NoReturn

from .output import emit, results_only

# Only the chosen command's module is imported, so that `marbles --help` starts at once.
COMMANDS = {
    "train": "train a policy by self-play PPO, or a master",
    "imitate": "learn a policy from game records",
    "compare": "show runs and studies side by side",
    "match": "play one team against another",
    "tournament": "play all pairs of agents, and rate them",
    "teamwork": "measure how well an agent plays beside partners that it has never met",
    "exploit": "look for a best response to a frozen agent, by training and by search",
    "habit": "find out what a rule of thumb costs, and when it is right",
    "balance": "show how a household's rules play, beside their preset",
    "review": "add up one player's games, and show where they are lost",
    "moves": "list the legal whole turns in a position",
    "advise": "rank the turns in a position, best first",
    "play": "sit down at a table with people and agents",
    "replay": "step through a saved game",
    "serve": "lend an agent to other programs, by JSON lines or HTTP",
    "export": "write a network as ONNX, or an opponent for the web",
    "rules": "show the rules in force",
}
_INSTALLED_LATER = ("torch", "matplotlib", "scipy", "tensorboard")  # scripts/run.py leaves these out for a player


class _Version(argparse.Action):
    """argparse's own would have the version looked up for every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        emit(f"marbles {version('marbles-rl')}")
        parser.exit()


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: Any = None) -> None:
        with suppress(BrokenPipeError):
            emit(self.format_help().rstrip())

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        arguments, strange = super().parse_known_args(args, namespace)
        for word in strange:
            if word.startswith("--"):
                flags = [flag for flag in self._option_string_actions if flag.startswith("--")]
                self.refuse("flag", word.partition("=")[0], flags)
        return arguments, strange

    def refuse(self, what: str, word: str, choices: Iterable[str]) -> NoReturn:
        """Name the nearest choice, where argparse would print a screen of usage."""
        from marbles_envs.util.errors import unknown

        self.exit(2, f"{self.prog}: {unknown(what, word, choices)}\n")


def _parser(words: list[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="marbles", description="Train, judge and play tock, jokers and their family.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    if words and not words[0].startswith("-") and words[0] not in COMMANDS:
        parser.refuse("command", words[0], COMMANDS)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if [name] == words[:1]:
            module = importlib.import_module(f"marbles_app.commands.{name}")
            # Those of train are the settings of the algorithm that its words name.
            module.add_arguments(command, words[1:]) if name == "train" else module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console's code page may lack a letter of a user's path
    if argv is None:  # a notice is for the user, who has no use for our line of source
        warnings.formatwarning = lambda message, *_, **__: f"marbles: {message}\n"
    converses = words[:1] in (["play"], ["replay"]) and "--json" not in words
    try:
        with nullcontext() if converses else results_only(until_exit=argv is None):
            return _run(_parser(words).parse_args(words))
    except KeyboardInterrupt as interrupt:
        _complain("\n".join([*getattr(interrupt, "__notes__", ()), "Stopped."]))
        return 130
    finally:
        _drop_what_nobody_reads()


def _run(arguments: argparse.Namespace) -> int:
    from marbles_envs.util.errors import InputError

    try:
        status: int | None = arguments.run(arguments)
        if not status:
            print(end="", flush=True)  # a result that cannot be written is a failure
    except BrokenPipeError:  # the reader left, as `head` does
        return 0
    except (InputError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        _complain(f"marbles {arguments.command}: {cause}")
        return 2
    except ModuleNotFoundError as error:
        if error.name not in _INSTALLED_LATER:
            raise
        way_out = f"{os.environ.get('MARBLES_INSTALL', 'pip install')} {error.name}"
        _complain(f"marbles {arguments.command}: {error.name} is needed, and not installed. Install it with: {way_out}")
        return 2
    return status or 0


def _complain(words: str) -> None:
    with suppress(OSError):  # the exit status still tells
        print(words, file=sys.stderr)


def _drop_what_nobody_reads() -> None:
    """Python would try once more to write it as it exits, and put a status of its own in the place of ours."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
