"""Playing games to learn from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

import marbles_agents
from marbles_agents import Agent
from marbles_agents.features import Features
from marbles_agents.policy.network import log_chances
from marbles_agents.policy.scoring import ScoringAgent, best_moves
from marbles_envs import BatchEnv, Step
from marbles_envs.engine.structs import GAME, Array
from marbles_envs.games import Games, game_seeds, take_structs

from ..job.recipe import Recipe
from ..job.stopwatch import Stopwatch
from ..selfplay.league import LEARNER, draw_roles
from .advantages import lambda_returns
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
    log_chance: Tensor  # float32[rows], of the chosen move when it was played
    learner: Tensor  # float32[rows], 1 where the learner made the choice
    self_play: Tensor  # float32[rows], 1 where the learner has every seat
    values: Tensor  # float32[rows, 2, seats], as the critic gives them
    returns: Tensor  # the same shape

    @property
    def advantages(self) -> Tensor:
        return self.returns[:, 0, 0] - self.values[:, 0, 0]


class Shard(BatchEnv):
    """The games that one thread plays. With its roles, they are all that lasts from one rollout to the next."""

    def __init__(self, recipe: Recipe, number: int, games: int, device: torch.device) -> None:
        super().__init__(recipe.rules, games, int(game_seeds(recipe.seed, 1, _TRAINING_STREAM, number)[0]))
        self.recipe, self.number, self.device = recipe, number, device
        self.roles = draw_roles(recipe, games, self.random(0))

    def random(self, iteration: int) -> np.random.Generator:
        """Streams are made anew for each iteration, so a checkpoint has none to keep."""
        return np.random.default_rng([self.recipe.seed, self.number, iteration])

    def stagger(self) -> None:
        """Play each game on to a random stage. Begun together, none would give a reward for hundreds of steps."""
        expert, step = marbles_agents.load("expert", self.rules), self._look()
        length = _STEPS_PER_MARBLE * self.rules.players * self.rules.marbles
        stages, state = self.random(0).spawn(1)[0].integers(length, size=self.num_envs), self._games.state.copy()
        for stage in range(length):
            state[stages == stage] = take_structs(self._games.state, stages == stage)
            step = self.step(expert.act_batch(step.observation, step.action_mask))
        self._games = Games.of(self.rules, state)

    def saved(self) -> Array:
        """uint8[games, bytes]."""
        return np.column_stack([self._games.state.view(np.uint8).reshape(self.num_envs, -1), self.roles.view(np.uint8)])

    def restore(self, saved: Array) -> None:
        self._games = Games.of(self.rules, saved[:, : GAME.itemsize].copy().view(GAME).ravel())
        self.roles = saved[:, GAME.itemsize :].astype(np.int8)

    def _seats_from(self, movers: Array) -> Array:
        return (movers[:, None] + np.arange(self.rules.players)) % self.rules.players

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _judge(
        self, critic: nn.Module, positions: Array, states: Array, roles: Array, movers: Array
    ) -> tuple[Tensor, Array]:
        """The critic's inputs, and its values as float32[rows, 2, seats] by true seat."""
        roles = np.take_along_axis(roles, self._seats_from(movers), axis=1)
        inputs = self._tensor(critic_inputs(self.recipe, positions, states, roles))
        return inputs, _rotated(critic(inputs).cpu().numpy(), self._seats_from(-movers))

    def _values(self, critic: nn.Module, states: Array, roles: Array, movers: Array) -> Array:
        features = _features(self.recipe, states[:, : self.layout.observation_size], with_moves=False)
        return self._judge(critic, features.positions, states, roles, movers)[1]

    def _rewards(self, critic: nn.Module, step: Step) -> Array:
        """float32[games, 2, seats]. A game that is cut off is worth what the critic thinks of it."""
        rewards = np.repeat(step.reward[:, None], 2, axis=1)
        if self.recipe.reward == "own":
            at_home = self._ended["board"]["at_home"][step.terminated, : self.rules.players]
            rewards[step.terminated, 0] = 2 * at_home / self.rules.marbles - 1
        if (cut := step.truncated).any():
            rewards[cut] = self._values(critic, step.final_state[cut], self.roles[cut], step.final_to_move[cut])
        return rewards

    @torch.no_grad()
    def play(
        self,
        actor: nn.Module,
        critic: nn.Module,
        others: Mapping[int, Agent],
        random: np.random.Generator,
        watch: Stopwatch,
    ) -> list[Minibatch]:
        """`recipe.steps` decisions in every game. A move that is the only legal one is made without asking."""
        rows, step = np.arange(self.num_envs), self._look()
        batches, movers, values, rewards, ended = [], [], [], [], []
        for _ in range(self.recipe.steps):
            states, role = self.state(), self.roles[rows, step.to_move]
            watch.lap("engine")
            features = _features(self.recipe, step.observation)
            watch.lap("features")
            positions, moves, owners = map(self._tensor, features[:3])
            log_chance = log_chances(actor(positions, moves, owners)[0], owners, self.num_envs)
            chosen = best_moves(log_chance.cpu().numpy() + random.gumbel(size=len(moves)), features.owners)
            inputs, value = self._judge(critic, features.positions, states, self.roles, step.to_move)
            watch.lap("forward")
            actions = features.actions[chosen]
            for other, agent in others.items():
                theirs = role == other
                if theirs.any() and isinstance(agent, ScoringAgent) and agent.feature_set == self.recipe.feature_set:
                    actions[theirs] = agent.best_actions(features.of(theirs))
                elif theirs.any():
                    actions[theirs] = agent.act_batch(step.observation[theirs], step.action_mask[theirs])
            watch.lap("league")
            flags = self._tensor(np.array([role == LEARNER, ~self.roles.any(axis=1)], np.float32))
            picked = self._tensor(chosen)
            batches.append((positions, moves, owners, inputs, picked, log_chance[picked], *flags))
            movers.append(self._seats_from(step.to_move))
            values.append(value)
            step = self._step(actions, skip_forced=True)
            rewards.append(self._rewards(critic, step))
            ended.append(step.terminated | step.truncated)
            self.roles[ended[-1]] = draw_roles(self.recipe, int(ended[-1].sum()), random)
        watch.lap("engine")
        values.append(self._values(critic, self.state(), self.roles, step.to_move))
        flat_values, flat_rewards = (np.reshape(steps, (len(steps), self.num_envs, -1)) for steps in (values, rewards))
        returns = lambda_returns(flat_values, flat_rewards, np.array(ended), self.recipe.gae_lambda)
        result = [
            Minibatch(*batch, *(self._tensor(_rotated(part.reshape(value.shape), seats)) for part in (value, return_)))
            for batch, seats, value, return_ in zip(batches, movers, values, returns, strict=False)
        ]
        watch.lap("forward")
        return result


def _features(recipe: Recipe, observations: Array, with_moves: bool = True) -> Features:
    return recipe.feature_set.describe(observations, recipe.rules, with_moves)


def _rotated(by_seat: Array, seats: Array) -> Array:
    return np.take_along_axis(by_seat, seats[:, None, :], axis=2)


def feature_samples(recipe: Recipe) -> tuple[Array, Array, Array]:
    """Position features, move features and critic inputs from all stages of games between fallible experts."""
    games, random = BatchEnv(recipe.rules, 128, recipe.seed), np.random.default_rng(recipe.seed)
    expert, step = marbles_agents.load("expert", recipe.rules), games.reset()
    positions, moves, inputs = [], [], []
    for count in range(80 * recipe.rules.players):
        if count % recipe.rules.players == count // 32 % recipe.rules.players:
            features = _features(recipe, step.observation)
            positions.append(features.positions)
            moves.append(features.moves[random.random(len(features.moves)) < 0.3])
            inputs.append(critic_inputs(recipe, features.positions, games.state(), draw_roles(recipe, 128, random)))
        actions = expert.act_batch(step.observation, step.action_mask)
        step = games.step(np.where(random.random(128) < 0.1, games.random_actions(), actions))
    return np.concatenate(positions), np.concatenate(moves), np.concatenate(inputs)
