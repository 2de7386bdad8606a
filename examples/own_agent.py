"""An agent of your own, in a plain PettingZoo loop against `random`.

python examples/own_agent.py
"""

import argparse
from collections.abc import Mapping
from typing import Any

import marbles_agents
import marbles_envs
from marbles_agents.view import Move, View


class Racer:
    """Picks the move that leaves its team the fewest turns to go, compared with the others."""

    def __init__(self, rules: marbles_envs.Rules) -> None:
        self.rules = rules

    def act(self, observation: Mapping[str, Any]) -> int:
        view = View(self.rules, observation)  # its moves are those that the mask allows

        def lead(move: Move) -> float:
            return sum(turns * (-1 if seat in view.team else 1) for seat, turns in enumerate(move.turns_to_go))

        return max(view.moves, key=lead).action


def count_wins(rules: str, games: int, seed: int) -> int:
    env = marbles_envs.env(rules)
    ours = Racer(env.rules)
    theirs = marbles_agents.load("random", rules, seed)
    players = {name: theirs if seat % env.rules.teams else ours for seat, name in enumerate(env.possible_agents)}
    wins = 0
    for game in range(games):
        env.reset(seed=seed + game)
        for name in env.agent_iter():
            observation, reward, terminated, truncated, _ = env.last()
            wins += name == "player_0" and reward > 0
            env.step(None if terminated or truncated else players[name].act(observation))
    return wins


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--games", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(f"Won {count_wins(**vars(arguments))} of {arguments.games} games against random.")
