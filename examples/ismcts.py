"""OpenSpiel's information set Monte Carlo tree search as an agent of ours, in a match.

pip install open-spiel
python examples/ismcts.py --against expert
"""

import argparse
from typing import Any

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts

from marbles_agents.view import View
from marbles_envs.openspiel import MarblesGame
from marbles_training import match


class Race(mcts.RandomRolloutEvaluator):
    """Judges a new node by the race home. A random rollout takes a hundred times as long, and tells less."""

    def evaluate(self, state: Any) -> np.ndarray:
        rules = state.get_game().rules
        turns = View(rules, {"observation": np.float32(state.observation_tensor(0))}).turns_to_go
        teams = np.reshape(turns, (-1, rules.teams)).sum(axis=0)
        return np.tile(np.tanh((teams.mean() - teams) / 10), rules.team_size)


class Ismcts:
    """In this folder, `ismcts:Ismcts` names it wherever an agent is asked for."""

    def __init__(self, rules: Any, simulations: int = 50, seed: int = 0) -> None:
        self.game = MarblesGame({"rules": rules})
        random = np.random.RandomState(seed)
        by_value = ismcts.ISMCTSFinalPolicyType.MAX_VALUE  # so few simulations visit all moves about equally
        self.bot = ismcts.ISMCTSBot(
            self.game, Race(), 0.2, simulations, random_state=random, final_policy_type=by_value
        )
        # Left alone, it would draw the hidden cards from a generator that has no seed.
        self.bot.set_resampler(lambda state, player: state.resample_from_infostate(player, random.random))

    def act(self, observation: Any) -> int:
        return int(self.bot.step(self.game.state_from(observation)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="greedy")
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--simulations", type=int, default=50, help="for each decision")
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    agent = Ismcts(arguments.rules, arguments.simulations, arguments.seed)
    result = match(agent, arguments.against, arguments.rules, arguments.games, arguments.seed)
    print(f"Won {result.wins} of {result.games} games against {arguments.against}: {result.rate_words()}.")
