"""The policy network. It scores each legal move from that move's own features, in the light of the position."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from marbles_envs import InputError

_ROWS = 256  # torch compiles a bfloat16 product anew for each shape, so moves are padded to a multiple of this


class WhitenedLinear(nn.Linear):
    """A linear layer that learns as if its inputs were uncorrelated, which features are far from being.

    The whitening is applied to the weights, so it costs nothing per sample.
    """

    mean: Tensor
    whitening: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("whitening", torch.eye(inputs))

    @torch.no_grad()
    def adapt(self, sample: Tensor) -> None:
        """Fit the whitening to float32[rows, inputs]. Call it once, before training."""
        varies = sample.std(dim=0) > 1e-6
        values = sample[:, varies].double()
        mean = values.mean(dim=0)
        scale = values.std(dim=0) + 0.05
        eigenvalues, eigenvectors = torch.linalg.eigh(((values - mean) / scale).T.cov())
        whitening = (eigenvectors * (eigenvalues + 0.1).rsqrt()) @ eigenvectors.T / scale
        index = varies.nonzero()
        self.mean[varies] = mean.float()
        self.whitening[index, index.T] = whitening.float()
        self.weight[:, ~varies] = 0  # a feature that these rules never use must do no harm under house rules that do

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the plain linear layer that this one equals."""
        weight = self.weight @ self.whitening
        return weight, self.bias - weight @ self.mean

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, *self.folded())


class OutputLinear(nn.Linear):
    """A last layer. It works in float32 always, since what matters is small differences among its outputs."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


class Network(nn.Module):
    """(positions[rows, P], moves[moves, M], owners[moves]) -> (scores[moves], win logits[rows, teams]).

    A user's own network takes and returns the same.
    """

    def __init__(self, position_size: int, move_size: int, teams: int, width: int, move_width: int) -> None:
        super().__init__()
        self.sizes = {"width": width, "move_width": move_width}
        self.position = WhitenedLinear(position_size, width)
        self.context = nn.Linear(width, move_width)
        self.win = OutputLinear(width, teams)
        self.move = WhitenedLinear(move_size, move_width)
        self.mix = nn.Linear(move_width, move_width // 2)
        self.score = OutputLinear(move_width // 2, 1)

    def adapt(self, positions: Tensor, moves: Tensor) -> None:
        self.position.adapt(positions)
        self.move.adapt(moves)

    def forward(self, positions: Tensor, moves: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        spare = -len(moves) % _ROWS if torch.is_autocast_enabled("cpu") else 0
        if spare:
            padded = moves.new_empty((len(moves) + spare, moves.shape[1]), dtype=torch.bfloat16)
            padded[:-spare] = moves
            padded[-spare:] = 0
            scores, win_logits = self.forward(positions, padded, functional.pad(owners, (0, spare)))
            return scores[:-spare], win_logits
        position = self.position(positions).relu_()
        move = self.move(moves).add_(self.context(position).index_select(0, owners)).relu_()
        return self.score(self.mix(move).relu_()).squeeze(1), self.win(position)


def log_probs(scores: Tensor, owners: Tensor, rows: int) -> Tensor:
    """A log-softmax over the moves of each row. Only legal moves are there, so nothing needs masking."""
    highest = scores.new_zeros(rows).scatter_reduce(0, owners, scores.detach(), "amax", include_self=False)
    shifted = scores - highest.index_select(0, owners)
    totals = scores.new_zeros(rows).index_add(0, owners, shifted.exp())
    return shifted - totals.index_select(0, owners).log()


class _DetachingCopies(TorchFunctionMode):
    """torch will not deep-copy a tensor that a forward pass made, as one that a network keeps for a plot."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def copy_network(network: nn.Module) -> nn.Module:
    """A deep copy, whatever tensors the network keeps on itself."""
    try:
        with _DetachingCopies():
            return copy.deepcopy(network)
    except TypeError as error:
        way_out = "Keep open files, locks and the like outside it"
        raise InputError(f"the network {type(network).__name__} cannot be copied: {error}. {way_out}") from None


def _plain(layer: WhitenedLinear) -> nn.Linear:
    with torch.autocast(layer.weight.device.type, enabled=False):
        weight, bias = layer.folded()
    plain = nn.Linear(layer.in_features, layer.out_features, device="meta")  # so that it draws no random numbers
    plain.weight = nn.Parameter(weight.detach())
    plain.bias = nn.Parameter(bias.detach())
    return plain


def frozen(network: nn.Module) -> nn.Module:
    """A copy for playing: plain linear layers, and no gradients."""
    result = copy_network(network).eval()
    for parent in list(result.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, WhitenedLinear):
                setattr(parent, name, _plain(layer))
    return result.requires_grad_(False)
