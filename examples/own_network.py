"""A network of your own in td: here the built-in one, written in torch. Change it, and compare the two.

python own_network.py --samples 1000000

Or from the command line, in this folder:

marbles train --algorithm td --network own_network:Twin --out runs/twin
marbles match own_network:trained expert
"""

import argparse

import torch
from torch import nn

from marbles_agents import Agent
from marbles_agents.policy import load_policy
from marbles_envs import Rules
from marbles_training import match, train


class Twin(nn.Module):
    """Active inputs, int64[afterstates, any] padded with -1 -> logits[afterstates, teams], the mover's first."""

    def __init__(self, inputs: int, teams: int, width: int = 128, head: tuple[int, ...] = (64,)) -> None:
        super().__init__()
        self.rows = nn.EmbeddingBag(inputs, width, mode="sum")
        nn.init.normal_(self.rows.weight, std=0.01)  # some 80 rows are summed, so torch's spread of 1 is far too wide
        self.head = nn.Sequential()
        for before, after in zip((width, *head), (*head, teams), strict=True):
            self.head.extend([nn.ReLU(), nn.Linear(before, after)])

    def forward(self, active: torch.Tensor) -> torch.Tensor:
        present = active >= 0
        counts = present.sum(dim=1)
        return self.head(self.rows(torch.masked_select(active, present), counts.cumsum(0) - counts))


def trained(rules: Rules) -> Agent:
    """A file holds no code, so this gives the weights their network again."""
    return load_policy("runs/twin", rules, network=Twin)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--games", type=int, default=4000)
    arguments = parser.parse_args()
    for network in (Twin, None):
        run = train(algorithm="td", network=network, samples=arguments.samples, progress=True)
        result = match(run.agent, "expert", games=arguments.games)
        print(f"{'Yours' if network else 'The built-in network'} wins {result.rate_words()} against expert.")
