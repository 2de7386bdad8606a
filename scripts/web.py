"""A web export against Python: whether its answers are the same, and how quick and how large it is.

Times are CPU times, except in Chromium, where the processor is slowed by the clock.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from marbles_agents import load
from marbles_agents.levels.deciding import DECISION, decide
from marbles_agents.scripted.distance import distances_for
from marbles_agents.search.turns import WORK
from marbles_agents.web_engine.machine import REQUESTS
from marbles_envs import Rules, load_rules
from marbles_envs.compiler import kernel
from marbles_envs.compiler.webassembly import as_helper
from marbles_envs.position.turns import WholeTurns
from marbles_envs.rules import GAMES
from marbles_envs.util.threads import scratch
from marbles_envs.view import read_view
from marbles_training.td.households import draw_households

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from pages import chromium
from web_cases import choice_cases, exported, game_case, hosted, in_node, in_python, node, real_positions, spoilt_cases

REPEATS = 5
# The module's own time is that of asking it again for the choice that it has just made.
IN_NODE = """
import { readFileSync } from "node:fs";
import { load } from "./marbles.js";
const positions = JSON.parse(readFileSync(0)), instantiate = WebAssembly.instantiate;
const now = () => { const { user, system } = process.cpuUsage(); return (user + system) / 1000; };
let call, last;
WebAssembly.instantiate = async (...given) => {
  ({ call } = (await instantiate(...given)).instance.exports);
  return { instance: { exports: { call: (...words) => (words[3] === CHOOSE && (last = words), call(...words)) } } };
};
const [began, before] = [now(), process.memoryUsage.rss()], engine = await load(), loading = now() - began;
let [whole, kernel] = [Infinity, 0];
for (let repeat = 0; repeat < REPEATS; repeat++) {
  const start = now();
  for (const position of positions) engine.choose({ position });
  whole = Math.min(whole, now() - start);
}
const memory = process.memoryUsage.rss() - before;
for (const position of positions) {
  engine.choose({ position });
  const [start, words] = [now(), last];
  for (let repeat = 0; repeat < 4 * REPEATS; repeat++) call(...words);
  kernel += (now() - start) / (4 * REPEATS);
}
console.log(JSON.stringify({ loading, memory, whole, kernel }));
""".replace("REPEATS", str(REPEATS)).replace("CHOOSE", f"{REQUESTS.index('choose')}n")
IN_CHROMIUM = """async (positions) => {
    const began = performance.now(), engine = await (await import("./marbles.js")).load(), times = [];
    const loading = performance.now() - began;
    for (const position of positions) {
        const start = performance.now();
        engine.choose({ position, level: 8 });
        times.push(performance.now() - start);
    }
    return [loading, times];
}"""


def differences(folder: Path, rules: Rules, cases: list[dict]) -> int:
    return sum(found != in_python(rules, case) for case, found in zip(cases, in_node(folder, cases), strict=True))


def sameness(arguments: argparse.Namespace, folder: Path) -> None:
    tables = [*map(load_rules, GAMES), *draw_households(arguments.mixtures, np.random.default_rng(2026))]
    each, wrong_choices, wrong_games = arguments.positions // len(tables), 0, 0
    for rules in tables:
        wrong_choices += differences(exported(folder, rules), rules, list(choice_cases(rules, each, every=1)))
        wrong_games += differences(folder, rules, [game_case(seed) for seed in range(arguments.games)])
    print(f"{wrong_choices} of {each * len(tables):,} answers differ, under {len(tables)} sets of rules.")
    print(f"{wrong_games} of {arguments.games * len(tables)} whole games differ.")


def bad_input(arguments: argparse.Namespace, folder: Path) -> None:
    for rules in map(load_rules, GAMES):
        spoilt, sound = list(spoilt_cases(rules, arguments.spoilt // len(GAMES))), list(choice_cases(rules, 16))
        found = in_node(exported(folder, rules), spoilt + sound)
        errors = sum(isinstance(one, dict) and one.get("kind") == "Error" for one in found[: len(spoilt)])
        right = found[len(spoilt) :] == [in_python(rules, case) for case in sound]
        print(f"{rules}: {errors:,} of {len(spoilt):,} spoilt positions throw an Error. Right afterwards: {right}.")


_decide = as_helper(decide)


@kernel
def repeated(times: int, arguments: tuple) -> None:
    for _ in range(times):
        _decide(*arguments)


def native_milliseconds(rules: Rules, positions: list[dict]) -> float:
    """Of the same kernel in all these positions, without what it costs Python to call it."""
    network, taken = load("master", rules).compiled, 0.0
    for position in positions:
        state = read_view(position).state
        turns = WholeTurns(rules, state[:1])
        room = np.ones(len(turns), bool), np.empty(len(turns)), scratch(WORK), scratch(DECISION)
        arguments = *network, distances_for(rules), state, *turns.tree, *room, 0.0, np.uint64(0)
        for times, sign in ((1, 0), (1, -1), (1 + 4 * REPEATS, 1)):  # the first fills the caches, as it does there
            began = time.process_time()
            repeated(times, arguments)
            taken += sign * (time.process_time() - began)
    return 1000 * taken / (4 * REPEATS)


def speed(arguments: argparse.Namespace, folder: Path) -> None:
    for rules in map(load_rules, GAMES):
        positions = list(real_positions(rules, arguments.timed))
        size = sum(path.stat().st_size for path in exported(folder, rules).rglob("*") if path.is_file())
        found = json.loads(node(folder, IN_NODE, json.dumps(positions)))
        ratio = found["kernel"] / native_milliseconds(rules, positions)
        print(
            f"{rules}: {size / 1e6:.2f} MB, {found['loading']:.0f} ms to load, {found['memory'] / 1e6:.0f} MB used;"
            f" choose takes {found['whole'] / len(positions):.3f} ms, and its kernel {ratio:.2f} times the native one."
        )


def slowed(arguments: argparse.Namespace, folder: Path) -> None:
    with hosted(folder) as address, chromium() as browser:
        for rules in map(load_rules, GAMES):
            exported(folder, rules)
            page = browser.new_page()
            page.goto(address + "LICENSE")
            page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
            loading, times = page.evaluate(IN_CHROMIUM, list(real_positions(rules, arguments.timed)))
            median, high = np.percentile(times, [50, 95])
            print(f"{rules}, slowed: {loading:.0f} ms to load; level 8 in {median:.0f} ms, and 95% in {high:.0f} ms.")
            page.close()


PARTS = {part.__name__: part for part in (sameness, bad_input, speed, slowed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    for name, usual in {"positions": 20_000, "mixtures": 20, "games": 2, "spoilt": 10_000, "timed": 300}.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    options = parser.parse_args()
    for name in [options.only] if options.only else PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](options, Path(folder))
