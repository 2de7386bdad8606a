"""Collecting rollouts: playing games to learn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

import marbles_agents
from marbles_agents import Agent
from marbles_agents.agent import best_moves
from marbles_agents.parts import OwnPart
from marbles_agents.policy.network import log_probs
from marbles_agents.seating import Seating
from marbles_envs import BatchEnv, Step
from marbles_envs.engine.structs import GAME, NONE, Array
from marbles_envs.games import Games, game_seeds, take_structs

from ..job.stopwatch import Stopwatch
from ..job.tensors import Tensors, fields_of, structs_from, under, within
from ..selfplay.league import LEARNER, League
from ..selfplay.players import FixedPlayers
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
        self.players = FixedPlayers(recipe, number)
        self._seating = Seating(self._games, self.players.agents, self.league.roles, recipe.seed)

    def random(self, iteration: int) -> np.random.Generator:
        """Streams are made anew for each iteration, so a checkpoint has none to keep."""
        return np.random.default_rng([self.recipe.seed, self.number, iteration])

    def begin(self) -> None:
        """Play each game on to a random stage. Begun together, none would give a reward for hundreds of steps."""
        length = _STEPS_PER_MARBLE * self.rules.players * self.rules.marbles
        stages = self.random(0).spawn(1)[0].integers(length, size=self.num_envs)
        # An agent with a state sees its game from the deal.
        stages[np.isin(self.league.roles, list(self._seating.with_state)).sum(axis=1) > 0] = 0
        self.stagger(marbles_agents.load("expert", self.rules), stages)
        self._seating.begin(self._games.everyone)

    @torch.no_grad()
    def collect(
        self,
        actor: nn.Module,
        critic: nn.Module,
        others: Mapping[int, Agent],
        random: np.random.Generator,
        watch: Stopwatch,
    ) -> Rollout:
        """`recipe.steps` decisions in every game. A move that is the only legal one is made without asking.

        `others` are the league's own players, by the numbers of `League.seats`. They need be told nothing.
        """
        league, feature_set = self.league, self.recipe.feature_set
        games = np.arange(self.num_envs)
        decisions, movers, values, rewards, ended = [], [], [], [], []
        self.players.reseed(random)
        of_league = Seating(self._games, others, league.seats())
        step = self._look()
        for _ in range(self.recipe.steps):
            states = self.state()
            mover_roles = league.roles[games, step.to_move]
            watch.lap("engine")

            features = feature_set.describe(step.observation, self.rules, history=step.history)
            watch.lap("features")

            positions, moves, owners = map(self._tensor, features[:3])
            logits, _ = actor(positions, moves, owners)
            move_log_probs = log_probs(logits, owners, self.num_envs)
            noise = random.gumbel(size=len(moves))  # the highest, with this added, is a sample from the policy
            chosen = best_moves(move_log_probs.cpu().numpy() + noise, features.owners)
            inputs, value = self._evaluate(critic, features.positions, states, league.roles, step.to_move)
            watch.lap("forward")

            actions = features.actions[chosen]
            of_league.seats = league.seats()
            for seating in (of_league, self._seating):
                theirs = seating.act(games, (step.observation, step.action_mask), (feature_set, features))
                actions = np.where(theirs == NONE, actions, theirs)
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
            self._seating.follow(games, actions, skip_forced=True)
            rewards.append(self._rewards(critic, step))
            ended.append(step.terminated | step.truncated)
            league.reseat(ended[-1], random)
            self._seating.begin(games[ended[-1]])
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

    def _evaluate(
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
        return self._evaluate(critic, features.positions, states, roles, movers)[1]

    def _rewards(self, critic: nn.Module, step: Step) -> Array:
        """float32[games, 2, seats]. A game that is cut off also gets what the critic thinks of it."""
        rewards = np.repeat(step.reward[:, None], 2, axis=1)
        reward = self.recipe.reward
        if isinstance(reward, OwnPart):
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
        """Each has a row for every game. The pasts are what agents with a state have been told, by role."""
        pasts = {str(role): seated.past() for role, seated in self._seating.with_state.items()}
        players = under("league", self.league.tensors()) | under("pasts", pasts)
        history = {"history/rings": self._games.rings.view(np.uint8)} if self.history else {}
        return under("games", fields_of(self._games.state)) | history | players

    def restore(self, tensors: Tensors) -> None:
        self._games = Games.of(self.rules, structs_from(within("games", tensors), GAME))
        self._games.keep_history(self.history)
        if self.history:
            self._games.rings.view(np.uint8)[:] = tensors["history/rings"]
        self.league.restore(within("league", tensors))
        roles = self.league.roles
        self._seating = Seating(self._games, self.players.agents, roles, self.recipe.seed)
        for role, seated in self._seating.with_state.items():  # new players are told each game again, from its deal
            dealt = Games.new(self.rules, self._games.state["seed"])
            past = tensors.get(f"pasts/{role}")
            if past is None:  # the agent had no state when this was saved, so its games begin again
                rows = np.flatnonzero((roles == role).any(axis=1))
                self._games.put(take_structs(dealt.state, rows), rows)
            seated.begin(dealt.everyone, dealt.state, roles == role, None if past is None else past.astype(np.int64))


def _by_column(steps: list[Array]) -> Array:
    """[games, 2, seats] for each step -> [steps, games, 2 * seats]."""
    return np.reshape(steps, (len(steps), len(steps[0]), -1))


def _rotated(by_seat: Array, seats: Array) -> Array:
    return np.take_along_axis(by_seat, seats[:, None, :], axis=2)
