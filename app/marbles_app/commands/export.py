"""`marbles export`."""

import argparse

from marbles_agents.onnx_export import export_onnx

from ..output import emit, print_json
from .common import RULES_HELP, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="master, champion, a run's folder or a policy file")
    parser.add_argument("file", metavar="PATH", help="the file to write, FILE.onnx; with --web, the folder")
    parser.add_argument("--web", action="store_true", help="write a master and the rules for browsers and Node.js")
    parser.add_argument(
        "--rules", metavar="R", help=f"{RULES_HELP}; default: the policy's own, or tock for a shipped one"
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    path = arguments.file
    if arguments.web:
        from ..web.export import export_web

        rules = export_web(arguments.agent, path, arguments.rules)
        words = f"Wrote {path}, an opponent for {rules}. Import its marbles.js, or serve the folder and play."
    else:
        rules = export_onnx(arguments.agent, path, arguments.rules)
        words = f"Wrote {path}, a policy for {rules}. Its path works wherever an agent is named."
    if arguments.json:
        print_json({"folder" if arguments.web else "file": path, "rules": rules.spelling()})
    else:
        emit(words)
