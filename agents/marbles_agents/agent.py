"""What every agent offers. An agent is given observations and nothing else, so none can see hidden cards."""

import copy
import os
import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, Self

import numpy as np

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.events import Event
from marbles_envs.games import Games, checked_observations, game_seeds
from marbles_envs.history import FIELDS, history_of
from marbles_envs.layout import layout_for

_CALLERS = (os.path.join(os.path.dirname(__file__), ""), "importlib", os.path.join("torch", "nn", ""))  # of users' code
_DETERMINIZATIONS = 4
_ROWS_AT_ONCE = 64  # each becomes a game for every legal action


class AgentError(InputError):
    """An agent raised, or picked an illegal action. `row` is the observation's place in its batch, or the game."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


def cause_of(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code, which begins where this package's ends."""
    frames = traceback.extract_tb(error.__traceback__)
    files = [frame.filename for frame in frames]
    first = next((file for file in files if not any(callers in file for callers in _CALLERS)), None)
    own = [frame for frame in frames if frame.filename == first]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    text = " ".join(str(error).split())[:300]
    return f"{type(error).__name__}{': ' if text else ''}{text}{where}"


@contextmanager
def blaming(who: str, row: int) -> Iterator[None]:
    """Whatever an agent raises inside becomes an AgentError about `row`."""
    try:
        yield
    except AgentError as error:
        error.row = row
        raise
    except Exception as error:
        raise AgentError(f"{who} raised {cause_of(error)}", row) from error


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
    return masks.astype(np.int8, order="C")


class Evaluator(ABC):
    """What a network makes of positions and moves. Search, advice and the protocol know a network by this alone."""

    rules: Rules

    @abstractmethod
    def win_chances(self, observations: Array) -> Array:
        """float32[rows, teams], summing to 1: the observer's team first, then each team to its left."""

    @abstractmethod
    def action_chances(self, observations: Array) -> Array:
        """float32[rows, actions]: how likely each action is to be the best; 0 for an illegal one."""

    def action_values(self, observations: Array) -> Array:
        """float32[rows, actions]: the chance that the mover's team wins after each action; NaN for an illegal one.

        Unless the network evaluates afterstates itself, each action is played in a few determinizations, which follow
        from the observation alone, and `win_chances` is asked about the result.
        """
        observations = checked_observations(self.rules, observations)
        values = np.zeros((len(observations), layout_for(self.rules).actions), np.float32)
        for start in range(0, len(observations), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            for seed in range(_DETERMINIZATIONS):
                games = Games.guessed(self.rules, observations[part], observation_keys(observations[part], seed))
                legal = games.observe(seats=0)[1] != 0
                rows, actions = np.nonzero(legal)
                games = games.take(rows)
                games.step(actions)
                values[part][legal] += _chance_of_team_0(self, games) / _DETERMINIZATIONS
            values[part][~legal] = np.nan
        return values

    @property
    def compiled(self) -> tuple[Array, Array, Array, Array] | None:
        """The tables, inputs, embedding and head that `value.evaluating` takes, if the network runs in kernels."""
        return None


def _chance_of_team_0(evaluator: Evaluator, games: Games) -> Array:
    """The mean of two views: seat 0 knows which cards it kept, and the next mover's is the one that networks learn."""
    teams = games.rules.teams
    chances = np.where(games.winner == NONE, 1 / teams, games.winner == 0)
    if len(rows := np.flatnonzero(~games.over)):
        own = evaluator.win_chances(games.observe(rows, 0)[0])[:, 0]
        movers = evaluator.win_chances(games.observe(rows)[0])[np.arange(len(rows)), -games.to_move[rows] % teams]
        chances[rows] = (own + movers) / 2
    return chances


class Player(Protocol):
    """An agent in one seat of one game."""

    @property
    def evaluator(self) -> Evaluator | None:
        """The agent's network, with whatever this player has been told."""

    def observe(self, event: Event) -> None:
        """Take note of a turn, as this seat saw it."""

    def act(self, observation: Mapping[str, Any]) -> int:
        """Choose an action, given `{"observation": ..., "action_mask": ...}`."""

    def act_in_doubt(self, observations: Array, masks: Array) -> int:
        """The same, given several observations of which any may be the true one."""

    def end(self, won: bool) -> None:
        """The game is over."""


class Agent(ABC):
    """A player for one set of rules. `name` is how it was spelled.

    An agent can be pickled, shared among threads and used in worker processes. Ours raise an InputError for an
    observation that their rules cannot give, or a mask that offers an illegal action. A mask may be narrowed.

    To hear a game's events, add `begin(seat)`, and override `observe` and `end` as needed. `seated.Seated` calls them.

    Attributes:
        kind: its key in `kinds.KINDS`, if it is a trained network that can be exported.
        repeatable: whether its choice follows from what it is shown alone, so that asking it leaves it as it was.
        history_turns: if it is not 0, `act_batch` and `choose` get `history=`, with so many of the latest turns.
    """

    kind: str | None = None
    repeatable = False
    history_turns = 0

    def __init__(self, name: str, rules: Rules) -> None:
        self.name = name
        self.rules = rules

    def act(self, observation: Mapping[str, Any]) -> int:
        """Choose an action, given `{"observation": ..., "action_mask": ...}`, and perhaps `"history"`."""
        if not isinstance(observation, Mapping) or not {"observation", "action_mask"} <= observation.keys():
            raise InputError('an observation is a mapping with "observation" and "action_mask"')
        view = np.asarray(observation["observation"])
        mask = np.asarray(observation["action_mask"])
        if self.history_turns and "history" in observation:
            return int(self.act_batch(view[None], mask[None], history=np.asarray(observation["history"])[None])[0])
        return int(self.act_batch(view[None], mask[None])[0])

    def act_batch(self, observations: Array, masks: Array, history: Array | None = None) -> Array:
        """Choose many: float32[rows, observation], int8[rows, actions] -> int64[rows].

        `history` is uint8[rows, turns, fields], and only an agent with `history_turns` reads it.
        """
        observations = checked_observations(self.rules, observations)
        masks = _checked_masks(self.rules, masks, len(observations))
        actions = self.choose(observations, masks, **({"history": history} if self.history_turns else {}))
        if len(actions) and actions.min() < 0:
            raise InputError("the action mask is empty: this player is not to move")
        return actions

    @abstractmethod
    def choose(self, observations: Array, masks: Array) -> Array:
        """`act_batch`, on arrays that have been checked. A row with no legal action gets -1."""

    def act_in_doubt(self, observations: Array, masks: Array) -> int:
        """One action for several observations with the same mask, as when it is not known which cards were played.

        They vote. But that would take the errors out of a level, so an agent with a network is asked about just one:
        where that network comes nearest to its mean opinion.
        """
        rows = np.arange(1 if self.one_by_one else len(masks))
        if len(masks) > 1 and self.evaluator:
            log_chances = np.log(self.evaluator.action_chances(observations)[:, masks[0] != 0] + 1e-30)
            mean = log_chances.mean(axis=0)
            rows = np.lexsort(((log_chances - mean).std(axis=1), -mean[log_chances.argmax(axis=1)]))[:1]
        return Counter(self.act_batch(observations[rows], masks[rows]).tolist()).most_common(1)[0][0]

    def act_on_features(self, feature_set: Any, features: Any, rows: Array) -> Array | None:
        """Its actions where bool `rows` is true, from features that a trainer has anyway. None if it reads others."""
        return None

    @property
    def one_by_one(self) -> bool:
        """Whether a batch takes it as long as its rows would one at a time."""
        return False

    @property
    def evaluator(self) -> Evaluator | None:
        """The network that the agent plays by, if it has one. A wrapper passes on that of the agent inside."""
        return None

    def win_chances(self, observations: Array) -> Array:
        """Each team's chance by the agent's network: float32[rows, teams], the observer's team first."""
        return self._needed_evaluator().win_chances(observations)

    def action_values(self, observations: Array) -> Array:
        """The chance that the mover's team wins after each action: float32[rows, actions], NaN for an illegal one."""
        return self._needed_evaluator().action_values(observations)

    def _needed_evaluator(self) -> Evaluator:
        if self.evaluator is None:
            raise InputError(f"agent {self.name} has no network, and so states no chances. Ask master, or a policy")
        return self.evaluator

    @property
    def without_search(self) -> "Agent":
        """The agent that a search looks ahead with. Any other is its own."""
        return self

    def warm_up(self) -> None:
        """Do now whatever would slow its first move down. This changes none of its moves."""
        if self.evaluator and (evaluator := (self.player(0, 0) if self.has_state else self).evaluator):
            evaluator.action_chances(Games.new(self.rules, [0]).observe()[0])

    def reseed(self, seed: int) -> None:  # noqa: B027
        """Begin the agent's random stream anew, if it has one."""

    def close(self) -> None:  # noqa: B027
        """Stop any process that the agent has started."""

    def limit_moves(self, seconds: float) -> bool:
        """Ask the agent to fail by itself when a move takes longer. Returns whether it can."""
        return False

    @property
    def hears_events(self) -> bool:
        """Whether each seat of each game needs an object of its own, which is told every turn."""
        return callable(getattr(self, "begin", None))

    @property
    def has_state(self) -> bool:
        """Whether the course of a game matters to it: it hears events, or reads a history."""
        return self.hears_events or bool(self.history_turns)

    def player(self, seat: int, seed: int) -> Player:
        """A new object for one seat of one game."""
        player: Any = self.spawn(seed)
        if self.has_state:
            player.begin(seat)
        return player

    def spawn(self, seed: int) -> "Agent":
        """An object for one seat of one game, which has yet to be told its seat."""
        if self.history_turns:
            return HistoryKeeper(self.duplicate(seed) if self.hears_events else self)
        return self.duplicate(seed)

    def duplicate(self, seed: int) -> "Agent":
        """A copy with a random stream of its own."""
        player = copy.deepcopy(self) if self.has_state else copy.copy(self)
        player.reseed(seed)
        return player

    def observe(self, event: Event) -> None:  # noqa: B027
        """An agent with a state is told each turn of its game."""

    def end(self, won: bool) -> None:  # noqa: B027
        """An agent with a state is told that its game is over."""

    def act_for(self, players: Sequence[Any], observations: Array, masks: Array) -> Array:
        """`act_batch`, where each row is for one of its own players."""
        if self.history_turns and not self.hears_events:
            return self.act_batch(observations, masks, history=self.histories_of(players))
        actions = np.empty(len(players), np.int64)
        for row, player in enumerate(players):
            with blaming(f"agent {self.name}", row):
                actions[row] = player.act_batch(observations[row : row + 1], masks[row : row + 1])[0]
        return actions

    def histories_of(self, players: Sequence[Any]) -> Array:
        """uint8[players, history_turns, fields]: what each of its own players has seen. None has seen nothing."""
        histories = np.zeros((len(players), self.history_turns, FIELDS), np.uint8)
        for row, player in enumerate(players if self.history_turns else ()):
            if isinstance(player, HistoryKeeper):
                histories[row] = player.history(1)
        return histories

    def recalling(self, histories: Array) -> "Agent":
        """The same agent, to be asked about observations whose histories are uint8[rows, turns, fields].

        A single history stands for every row.
        """
        return self


class HistoryKeeper(Agent):
    """One seat of one game for an agent that reads a history, which this makes of the events that it is told."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.name, agent.rules)
        self._agent: Any = agent
        self._seat = 0
        self._events: list[Event] = []

    def history(self, rows: int) -> Array:
        return np.tile(history_of(self.rules, self._events, self._seat, self._agent.history_turns), (rows, 1, 1))

    @property
    def one_by_one(self) -> bool:
        return self._agent.one_by_one

    @property
    def evaluator(self) -> Evaluator | None:
        return self._agent.evaluator and self._agent.recalling(self.history(1)).evaluator

    def begin(self, seat: int) -> None:
        self._seat, self._events = seat, []
        if self._agent.hears_events:
            self._agent.begin(seat)

    def observe(self, event: Event) -> None:
        self._events = [*self._events, event][-self._agent.history_turns :]
        if self._agent.hears_events:
            self._agent.observe(copy.deepcopy(event))

    def end(self, won: bool) -> None:
        if self._agent.hears_events:
            self._agent.end(won)

    def choose(self, observations: Array, masks: Array) -> Array:
        return self._agent.act_batch(observations, masks, history=self.history(len(masks)))


class ValuedAgent(Evaluator, Agent):
    """An agent that is its own evaluator, as one that plays by a network is."""

    def __copy__(self) -> Self:
        """With the same network, which would otherwise go the way of a pickle."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    @property
    def evaluator(self) -> Evaluator:
        return self
