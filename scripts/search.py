"""What search is worth, and what it costs.

python scripts/search.py                                    # the gain of each budget, from positions: two minutes
python scripts/search.py --match level:8 --against master-1 # games, with the time for a choice and the peak memory

With an older checkout's packages first on PYTHONPATH, --match measures that one. A run that has to compile has a
far higher peak, so take the memory from a second.
"""

import argparse
import resource
import sys
import time
from typing import Any

import numpy as np
from scipy import stats

import marbles_agents
from marbles_envs import Rules, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games, game_seeds
from marbles_envs.position.turns import whole_turns
from marbles_training.arena import match

JUDGING_BUDGET = 256
KEPT_SHARE = 0.06  # of a game's choices, so that few positions are alike


def measure_match(spelling: str, against: str, rules: Rules, games: int, seed: int) -> None:
    """The time is all that the agent takes over its moves, the hand reader's too, for each that it has a choice in."""
    agent: Any = marbles_agents.load(spelling, rules, seed)
    act_for, spent = agent.act_for, np.zeros(2)

    def timed(players: Any, observations: Array, masks: Array) -> Array:
        began = time.process_time()
        actions = act_for(players, observations, masks)
        spent[:] += time.process_time() - began, (masks.sum(axis=1) > 1).sum()
        return actions

    match(agent, against, rules, 2, seed + 1, luck="master")  # compiles
    agent.act_for = timed
    result = match(agent, against, rules, games, seed, luck="master")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    adjusted = f"{result.adjusted_win_rate:.1%} ({result.adjusted_low:.1%} to {result.adjusted_high:.1%})"
    costs = (
        f"{1000 * spent[0] / spent[1]:.2f} ms a choice, {spent[0] / result.games:.3f} s a game, peak {megabytes:.0f} MB"
    )
    print(f"{result}; with luck taken out {adjusted}; {costs}", flush=True)


def positions(master: marbles_agents.Agent, count: int, seed: int) -> list[Games]:
    """Turns with a choice, from the master's own games."""
    games, random = Games.new(master.rules, game_seeds(seed, count // 4 + 1)), np.random.default_rng(seed)
    kept = []
    while len(rows := np.flatnonzero(~games.over)):
        choosing = (games.legal["count"][rows] > 1) & (games.state["board"]["steps_left"][rows] == 0)
        kept += [games.take(row) for row in rows[choosing & (random.random(len(rows)) < KEPT_SHARE)]]
        games.step(master.act_batch(*games.observe(rows)), rows)
    return [kept[index] for index in random.permutation(len(kept))[:count]]


def measure_gains(rules: Rules, budgets: list[int], count: int, seed: int) -> None:
    """What each budget's turn adds to the master's, by rollouts of another seed. A match needs far longer to tell."""
    from marbles_agents.search.core import Config, search
    from marbles_agents.search.root import Root

    master = marbles_agents.load("master", rules)
    marbles_agents.load("search:master", rules).warm_up()
    values, seconds = [], np.zeros(len(budgets))
    for games in positions(master, count, seed):
        (observations, masks), whole, own, actions = games.observe(), whole_turns(games), games.take(0), []
        while own.state["turn"][0] == games.state["turn"][0]:
            actions += master.act_batch(*own.observe()).tolist()
            own.step(actions[-1:])
        rows = [whole.row_of(actions)]
        for place, budget in enumerate(budgets):
            began = time.process_time()
            turns, best = search(Root(observations, masks[0]), master, None, Config(budget, seed=seed))
            seconds[place] += time.process_time() - began
            rows.append(whole.row_of(turns["actions"][best, : turns["parts"][best]].tolist()))
        distinct, places = np.unique(rows, return_inverse=True)
        config = Config(JUDGING_BUDGET * (len(distinct) > 1), thorough=True, seed=seed + 1)
        values.append(100 * search(Root.of(games, whole, distinct), master, None, config).turns["value"][places])
    print(
        "| Budget | ms a choice | Points gained a choice (95% interval) | Over the budget before |\n" + "|---" * 4 + "|"
    )
    table = np.array(values).T
    for place, budget in enumerate(budgets):
        cells = [interval(table[place + 1] - other) for other in (table[0], table[place])]
        print(f"| {budget} | {1000 * seconds[place] / len(values):.2f} | {' | '.join(cells)} |")


def interval(gains: Array) -> str:
    low, high = stats.t.interval(0.95, len(gains) - 1, gains.mean(), stats.sem(gains))
    return f"{gains.mean():.3f} ({low:.3f} to {high:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--match", nargs="+", metavar="AGENT", default=[])
    parser.add_argument("--against", default="master")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--budgets", nargs="+", type=int, default=[4, 16, 64, 256])
    parser.add_argument("--positions", type=int, default=1500)
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--seed", type=int, default=2026)
    given = parser.parse_args()
    for spelling in given.match:
        measure_match(spelling, given.against, load_rules(given.rules), given.games, given.seed)
    if not given.match:
        measure_gains(load_rules(given.rules), given.budgets, given.positions, given.seed)


if __name__ == "__main__":
    main()
