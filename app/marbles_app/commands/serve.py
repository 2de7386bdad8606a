"""`marbles serve`."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from marbles_agents.serving import Server
from marbles_envs import InputError

from ..output import emit
from ..protocol.lines import MAX_REQUEST, reply_to
from .common import RULES_HELP, add_seed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="A", default="master", help="who plays; default: master")
    port = "serve HTTP on 127.0.0.1, where 0 takes any free port; default: JSON lines on standard input and output"
    parser.add_argument("--port", metavar="P", help=port)
    rules = f"{RULES_HELP}, for positions that name none. Other rules are served too"
    parser.add_argument("--rules", metavar="R", help=rules)
    origin = "with --port, let the pages of one site ask, as in http://localhost:5173; default: no page can"
    parser.add_argument("--allow-origin", metavar="ORIGIN", action="append", default=[], help=origin)
    add_seed(parser)


def run(arguments: argparse.Namespace) -> None:
    server = Server(arguments.agent, arguments.seed, reads_files=arguments.port is None)
    if len(arguments.allow_origin) > (arguments.port is not None):
        raise InputError("--allow-origin names one origin, and needs --port")
    if arguments.port is None:
        server.prepare(arguments.rules)
        for line in _lines(sys.stdin.buffer):
            emit(reply_to(server, line).text)
    else:
        from ..web.protocol import read_origin, serve_protocol

        origin = next(map(read_origin, arguments.allow_origin), None)
        server.prepare(arguments.rules)
        serve_protocol(partial(reply_to, server), arguments.port, MAX_REQUEST, origin)


def _lines(stream: BinaryIO) -> Iterator[bytes | None]:
    """None for a line beyond the limit."""
    while line := stream.readline(MAX_REQUEST + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(2**20)
        yield line if len(line) <= MAX_REQUEST else None
