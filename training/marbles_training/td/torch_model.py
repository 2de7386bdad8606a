"""A user's torch network in training: its weights, their average, and Adam. It takes the place of `model.Model`."""

import functools

import numpy as np
import torch
from torch import nn

from marbles_agents.parts import OwnPart
from marbles_agents.policy.master_files import MET, Sizes
from marbles_agents.policy.network import frozen
from marbles_agents.policy.torch_agent import set_weights, weights_of
from marbles_agents.policy.torch_master import logits_of, master_network
from marbles_envs import InputError
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import game_seeds

from ..job.adam import Adam
from ..job.tensors import Tensors, under, within
from ..job.torch_setup import find_device, seed_cpu
from .model import DIVERGED, share_in_average
from .torch_games import Network, padded

_DROPOUT_STREAM = 8


class TorchModel:
    """Every rank takes the whole of each step, as with a built-in network of the usual size."""

    def __init__(self, part: OwnPart, sizes: Sizes, seed: int, device: str) -> None:
        self._part, self._seed, self._device = part, seed, find_device(device)
        seed_cpu(seed)
        network = master_network(part, sizes).to(self._device, torch.float32).eval()
        self._try_out(network, sizes)
        self.network = network
        self.playing = self._playing(network)
        self.steps = self._averaged_at = 0
        self._adam = Adam(network)
        self._mean = weights_of(network)
        self._met = np.zeros(sizes.inputs + 1, bool)  # the padding names this last one

    def _try_out(self, network: nn.Module, sizes: Sizes) -> None:
        """A wrong shape would otherwise be broadcast and never show. This also gives lazy layers their weights."""
        inputs = torch.arange(sizes.inputs - 11 * 13, sizes.inputs, device=self._device).reshape(11, 13)
        inputs[1:, -2:] = NONE
        logits = self._part.call(network, inputs)
        found = logits.detach().float().cpu() if isinstance(logits, torch.Tensor) else logits
        self._part.numbers(found, "logits", (len(inputs), sizes.teams), network.forward)
        if not getattr(logits, "requires_grad", False):
            raise self._part.wrong("must return a tensor that depends on parameters to learn", network.forward)
        if endless := [name for name, array in weights_of(network).items() if not np.isfinite(array).all()]:
            raise self._part.wrong(f"has a NaN or an infinity in {endless[0]}. Give such a buffer persistent=False")

    def _playing(self, network: nn.Module) -> Network:
        def checked(inputs: Array) -> Array:
            logits = self._part.call(functools.partial(logits_of, network, self._device), inputs)
            if not np.isfinite(logits).all():
                raise InputError(DIVERGED)
            return logits

        return checked

    def earlier(self, weights: Tensors) -> Network:
        """What plays by weights that `averaged` gave."""
        network = frozen(self.network)
        set_weights(network, _without_met(weights))
        return self._playing(network)

    def begin(self, weights: Tensors) -> None:
        """From what `averaged` gave in another run."""
        set_weights(self.network, _without_met(weights))
        self._mean, self._met[:-1] = weights_of(self.network), weights[MET]

    def step(self, samples: Array, batch: Array, rate: float) -> float:
        """One step on the cross-entropy. Returns the summed squared errors of the seats' own chances."""
        seed_cpu(int(game_seeds(self._seed, 1, _DROPOUT_STREAM, self.steps)[0]))  # so that no stream need be saved
        inputs = padded(samples, batch)
        self._met[inputs] = True
        logits = self._part.call(self.network.train(), torch.from_numpy(inputs).to(self._device))
        self.network.eval()
        absent = np.arange(logits.shape[1]) >= samples["teams"][batch, None]
        targets = torch.from_numpy(np.where(absent, 0, samples["target"][batch, : logits.shape[1]])).to(self._device)
        logits = logits.float().masked_fill(torch.from_numpy(absent).to(self._device), -1e9)
        loss = nn.functional.cross_entropy(logits, targets)
        gradients = torch.autograd.grad(loss, self._adam.parameters, materialize_grads=True)
        self._adam.step([gradient.to_dense().contiguous() for gradient in gradients], rate)
        self.steps += 1
        return float((logits.detach().softmax(dim=1)[:, 0] - targets[:, 0]).square().sum())

    def average(self) -> None:
        share, self._averaged_at = np.float32(share_in_average(self.steps, self._averaged_at)), self.steps
        for name, latest in weights_of(self.network).items():
            if not np.isfinite(latest).all():
                raise InputError(DIVERGED)
            mean = self._mean[name]
            self._mean[name] = np.asarray(mean + (latest - mean) * share) if latest.dtype.kind == "f" else latest

    def averaged(self) -> Tensors:
        return self._mean | {MET: self._met[:-1].copy()}

    def tensors(self) -> Tensors:
        own = {"met": self._met.copy(), "steps": np.array([self.steps])}
        moments = {name: array.copy() for name, array in self._adam.tensors().items()}
        return own | moments | under("latest", weights_of(self.network)) | under("mean", self._mean)

    def restore(self, tensors: Tensors) -> None:
        set_weights(self.network, within("latest", tensors))
        self._adam.restore(tensors)
        self._mean, self._met[:] = within("mean", tensors), tensors["met"]
        self.steps = self._averaged_at = int(tensors["steps"][0])


def _without_met(weights: Tensors) -> Tensors:
    return {name: array for name, array in weights.items() if name != MET}
