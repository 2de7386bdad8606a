"""What every agent offers. An agent is given observations and nothing else, so none can see hidden cards."""

import copy
import traceback
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.events import Event
from marbles_envs.games import checked_observations, game_seeds
from marbles_envs.layout import layout_for


class AgentError(InputError):
    """An agent raised, or picked an illegal action. `row` is the observation's place in the batch that it was given."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


def cause_of(error: BaseException) -> str:
    """An exception in one line. A command shows no traceback, so this says where in the user's code it came from."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if "importlib" not in frame.filename]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    text = " ".join(str(error).split())[:300]
    return f"{type(error).__name__}{': ' if text else ''}{text}{where}"


def mismatch(rules: Rules, row: int) -> InputError:
    """The error for a row whose observation or mask no game under these rules can give."""
    problem = f"observation {row} does not come from a game of {rules}, or its mask offers an action that is illegal"
    return InputError(f"{problem}. Load the agent for the environment's rules, and pass its observations unscaled")


def best_moves(scores: Array, owners: Array) -> Array:
    """The index of the highest score among the moves of each row that has any."""
    if not len(scores):
        return np.zeros(0, np.int64)
    begins = np.flatnonzero(np.diff(owners, prepend=NONE))
    highest = np.repeat(np.maximum.reduceat(scores, begins), np.diff(begins, append=len(scores)))
    return np.maximum.reduceat(np.where(scores < highest, NONE, np.arange(len(scores))), begins)


def observation_keys(observations: Array, seed: int) -> Array:
    """uint64[rows]: a seed for each decision, which follows from its observation and `seed` alone."""
    return observations.view(np.uint32).astype(np.uint64) @ game_seeds(seed, observations.shape[1], 2)


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _checked_masks(rules: Rules, masks: Any, rows: int) -> Array:
    masks = np.asarray(masks)
    if masks.dtype.kind == "f" and not np.isfinite(masks).all():
        raise InputError("an action mask holds 1 for a legal action and 0 for the rest, and this has a NaN or infinity")
    shape = (rows, layout_for(rules).actions)
    if masks.shape != shape:
        raise InputError(f"under {rules} the action masks have shape {shape}, and these have {masks.shape}")
    return np.require(masks, np.int8, ("C", "A", "W"))


class Player(Protocol):
    """An agent in one seat of one game."""

    def observe(self, event: Event) -> None:
        """Take note of a turn, as this seat saw it."""

    def act(self, observation: Mapping[str, Any]) -> int:
        """Choose an action, given `{"observation": ..., "action_mask": ...}`."""

    def end(self, won: bool) -> None:
        """The game is over."""


class Evaluator(ABC):
    """What a network makes of positions and moves. Search, advice and the protocol know a network by this alone."""

    rules: Rules

    @abstractmethod
    def win_chances(self, observations: Array) -> Array:
        """float32[rows, teams], summing to 1: the observer's team first, then each team to its left."""

    @abstractmethod
    def action_values(self, observations: Array) -> Array:
        """float32[rows, actions]: the chance that the mover's team wins after each action; NaN for an illegal one."""

    @abstractmethod
    def action_chances(self, observations: Array) -> Array:
        """float32[rows, actions]: how likely each action is to be the best; 0 for an illegal one."""

    @property
    def compiled(self) -> tuple[Array, Array, Array, Array] | None:
        """The tables, inputs, embedding and head that `value.evaluating` takes, if the network runs in kernels."""
        return None


class Agent(ABC):
    """A player for one set of rules. `name` is how it was spelled.

    To have a state, add `begin(seat)`, and override `observe` and `end` as needed. `seated.Seated` calls them.
    """

    def __init__(self, name: str, rules: Rules) -> None:
        self.name = name
        self.rules = rules

    def act(self, observation: Mapping[str, Any]) -> int:
        """Choose an action, given `{"observation": ..., "action_mask": ...}`."""
        if not isinstance(observation, Mapping) or not {"observation", "action_mask"} <= observation.keys():
            raise InputError('an observation is a mapping with "observation" and "action_mask"')
        view = np.asarray(observation["observation"])
        mask = np.asarray(observation["action_mask"])
        return int(self.act_batch(view[None], mask[None])[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        """float32[rows, observation], int8[rows, actions] -> int64[rows]."""
        observations = checked_observations(self.rules, observations)
        masks = _checked_masks(self.rules, masks, len(observations))
        actions = self.choose(observations, masks)
        if len(actions) and actions.min() < 0:
            raise InputError("the action mask is empty: this player is not to move")
        return actions

    @property
    def evaluator(self) -> Evaluator | None:
        """The network that the agent plays by, if it has one. A wrapper passes on that of the agent inside."""
        return None

    def player(self, seat: int, seed: int) -> Player:
        """A new object for one seat of one game."""
        player: Any = self.spawn(seed)
        if self.has_state:
            player.begin(seat)
        return player

    def reseed(self, seed: int) -> None:  # noqa: B027
        """Begin the agent's random stream anew, if it has one."""

    def close(self) -> None:  # noqa: B027
        """Stop any process that the agent has started."""

    def limit_moves(self, seconds: float) -> bool:
        """Ask the agent to fail by itself when a move takes longer. Returns whether it can."""
        return False

    @property
    def has_state(self) -> bool:
        """Whether each seat of each game needs an object of its own, which is told every turn."""
        return callable(getattr(self, "begin", None))

    def observe(self, event: Event) -> None:  # noqa: B027
        """An agent with a state is told each turn of its game."""

    def end(self, won: bool) -> None:  # noqa: B027
        """An agent with a state is told that its game is over."""

    def spawn(self, seed: int) -> "Agent":
        """A new object for one seat of one game."""
        player = copy.deepcopy(self)
        player.reseed(seed)
        return player

    def act_for(self, players: Sequence[Any], observations: Array, masks: Array) -> Array:
        """`act_batch`, where each row is for an object that `spawn` made."""
        actions = np.empty(len(players), np.int64)
        for row, player in enumerate(players):
            try:
                actions[row] = player.act_batch(observations[row : row + 1], masks[row : row + 1])[0]
            except AgentError as error:
                error.row = row
                raise
            except Exception as error:
                raise AgentError(f"agent {self.name} raised {cause_of(error)}", row) from error
        return actions

    @abstractmethod
    def choose(self, observations: Array, masks: Array) -> Array:
        """`act_batch`, on arrays that have been checked. A row with no legal action gets -1."""


class ValuedAgent(Agent, Evaluator):
    """An agent that is its own evaluator, as one that plays by a network is."""

    @property
    def evaluator(self) -> Evaluator:
        return self
