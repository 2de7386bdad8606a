"""The learning itself: play, then update. All that it knows is in `tensors`, so a run can go on exactly from there."""

import copy
import functools
import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

import marbles_agents
from marbles_agents import Agent
from marbles_agents.policy.network import Network, frozen
from marbles_agents.policy.torch_agent import PolicyAgent, set_weights, weights_of
from marbles_envs import InputError
from marbles_envs.engine.structs import Array

from ..job.ranks import Ranks, find_device
from ..job.recipe import Recipe
from ..job.stopwatch import Stopwatch
from ..selfplay.league import EXPERT, GREEDY, PAST, Pool
from .critic import Critic
from .loss import STATISTICS, ppo_loss
from .precision import Bfloat16, wants_bfloat16
from .rollout import Minibatch, Shard, feature_samples

MAX_GRADIENT_NORM = 1.0
# A policy that was trained before gets a new critic, and would be led astray by it. So it waits for this share of the
# run, and the critic learns at least at this rate, however gentle the policy's is.
CRITIC_FIRST, NEW_CRITICS_RATE = 0.25, 2e-3
T = TypeVar("T")
R = TypeVar("R")


class Learner:
    def __init__(
        self, recipe: Recipe, ranks: Ranks, threads: ThreadPoolExecutor | None, actor: Callable[[], nn.Module]
    ) -> None:
        self.recipe, self.ranks, self._threads = recipe, ranks, threads
        device, games = find_device(recipe.device), recipe.games // ranks.count
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            self.actor, self.critic = actor().to(device), Critic(recipe).to(device)
        self.bfloat16 = wants_bfloat16(recipe.precision, device, self.actor)
        actor_weights, critic_weights = (
            [p for p in n.parameters() if p.requires_grad] for n in (self.actor, self.critic)
        )
        self.parameters = actor_weights + critic_weights
        groups = [{"params": actor_weights}, {"params": critic_weights}]
        self.optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), eps=1e-6, fused=device.type == "cpu")
        # The recipe fixes the shards, so that the number of threads never changes the arithmetic.
        sizes = [len(part) for part in np.array_split(np.arange(games), math.ceil(games / recipe.shard_games))]
        self.shards = [Shard(recipe, ranks.rank * len(sizes) + n, size, device) for n, size in enumerate(sizes)]
        self.pool = Pool([weights_of(self.actor)])
        self.seconds: dict[str, float] = {}  # by phase, averaged over threads
        self._past: dict[int, Agent] = {}
        # One for each shard, since an agent with a random stream cannot be shared among threads.
        self._opponents = [
            marbles_agents.load(recipe.opponent, recipe.rules, shard.number) for shard in self.shards if recipe.opponent
        ]

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        return list((self._threads.map if self._threads else map)(work, items))

    def _in_precision(self, *networks: nn.Module) -> list[nn.Module]:
        return [Bfloat16(network) if self.bfloat16 else network for network in networks]

    def as_agent(self, name: str, network: nn.Module) -> Agent:
        return PolicyAgent(name, self.recipe.rules, network, self.recipe.feature_set)

    def agent(self, member: int) -> Agent:
        """A member of the pool."""
        if member not in self._past:
            network = copy.deepcopy(self.actor)
            set_weights(network, self.pool.weights[member])
            self._past[member] = self.as_agent(f"policy {member}", network)
        return self._past[member]

    def _others(self, index: int, random: np.random.Generator) -> dict[int, Agent]:
        rules = self.recipe.rules
        if self._opponents:
            self._opponents[index].reseed(int(random.integers(2**53)))
            return {PAST: self._opponents[index]}
        members = len(self.pool.weights)
        past = self.agent(int(random.integers(min(1, members - 1), members)))
        return {PAST: past, EXPERT: marbles_agents.load("expert", rules), GREEDY: marbles_agents.load("greedy", rules)}

    def adapt(self) -> None:
        """Begin a new run. Fit the first layers to the features of real games; every rank comes to the same."""
        self.each(Shard.stagger, self.shards)
        positions, moves, inputs = (torch.from_numpy(sample) for sample in feature_samples(self.recipe))
        device = self.parameters[0].device
        self.critic.first.adapt(inputs.to(device))
        if isinstance(self.actor, Network) and not self.recipe.start_from:
            self.actor.adapt(positions.to(device), moves.to(device))
        self.pool.weights[0] = weights_of(self.actor)

    def play(self, iteration: int) -> list[list[Minibatch]]:
        """A rollout from each shard."""
        actor, critic = self._in_precision(frozen(self.actor), frozen(self.critic))
        randoms = [shard.random(iteration) for shard in self.shards]
        others = [self._others(index, random) for index, random in enumerate(randoms)]

        def play_shard(index: int) -> tuple[list[Minibatch], Stopwatch]:
            watch = Stopwatch()
            return self.shards[index].play(actor, critic, others[index], randoms[index], watch), watch

        outer = Stopwatch()
        results = self.each(play_shard, range(len(self.shards)))
        outer.lap("all")
        share = outer.seconds["all"] / sum(sum(watch.seconds.values()) for _, watch in results)
        for _, watch in results:
            self._count(watch, share)
        return [batches for batches, _ in results]

    def _count(self, watch: Stopwatch, share: float = 1) -> None:
        for phase, seconds in watch.seconds.items():
            self.seconds[phase] = self.seconds.get(phase, 0) + seconds * share

    def update(self, rollouts: list[list[Minibatch]], iteration: int, progress: float) -> dict[str, float]:
        """Learn from the rollouts. Returns the statistics, and `samples`: the learner's decisions on every rank."""
        recipe, watch = self.recipe, Stopwatch()
        samples, scale, explained = self._summarise([batch for rollout in rollouts for batch in rollout])
        rate = recipe.learning_rate * (1 - progress)
        entropy = recipe.entropy * (1 - 0.75 * progress)
        steer = not (recipe.start_from and progress < CRITIC_FIRST)
        for_actor, for_critic = self.optimiser.param_groups
        for_actor["lr"] = rate
        for_critic["lr"] = max(rate, NEW_CRITICS_RATE * (1 - progress)) if recipe.start_from else rate
        actor, critic = self._in_precision(self.actor, self.critic)

        def gradient(batch: Minibatch) -> Tensor:
            loss, statistics = ppo_loss(actor, critic, batch, scale, recipe.clip, entropy, steer)
            parts = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
            return torch.cat([*(part.flatten() for part in parts), statistics])

        random, totals = np.random.default_rng([recipe.seed, iteration]), torch.zeros(len(STATISTICS))
        order = np.concatenate([random.permutation(recipe.steps) for _ in range(recipe.epochs)])
        for step in order:
            parts = self.each(gradient, [rollout[step] for rollout in rollouts])
            mean = self.ranks.total(functools.reduce(torch.add, parts)) / (len(parts) * self.ranks.count)
            self._descend(mean[: -len(STATISTICS)])
            totals += mean[-len(STATISTICS) :].cpu()
        if not all(parameter.isfinite().all() for parameter in self.parameters):
            raise _diverged()
        watch.lap("update")
        self._count(watch)
        statistics = dict(zip(STATISTICS, (totals / len(order)).tolist(), strict=True))
        return statistics | {"explained_variance": explained, "learning_rate": rate, "samples": samples}

    def _summarise(self, batches: list[Minibatch]) -> tuple[int, float, float]:
        """Over all ranks: the learner's decisions, the scale of their advantages, and the explained variance."""
        learner = torch.cat([batch.learner for batch in batches])
        advantages = torch.cat([batch.advantages for batch in batches])
        returns = torch.cat([batch.returns[:, 0, 0] for batch in batches])
        sums = (
            torch.stack([learner, advantages.square(), returns, returns.square()]).cpu().double()
            @ learner.cpu().double()
        )
        count, errors, total, squares = self.ranks.total(sums).tolist()
        if not math.isfinite(errors + squares):
            raise _diverged()
        spread = squares - total**2 / max(count, 1)
        return int(count), 1 / (math.sqrt(errors / max(count, 1)) + 1e-3), 1 - errors / spread if spread > 1e-9 else 0

    def _descend(self, gradient: Tensor) -> None:
        norm = float(gradient.norm())
        if not math.isfinite(norm):
            raise _diverged()
        parts = (gradient * min(1, MAX_GRADIENT_NORM / (norm + 1e-9))).split([p.numel() for p in self.parameters])
        for parameter, part in zip(self.parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter)
        self.optimiser.step()

    def tensors(self) -> dict[str, Array]:
        """Networks, optimiser, pool and the games of every rank."""
        groups = {"actor": weights_of(self.actor), "critic": weights_of(self.critic)}
        groups |= {f"pool{member}": weights for member, weights in enumerate(self.pool.weights)}
        for index, state in self.optimiser.state_dict()["state"].items():
            groups[f"adam{index}"] = {name: value.cpu().numpy() for name, value in state.items()}
        groups["games"] = {"all": self.ranks.joined(np.concatenate([shard.saved() for shard in self.shards]))}
        return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}

    def restore(self, tensors: dict[str, Array]) -> None:
        groups: dict[str, dict[str, Array]] = {}
        for key, array in tensors.items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = array
        set_weights(self.actor, groups["actor"])
        set_weights(self.critic, groups["critic"])
        self.pool.weights = [groups[f"pool{member}"] for member in range(sum(g.startswith("pool") for g in groups))]
        self._past.clear()
        state = {
            int(group.removeprefix("adam")): {name: torch.tensor(array) for name, array in arrays.items()}
            for group, arrays in groups.items()
            if group.startswith("adam")
        }
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
        games = np.split(groups["games"]["all"], self.ranks.count)[self.ranks.rank]
        for shard, saved in zip(self.shards, np.array_split(games, len(self.shards)), strict=True):
            shard.restore(saved)


def _diverged() -> InputError:
    return InputError("the loss became NaN or infinite. What was saved before is intact. Try a lower --learning-rate")
