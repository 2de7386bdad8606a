"""A master whose network is a user's torch module. It has the built-in one's inputs, and chooses as that does."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import nn

from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import checked_observations
from marbles_envs.layout import layout_for

from ..agent import ValuedAgent, best_moves, mismatch, softmax
from ..parts import OwnPart
from ..value.agent import TEMPERATURE
from ..value.evaluating import WON
from ..value.move_inputs import move_inputs
from .master_files import KIND, MET, Sizes
from .network import frozen
from .torch_agent import own_network, picklable, set_weights
from .torch_settings import for_building, for_playing

MasterFactory: TypeAlias = Callable[[int, int], nn.Module]  # (inputs, teams)
_ROWS_AT_ONCE = 256
_AFTERSTATES_AT_ONCE = 1024  # on a CPU, so that a network's activations stay small
_NEARLY_1 = np.nextafter(np.float32(1), np.float32(0))


class Judged(NamedTuple):
    """A row for each afterstate."""

    chances: Array  # float32[afterstates, teams], the mover's team first
    log_odds: Array  # of the mover's team. WON for a win, and less for any other


def logits_of(network: nn.Module, device: torch.device, inputs: Array) -> Array:
    """float32[afterstates, teams], for int64[afterstates, any] that has rows."""
    given = torch.from_numpy(inputs).to(device)
    with torch.no_grad():
        parts = [network(part) for part in given.split(_AFTERSTATES_AT_ONCE if given.is_cpu else len(given))]
    return torch.cat(parts).float().cpu().numpy()


def judged(logits: Array, wins: Array) -> Judged:
    """The network is not believed where bool `wins` is true. A team that the game lacks has a logit of -inf."""
    logits = np.where(wins[:, None], np.eye(1, logits.shape[1], dtype=np.float32) * WON, logits)
    log_odds = logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)
    return Judged(softmax(logits), np.where(wins, WON, np.minimum(log_odds, WON - 1)).astype(np.float32))


def master_network(factory: MasterFactory, sizes: Sizes) -> nn.Module:
    """With fresh weights."""
    return own_network(OwnPart.of(factory, "network"), sizes.inputs, sizes.teams)


class TorchMaster(ValuedAgent):
    """Plays the move after which a copy of `network` with these `tensors` gives its team the best chance.

    It runs in float32 on one CPU thread. An input that training never met is left out, so it changes nothing.
    """

    kind = KIND
    repeatable = True

    def __init__(
        self, name: str, rules: Rules, network: nn.Module, groups: tuple[str, ...], tensors: dict[str, Array]
    ) -> None:
        super().__init__(name, rules)
        self.groups = groups
        self._unknown = np.append(~tensors[MET], False)  # the padding names this last one
        with for_building():
            self.network = frozen(network).cpu().float()
            set_weights(self.network, {key: tensor for key, tensor in tensors.items() if key != MET})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"network": picklable(self.network)}

    def _logits(self, inputs: Array) -> Array:
        inputs = inputs.astype(np.int64)
        unknown = self._unknown[inputs]
        inputs[unknown] = NONE
        rows = np.flatnonzero(unknown.any(axis=1))  # in which the padding must come last again
        inputs[rows] = np.take_along_axis(inputs[rows], np.argsort(inputs[rows] == NONE, kind="stable"), axis=1)
        with for_playing(makes_tensors=True):
            logits = logits_of(self.network, torch.device("cpu"), inputs)
        if logits.ndim != 2 or len(logits) != len(inputs) or not np.isfinite(logits).all():
            raise InputError(f"the network of {self.name} must return finite logits of shape (afterstates, teams)")
        return logits[:, : self.rules.teams]

    def _evaluate(self, observations: Array) -> tuple[Array, Array]:
        """float32[rows, actions] log odds, -inf for an illegal action; and float32[rows, teams] `win_chances`."""
        log_odds = np.full((len(observations), layout_for(self.rules).actions), -np.inf, np.float32)
        chances = np.empty((len(observations), self.rules.teams), np.float32)
        for first in range(0, len(observations), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            try:
                inputs, owners, actions, wins = move_inputs(observations[rows], self.rules, self.groups)
            except InputError:
                move_inputs(observations[: rows.stop], self.rules, (), False)  # to name the batch's own row
                raise
            found, moves = judged(self._logits(inputs), wins), actions != NONE
            log_odds[rows][owners[moves], actions[moves]] = found.log_odds[moves]
            chances[rows] = found.chances[best_moves(found.log_odds, owners)]
        return log_odds, chances

    def choose(self, observations: Array, masks: Array) -> Array:
        log_odds = self._evaluate(observations)[0]
        if len(wrong := np.flatnonzero(((masks != 0) & np.isneginf(log_odds)).any(axis=1))):
            raise mismatch(self.rules, int(wrong[0]))
        return np.where(masks.any(axis=1), np.where(masks, log_odds, -np.inf).argmax(axis=1), NONE)

    def win_chances(self, observations: Array) -> Array:
        """For a mover, after its best move; for any other seat, as the game stands."""
        observations = checked_observations(self.rules, observations)
        chances = self._evaluate(observations)[1]
        at_home = layout_for(self.rules).fields(observations)["at_home"]
        home: Any = np.isclose(at_home, 1).reshape(len(chances), self.rules.team_size, self.rules.teams).all(axis=1)
        return np.where(home.any(axis=1, keepdims=True), home, chances)

    def action_values(self, observations: Array) -> Array:
        """Only a win has the value 1."""
        log_odds = self._evaluate(checked_observations(self.rules, observations))[0]
        values = np.where(log_odds == WON, 1, np.minimum((1 + np.tanh(log_odds / 2)) / 2, _NEARLY_1))
        return np.where(np.isneginf(log_odds), np.nan, values).astype(np.float32)

    def action_chances(self, observations: Array) -> Array:
        log_odds = self._evaluate(checked_observations(self.rules, observations))[0]
        legal = np.isfinite(log_odds)
        return softmax(np.maximum(log_odds, -1e30) / np.float32(TEMPERATURE)) * legal
