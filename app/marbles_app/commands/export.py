"""`marbles export`."""

import argparse

from marbles_agents.onnx_export import export_onnx

from ..output import emit, print_json
from .common import RULES_HELP, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="master, champion, a run's folder or a policy file")
    parser.add_argument("file", metavar="FILE.onnx", help="the file to write")
    parser.add_argument(
        "--rules", metavar="R", help=f"{RULES_HELP}; default: the policy's own, or tock for a shipped one"
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    rules = export_onnx(arguments.agent, arguments.file, arguments.rules)
    if arguments.json:
        print_json({"file": arguments.file, "rules": rules.spelling()})
    else:
        emit(f"Wrote {arguments.file}, a policy for {rules}. Its path works wherever an agent is named.")
