"""Is a stated chance of winning true? The agent plays in every seat, and at each move two seats are asked.

The answers are sorted into ten bins of equal size, and each bin's mean is compared with how often its teams won.
"""

import argparse

import numpy as np

from marbles_agents import Agent, load
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games, game_seeds
from marbles_envs.rules import GAMES

BINS = 10
ASKED = 0.1  # of the positions
STREAM = 31  # keeps these games apart from those of training and of matches


def answers(agent: Agent, count: int, seed: int) -> dict[str, tuple[Array, Array]]:
    """For the mover and for another seat: the stated chances of their teams, and whether those won."""
    rules, random = agent.rules, np.random.default_rng(seed)
    games = Games.new(rules, game_seeds(seed, count, STREAM))
    asked: dict[str, list[Array]] = {"the mover": [], "another seat": []}
    while len(rows := np.flatnonzero(~games.over)):
        some = rows[random.random(len(rows)) < ASKED]
        for who, places in zip(asked, (0, random.integers(1, rules.players, len(some))), strict=True):
            seats = (games.to_move[some] + places) % rules.players
            asked[who].append(np.array([some, seats, agent.win_chances(games.observe(some, seats)[0])[:, 0]]))
        games.step(agent.act_batch(*games.observe(rows)), rows)
    tables = {who: np.hstack(parts) for who, parts in asked.items()}
    return {who: (p, games.winner[row.astype(int)] == seat % rules.teams) for who, (row, seat, p) in tables.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", default=list(GAMES))
    parser.add_argument("--agent", default="master")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2026)
    arguments = parser.parse_args()
    print("| Rules | Asked | Mean error, points | In the worst bin |\n|---|---|---|---|")
    for rules in arguments.rules:
        for who, (stated, won) in answers(load(arguments.agent, rules), arguments.games, arguments.seed).items():
            errors = [100 * abs((stated - won)[rows].mean()) for rows in np.array_split(np.argsort(stated), BINS)]
            print(f"| `{rules}` | {who} | {np.mean(errors):.1f} | {max(errors):.1f} |", flush=True)


if __name__ == "__main__":
    main()
