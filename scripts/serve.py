"""The master's decisions a CPU-second through `marbles serve`, against another checkout's, taking turns."""

import argparse
import json
import statistics
import subprocess
import sys
from contextlib import ExitStack

import psutil
from benchmarks.checkouts import HERE, environment_of

from marbles_agents import load
from marbles_envs.position import write_position
from marbles_envs.position.turns import whole_turns
from marbles_envs.record import Record

FORMS = {
    "a position": ["position"],
    "a short position": ["short"],
    "with moves": ["position", "moves"],
    "with moves and history": ["position", "moves", "history"],
}


def requests_of(rules: str, count: int) -> list[dict]:
    """From the master's own games."""
    master, requests, record = load("master", rules), [], None
    while len(requests) < count:
        if record is None or record.over:
            record = Record(rules, len(requests), ["master"] * master.rules.players)
        if not record.parts:
            seat = int(record.games.to_move[0])
            position = write_position(record.games, seat=seat)
            short = {key: value for key, value in position.items() if key not in ("played", "dealer", "passed")}
            moves = whole_turns(record.games).as_json()
            requests.append({"position": position, "short": short, "moves": moves, "history": record.events(seat)})
        record.step(master.act_batch(*record.games.observe())[0])
    return requests


def rate(server: subprocess.Popen[str], lines: list[str]) -> float:
    process = psutil.Process(server.pid)
    began = sum(process.cpu_times()[:2])
    for line in lines:
        print(line, file=server.stdin, flush=True)
        if "move" not in (answer := json.loads(server.stdout.readline())):
            raise SystemExit(answer["error"])
    return len(lines) / max(sum(process.cpu_times()[:2]) - began, 1e-9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", required=True, help="another checkout")
    parser.add_argument("--rules", nargs="+", default=["tock", "jokers", "dog"])
    parser.add_argument("--requests", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    command = [sys.executable, "-P", "-m", "marbles_app", "serve"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        checkouts = map(environment_of, (HERE, arguments.against))
        servers = [stack.enter_context(subprocess.Popen(command, env=one, **pipes)) for one in checkouts]
        for rules in arguments.rules:
            requests = requests_of(rules, arguments.requests)
            for form, keys in FORMS.items():
                lines = [json.dumps({key.replace("short", "position"): one[key] for key in keys}) for one in requests]
                for server in servers:
                    rate(server, lines[:20])
                rates = [[rate(server, lines) for server in servers] for _ in range(arguments.repeats)]
                ours, theirs = map(statistics.median, zip(*rates, strict=True))
                print(f"{rules}, {form}: {ours:,.0f} against {theirs:,.0f}, {ours / theirs:.1f} times", flush=True)


if __name__ == "__main__":
    main()
