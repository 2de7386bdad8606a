"""What choosing a gift is worth: a master against itself with random gifts.

python scripts/exchange.py --rules dog --games 10000
"""

import argparse

import numpy as np

import marbles_agents
from marbles_envs import Layout, Rules
from marbles_envs.engine.structs import Array
from marbles_training import match


class RandomGifts(marbles_agents.Agent):
    """Gives each card of its hand with the same chance, and otherwise plays as `master`."""

    def __init__(self, rules: Rules) -> None:
        self.master = marbles_agents.load("master", rules)
        super().__init__("master with random gifts", self.master.rules)
        self.layout = Layout(rules)
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def choose(self, observations: Array, masks: Array) -> Array:
        fields = self.layout.fields(observations)
        hands = fields["hand"].cumsum(axis=1)
        cards = (hands > self.random.random((len(hands), 1)) * hands[:, -1:]).argmax(axis=1)
        gifts = self.layout.actions - hands.shape[1] + cards
        return np.where(fields["giving"][:, 0] > 0, gifts, self.master.act_batch(observations, masks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rules", default="dog")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=2026)
    arguments = parser.parse_args()
    result = match("master", RandomGifts(arguments.rules), arguments.rules, arguments.games, arguments.seed)
    print(f"Choosing its gifts, master wins {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}).")


if __name__ == "__main__":
    main()
