"""Behavioural cloning from top to bottom: make each recorded move likelier than the others that were legal."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from marbles_agents.agent import best_moves
from marbles_agents.features import FeatureSet
from marbles_agents.policy.network import log_probs
from marbles_agents.policy.storing import write_policy
from marbles_agents.policy.torch_agent import NETWORKS, PolicyAgent, build_network, weights_of
from marbles_agents.scripted.race import counted_spots, race_chances
from marbles_agents.spec import spell_path
from marbles_agents.weights import BEST
from marbles_envs.engine.structs import Array
from marbles_envs.games import Games
from marbles_envs.util.progress import progress_bar

from ..job.adam import Adam
from ..job.torch_setup import own_torch_settings, seed_cpu
from ..ppo.config import PolicyConfig
from .decisions import Decisions

MINIBATCH = 256
LEARNING_RATE = 0.01
# Weight decay is this over the number of decisions, so that a few games are not learned by heart.
DECAY = 20_000
PASSES, FEWEST_STEPS, MOST_STEPS = 12, 300, 20_000
_PRIOR_GAMES = 2000  # with this many games, who won counts as much towards the chance of winning as the race does
_SAMPLE = 10_000  # decisions that the first layers are fitted to
_CHUNK = 4096


@dataclass(frozen=True)
class Examples:
    """The moves of decision `row` are `moves[starts[row] : starts[row + 1]]`."""

    positions: Array
    moves: Array
    starts: Array
    chosen: Array  # the place of the recorded move among its decision's
    win_chances: Array  # float32[rows, teams]

    def batch(self, rows: Array) -> tuple[Tensor, ...]:
        """The network's three inputs, the recorded moves' places among the batch's moves, and the win chances."""
        counts = self.starts[rows + 1] - self.starts[rows]
        firsts = counts.cumsum() - counts
        owners = np.repeat(np.arange(len(rows)), counts)
        places = np.arange(len(owners)) + (self.starts[rows] - firsts)[owners]
        arrays = self.positions[rows], self.moves[places], owners, firsts + self.chosen[rows], self.win_chances[rows]
        return tuple(map(torch.from_numpy, arrays))


def examples_of(decisions: Decisions, rows: Array, feature_set: FeatureSet) -> Examples:
    rules = decisions.rules
    observations = decisions.observations[rows]
    features = feature_set.describe(observations, rules)
    starts = np.searchsorted(features.owners, np.arange(len(observations) + 1))
    chosen = np.flatnonzero(features.actions == decisions.actions[rows][features.owners]) - starts[:-1]

    # Who won a few games says little, and a network would learn it by heart. So the race has a say too.
    race = np.concatenate(
        [_race(decisions, part) for part in np.split(observations, range(_CHUNK, len(chosen), _CHUNK))]
    )
    winners = decisions.winners[rows, None]
    games = len(np.unique(decisions.games[rows]))
    weight = (winners >= 0) * games / (games + _PRIOR_GAMES)
    win_chances = weight * (winners == np.arange(rules.teams)) + (1 - weight) * race
    return Examples(features.positions, features.moves, starts, chosen, win_chances.astype(np.float32))


def _race(decisions: Decisions, observations: Array) -> Array:
    """float[rows, teams]: each team's chance by the board alone, the mover's first."""
    rules = decisions.rules
    boards = Games.guessed(rules, observations, np.zeros(len(observations))).state["board"]
    spots = counted_spots(rules, boards)[:, : rules.players]
    return np.stack([race_chances(rules, np.roll(spots, -team, axis=1)) for team in range(rules.teams)], axis=1)


def learn_policy(
    decisions: Decisions, rows: Array, config: PolicyConfig, folder: Path, random: np.random.Generator, progress: bool
) -> PolicyAgent:
    """Fit a new network to the decisions in bool[rows], and write it to `folder`."""
    rules, feature_set = config.rules, config.feature_set
    with own_torch_settings("cpu"):
        seed_cpu(int(random.integers(2**53)))
        network = build_network(rules, config.architecture(), feature_set)
        fit(network, examples_of(decisions, rows, feature_set), random, progress)
        about = {"architecture": config.architecture(), "samples": int(rows.sum())}
        write_policy(folder / BEST, rules, about, weights_of(network), feature_set)
        return PolicyAgent(spell_path(folder), rules, network, feature_set)


def agreement(agent: PolicyAgent, decisions: Decisions, rows: Array) -> tuple[float, float]:
    """How often it takes the recorded action in bool[rows], and how often chance would."""
    features = agent.feature_set.describe(decisions.observations[rows], decisions.rules)
    actions = features.actions[best_moves(agent.evaluate(features)[0], features.owners)]
    return float((actions == decisions.actions[rows]).mean()), float((1 / np.bincount(features.owners)).mean())


def fit(network: nn.Module, examples: Examples, random: np.random.Generator, progress: bool) -> None:
    count = len(examples.chosen)
    if isinstance(network, tuple(NETWORKS.values())) and count > MINIBATCH:  # fewer say nothing of correlations
        network.adapt(*examples.batch(random.permutation(count)[:_SAMPLE])[:2])  # type: ignore[operator]
    optimiser = Adam(network)
    steps = min(max(math.ceil(PASSES * count / MINIBATCH), FEWEST_STEPS), MOST_STEPS)
    with progress_bar(steps, progress, unit=" steps", delay=2) as bar:
        for step in range(steps):
            rows = random.integers(count, size=min(MINIBATCH, count))
            positions, moves, owners, chosen, win_chances = examples.batch(rows)
            logits, win_logits = network(positions, moves, owners)
            policy_loss = -log_probs(logits, owners, len(rows)).index_select(0, chosen).mean()
            win_loss = nn.functional.cross_entropy(win_logits, win_chances)
            gradients = torch.autograd.grad(policy_loss + win_loss, optimiser.parameters, materialize_grads=True)
            rate = LEARNING_RATE * (1 - step / steps)
            optimiser.step(list(gradients), rate)
            with torch.no_grad():
                for parameter in optimiser.parameters:
                    parameter.mul_(1 - rate * DECAY / max(count, 1000))
            bar.update()
