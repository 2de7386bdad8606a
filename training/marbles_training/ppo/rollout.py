"""Collecting rollouts: playing games to learn from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

import marbles_agents
from marbles_agents import Agent
from marbles_agents.agent import best_moves
from marbles_agents.features import Features
from marbles_agents.parts import Part
from marbles_agents.policy.network import log_probs
from marbles_agents.policy.scoring import ScoringAgent
from marbles_agents.seated import Seated
from marbles_envs import BatchEnv, Step
from marbles_envs.engine.structs import GAME, Array
from marbles_envs.games import Games, game_seeds

from ..job.stopwatch import Stopwatch
from ..job.tensors import Tensors, fields_of, structs_from, under, within
from ..selfplay.guests import Guests
from ..selfplay.league import LEARNER, PAST, League
from .advantages import lambda_returns
from .config import PPOConfig
from .critic import critic_inputs

_TRAINING_STREAM = 1
_STEPS_PER_MARBLE = 12  # about the length of a game between experts


@dataclass
class Minibatch:
    """One decision in each game of a shard."""

    positions: Tensor  # float32[rows, position features]
    moves: Tensor  # float32[moves, move features]
    owners: Tensor  # int64[moves]
    critic_inputs: Tensor  # float32[rows, critic inputs]
    chosen: Tensor  # int64[rows], an index into `moves`
    log_prob: Tensor  # float32[rows], of the chosen move when it was played
    learner: Tensor  # float32[rows], 1 where the learner made the choice
    self_play: Tensor  # float32[rows], 1 where the learner has every seat
    values: Tensor  # float32[rows, 2, seats], as the critic gives them
    returns: Tensor  # the same shape

    @property
    def advantages(self) -> Tensor:
        return self.returns[:, 0, 0] - self.values[:, 0, 0]


Rollout: TypeAlias = list[Minibatch]


@dataclass(frozen=True)
class Others:
    """The league's players. Those that the recipe names are a shard's `guests`."""

    past: Mapping[int, Agent] = field(default_factory=dict)  # by member of the pool
    scripted: Mapping[int, Agent] = field(default_factory=dict)  # by role


class Shard(BatchEnv):
    """The games that one thread plays. With their players, they are all that lasts from one rollout to the next."""

    GROUPS = ("games/", "league/", "pasts/", "history/")  # of `tensors`

    def __init__(self, recipe: PPOConfig, number: int, num_envs: int, device: torch.device) -> None:
        seed = int(game_seeds(recipe.seed, 1, _TRAINING_STREAM, number)[0])
        super().__init__(recipe.rules, num_envs, seed, history=recipe.history)
        self.recipe = recipe
        self.number = number
        self.device = device
        self.league = League(recipe, num_envs, self.random(0))
        self.guests = Guests(recipe, num_envs, number)

    def random(self, iteration: int) -> np.random.Generator:
        """Streams are made anew for each iteration, so a checkpoint has none to keep."""
        return np.random.default_rng([self.recipe.seed, self.number, iteration])

    def begin(self) -> None:
        """Play each game on to a random stage. Begun together, none would give a reward for hundreds of steps."""
        length = _STEPS_PER_MARBLE * self.rules.players * self.rules.marbles
        stages = self.random(0).spawn(1)[0].integers(length, size=self.num_envs)
        stages[self.guests.remember(self.league.roles)] = 0  # an agent with a state sees its game from the deal
        self.stagger(marbles_agents.load("expert", self.rules), stages)
        self.guests.begin(self._games.everyone, self._games, self.league.roles)

    @torch.no_grad()
    def collect(
        self, actor: nn.Module, critic: nn.Module, others: Others, random: np.random.Generator, watch: Stopwatch
    ) -> Rollout:
        """`recipe.steps` decisions in every game. A move that is the only legal one is made without asking."""
        league = self.league
        games = np.arange(self.num_envs)
        decisions, movers, values, rewards, ended = [], [], [], [], []
        self.guests.reseed(random)
        step = self._look()
        for _ in range(self.recipe.steps):
            states = self.state()
            mover_roles = league.roles[games, step.to_move]
            watch.lap("engine")

            features = self.recipe.feature_set.describe(step.observation, self.rules, history=step.history)
            watch.lap("features")

            positions, moves, owners = map(self._tensor, features[:3])
            logits, _ = actor(positions, moves, owners)
            move_log_probs = log_probs(logits, owners, self.num_envs)
            noise = random.gumbel(size=len(moves))  # the highest, with this added, is a sample from the policy
            chosen = best_moves(move_log_probs.cpu().numpy() + noise, features.owners)
            inputs, value = self._judge(critic, features.positions, states, league.roles, step.to_move)
            watch.lap("forward")

            actions = features.actions[chosen]
            for agent, theirs in self._others_to_move(others, mover_roles):
                actions[theirs] = self._actions_of(agent, theirs, step, features)
            watch.lap("league")

            decision = {"positions": positions, "moves": moves, "owners": owners, "critic_inputs": inputs}
            decision["chosen"] = self._tensor(chosen)
            decision["log_prob"] = move_log_probs[decision["chosen"]]
            decision["learner"] = self._flags(mover_roles == LEARNER)
            decision["self_play"] = self._flags((league.roles == LEARNER).all(axis=1))
            decisions.append(decision)
            movers.append(step.to_move)
            values.append(value)

            step = self.step(actions, skip_forced=True)
            self.guests.follow(games, actions)
            rewards.append(self._rewards(critic, step))
            ended.append(step.terminated | step.truncated)
            league.reseat(ended[-1], random)
            self.guests.begin(games[ended[-1]], self._games, league.roles)
        watch.lap("engine")

        values.append(self._values(critic, self.state(), league.roles, step.to_move, step.history))
        returns = lambda_returns(_by_column(values), _by_column(rewards), np.array(ended), self.recipe.gae_lambda)
        rollout = []
        for index, decision in enumerate(decisions):
            seats = self._seats_from(movers[index])
            decision["values"] = self._tensor(_rotated(values[index], seats))
            decision["returns"] = self._tensor(_rotated(returns[index].reshape(values[index].shape), seats))
            rollout.append(Minibatch(**decision))
        watch.lap("forward")
        return rollout

    def _others_to_move(self, others: Others, mover_roles: Array) -> Iterator[tuple[Agent | Seated, Array]]:
        """Each agent that has a move to make, and bool[games] for where."""
        past = mover_roles == PAST
        for member, agent in others.past.items():
            if (theirs := past & (self.league.members == member)).any():
                yield agent, theirs
        by_role: dict[int, Agent | Seated] = {**others.scripted, **self.guests.by_role}
        for role, player in by_role.items():
            if (theirs := mover_roles == role).any():
                yield player, theirs

    def _actions_of(self, player: Agent | Seated, theirs: Array, step: Step, features: Features) -> Array:
        if isinstance(player, Seated) and player.has_state:
            return player.act(np.flatnonzero(theirs), step.observation[theirs], step.action_mask[theirs])
        agent = player.agent if isinstance(player, Seated) else player
        if isinstance(agent, ScoringAgent) and agent.feature_set == self.recipe.feature_set:
            return agent.best_actions(features.of(theirs))
        return agent.act_batch(step.observation[theirs], step.action_mask[theirs])

    def _judge(
        self, critic: nn.Module, positions: Array, states: Array, roles: Array, movers: Array
    ) -> tuple[Tensor, Array]:
        """The critic's inputs, and its values as float32[rows, 2, seats] by true seat."""
        roles = np.take_along_axis(roles, self._seats_from(movers), axis=1)
        inputs = self._tensor(critic_inputs(self.recipe, positions, states, roles))
        return inputs, _rotated(critic(inputs).cpu().numpy(), self._seats_from(-movers))

    def _values(
        self, critic: nn.Module, states: Array, roles: Array, movers: Array, history: Array | None = None
    ) -> Array:
        observations = states[:, : self.layout.observation_size]
        features = self.recipe.feature_set.describe(observations, self.rules, with_moves=False, history=history)
        return self._judge(critic, features.positions, states, roles, movers)[1]

    def _rewards(self, critic: nn.Module, step: Step) -> Array:
        """float32[games, 2, seats]. A game that is cut off also gets what the critic thinks of it."""
        rewards = np.repeat(step.reward[:, None], 2, axis=1)
        reward = self.recipe.reward
        if isinstance(reward, Part):
            rewards[:, 0] = reward.numbers(reward(step), "rewards", step.reward.shape)
        elif reward == "own":
            at_home = self._ended["board"]["at_home"][step.terminated, : self.rules.players]
            rewards[step.terminated, 0] = 2 * at_home / self.rules.marbles - 1
        cut = step.truncated
        if cut.any():
            rewards[cut] += self._values(critic, step.final_state[cut], self.league.roles[cut], step.final_to_move[cut])
        return rewards

    def _seats_from(self, movers: Array) -> Array:
        return (movers[:, None] + np.arange(self.rules.players)) % self.rules.players

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _flags(self, array: Array) -> Tensor:
        return self._tensor(array.astype(np.float32))

    def tensors(self) -> Tensors:
        """Each has a row for every game."""
        players = under("league", self.league.tensors()) | under("pasts", self.guests.pasts())
        history = {"history/rings": self._games.rings.view(np.uint8)} if self.history else {}
        return under("games", fields_of(self._games.state)) | history | players

    def restore(self, tensors: Tensors) -> None:
        self._games = Games.of(self.rules, structs_from(within("games", tensors), GAME))
        self._games.keep_history(self.history)
        if self.history:
            self._games.rings.view(np.uint8)[:] = tensors["history/rings"]
        self.league.restore(within("league", tensors))
        self.guests.restore(self._games, self.league.roles, within("pasts", tensors))


def _by_column(steps: list[Array]) -> Array:
    """[games, 2, seats] for each step -> [steps, games, 2 * seats]."""
    return np.reshape(steps, (len(steps), len(steps[0]), -1))


def _rotated(by_seat: Array, seats: Array) -> Array:
    return np.take_along_axis(by_seat, seats[:, None, :], axis=2)
