"""PPO from top to bottom: collect a rollout in every shard of games, then update the actor and the critic on it."""

import functools
import math
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from marbles_agents import Agent, load
from marbles_agents.policy.network import frozen
from marbles_agents.policy.torch_agent import set_weights, weights_of
from marbles_envs import InputError
from marbles_envs.engine.structs import NONE
from marbles_envs.games import game_seeds

from ..job.adam import Adam
from ..job.algorithm import Job
from ..job.stopwatch import Stopwatch
from ..job.tensors import Tensors, under, within
from ..job.torch_setup import seed_cpu
from ..selfplay.league import EXPERT, GREEDY, member_key
from ..selfplay.players import must_take_turns
from .config import LOSS_STATISTICS
from .critic import Critic
from .loss import ppo_loss
from .policy_learner import PolicyLearner
from .precision import Bfloat16, wants_bfloat16
from .rollout import Minibatch, Rollout, Shard
from .whitening import feature_samples

MAX_GRAD_NORM = 1.0
# A policy that was trained before gets a new critic, and would be led astray by it. So it waits for this share of the
# run, and the critic learns at least at this rate, however gentle the policy's is.
CRITIC_FIRST = 0.25
NEW_CRITICS_RATE = 2e-3
_DROPOUT_STREAM = 5


class PPOLearner(PolicyLearner):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        recipe, device = job.recipe, self.device
        self.ranks = job.ranks
        self.actor = self.network
        self.critic = Critic(recipe).to(device)
        self.bfloat16 = wants_bfloat16(recipe.precision, device, self.actor)
        self.actor_optimiser = Adam(self.actor)
        self.critic_optimiser = Adam(self.critic, first=len(self.actor_optimiser.parameters))
        self.parameters = self.actor_optimiser.parameters + self.critic_optimiser.parameters

        # The recipe fixes the shards, so that the number of threads never changes the arithmetic.
        num_envs = recipe.games // self.ranks.world_size
        num_shards = math.ceil(num_envs / recipe.shard_games)
        sizes = map(len, np.array_split(np.arange(num_envs), num_shards))
        first = self.ranks.rank * num_shards
        self.shards = [Shard(recipe, number, size, device) for number, size in enumerate(sizes, first)]

    def begin(self) -> None:
        """Spread the games over all stages, and fit the first layers to real features. Every rank comes to the same."""
        self._in_shards(Shard.begin, self.shards)
        positions, moves, critic_inputs = feature_samples(self.recipe)
        self.fit_first_layers(positions, moves)
        self.critic.cpu().first.adapt(torch.from_numpy(critic_inputs))
        self.critic.to(self.device)

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        seed_cpu(int(game_seeds(self.recipe.seed, 1, _DROPOUT_STREAM, self.ranks.rank, iteration)[0]))
        return self.update(self.collect(iteration), iteration, progress)

    def collect(self, iteration: int) -> list[Rollout]:
        """A rollout from each shard."""
        actor = self._in_precision(frozen(self.actor))
        critic = self._in_precision(frozen(self.critic))
        randoms = [shard.random(iteration) for shard in self.shards]
        others = [self._others(shard, iteration, random) for shard, random in zip(self.shards, randoms, strict=True)]

        def collect_shard(index: int) -> tuple[Rollout, Stopwatch]:
            watch = Stopwatch()
            return self.shards[index].collect(actor, critic, others[index], randoms[index], watch), watch

        began = time.perf_counter()
        rollouts, watches = zip(*self._in_shards(collect_shard, range(len(self.shards))), strict=True)
        share = (time.perf_counter() - began) / sum(sum(watch.seconds.values()) for watch in watches)
        for watch in watches:
            for phase, seconds in watch.seconds.items():
                self.seconds[phase] += seconds * share
        return list(rollouts)

    def _in_shards(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return list(map(work, items)) if must_take_turns(self.recipe) else self.job.each(work, items)

    def _others(self, shard: Shard, iteration: int, random: np.random.Generator) -> dict[int, Agent]:
        if self.recipe.opponent:
            return {}
        shard.league.choose_next_member(iteration, self.recipe.steps, len(self.job.pool), random)
        past = {member_key(number): self.member(number) for number in shard.league.members_needed()}
        return past | {EXPERT: load("expert", self.recipe.rules), GREEDY: load("greedy", self.recipe.rules)}

    def update(self, rollouts: list[Rollout], iteration: int, progress: float) -> dict[str, float]:
        """One step of Adam for each step of the rollouts, in each epoch."""
        recipe = self.recipe
        watch = Stopwatch(self.seconds)
        samples, advantage_scale, explained_variance = self._summarise(rollouts)
        actor_rate = critic_rate = recipe.learning_rate * (1 - progress)
        if recipe.start_from:
            critic_rate = max(actor_rate, NEW_CRITICS_RATE * (1 - progress))
        entropy_weight = recipe.entropy * (1 - 0.75 * progress)
        values_only = bool(recipe.start_from) and progress < CRITIC_FIRST
        actor = self._in_precision(self.actor)
        critic = self._in_precision(self.critic)

        def gradient(batch: Minibatch) -> Tensor:
            """Flat, with the statistics behind it, so that ranks exchange one array."""
            loss, statistics = ppo_loss(actor, critic, batch, advantage_scale, recipe.clip, entropy_weight, values_only)
            parts = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
            return torch.cat([*(part.flatten() for part in parts), statistics])

        random = np.random.default_rng([recipe.seed, iteration])
        order = np.concatenate([random.permutation(recipe.steps) for _ in range(recipe.epochs)])
        totals = torch.zeros(len(LOSS_STATISTICS))
        for step in order:
            mean = self._mean_over_shards(self.job.each(gradient, [rollout[step] for rollout in rollouts]))
            self._optimiser_step(mean[: -len(totals)], actor_rate, critic_rate)
            totals += mean[-len(totals) :].cpu()
        if not all(parameter.isfinite().all() for parameter in self.parameters):
            raise _diverged()
        watch.lap("update")
        row = dict(zip(LOSS_STATISTICS, (totals / len(order)).tolist(), strict=True))
        return row | {"explained_variance": explained_variance, "learning_rate": actor_rate, "samples": samples}

    def _summarise(self, rollouts: list[Rollout]) -> tuple[int, float, float]:
        """Over all ranks: the learner's decisions, the scale of their advantages, and the explained variance."""
        batches = [batch for rollout in rollouts for batch in rollout]
        learner = torch.cat([batch.learner for batch in batches])
        advantages = torch.cat([batch.advantages for batch in batches])
        returns = torch.cat([batch.returns[:, 0, 0] for batch in batches])
        terms = torch.stack([learner, advantages.square(), returns, returns.square()])
        sums = terms.cpu().double() @ learner.cpu().double()
        samples, squared_errors, total, squares = self.ranks.all_sum(sums.numpy()).tolist()
        if not math.isfinite(squared_errors + squares):
            raise _diverged()
        advantage_scale = 1 / (math.sqrt(squared_errors / max(samples, 1)) + 1e-3)
        spread = squares - total**2 / max(samples, 1)
        explained_variance = 1 - squared_errors / spread if spread > 1e-9 else 0
        return int(samples), advantage_scale, explained_variance

    def _mean_over_shards(self, parts: list[Tensor]) -> Tensor:
        total = functools.reduce(torch.add, parts)
        if self.ranks.world_size > 1:
            total = torch.from_numpy(self.ranks.all_sum(total.cpu().numpy())).to(self.device)
        return total / (len(parts) * self.ranks.world_size)

    def _optimiser_step(self, gradient: Tensor, actor_rate: float, critic_rate: float) -> None:
        norm = float(gradient.norm())
        if not math.isfinite(norm):
            raise _diverged()
        clipped = gradient * min(1, MAX_GRAD_NORM / (norm + 1e-9))
        flat_parts = clipped.split([parameter.numel() for parameter in self.parameters])
        parts = [part.view_as(parameter) for part, parameter in zip(flat_parts, self.parameters, strict=True)]
        of_actor = len(self.actor_optimiser.parameters)
        self.actor_optimiser.step(parts[:of_actor], actor_rate)
        self.critic_optimiser.step(parts[of_actor:], critic_rate)

    def _in_precision(self, network: nn.Module) -> nn.Module:
        return Bfloat16(network) if self.bfloat16 else network

    def tensors(self) -> Tensors:
        tensors = super().tensors() | under("critic", weights_of(self.critic))
        tensors |= self.actor_optimiser.tensors() | self.critic_optimiser.tensors()
        of_shards = [shard.tensors() for shard in self.shards]
        for name in of_shards[0]:
            parts = [of_shard[name] for of_shard in of_shards]
            if name.startswith("pasts/"):
                longest = self.ranks.all_gather(np.array([1, *(part.shape[1] for part in parts)])).max()
                parts = [np.pad(part, ((0, 0), (0, longest - part.shape[1])), constant_values=NONE) for part in parts]
            tensors[name] = self.ranks.all_gather(np.concatenate(parts))
        return tensors

    def restore(self, tensors: Tensors) -> None:
        super().restore(tensors)
        set_weights(self.critic, within("critic", tensors))
        self.actor_optimiser.restore(tensors)
        self.critic_optimiser.restore(tensors)
        own = {name: self.ranks.own_rows(tensors[name]) for name in tensors if name.startswith(Shard.GROUPS)}
        for index, shard in enumerate(self.shards):
            shard.restore({name: np.array_split(rows, len(self.shards))[index] for name, rows in own.items()})

    def close(self) -> None:
        for shard in self.shards:
            shard.players.close()


def _diverged() -> InputError:
    return InputError("the loss became NaN or infinite. What was saved before is intact. Try a lower --learning-rate")
