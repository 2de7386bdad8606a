"""The network for the sparse features. As in the master, the first layer is a sum of rows, and a move changes few."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..features.sparse import INPUTS
from .network import OutputLinear, WhitenedLinear

_FIRST_ROWS = 0.03  # the spread of the first weights


class SparseLinear(nn.Module):
    """A first layer whose first `listed` columns are a list of sparse inputs. Any others are ordinary features."""

    def __init__(self, columns: int, listed: int, outputs: int) -> None:
        super().__init__()
        self.listed = listed
        self.rows = nn.Parameter(torch.randn(1 + INPUTS, outputs) * _FIRST_ROWS)
        self.rest = WhitenedLinear(columns - listed, outputs) if columns > listed else None

    def adapt(self, sample: Tensor) -> None:
        if self.rest is not None:
            self.rest.adapt(sample[:, self.listed :])

    def sum_of(self, lists: Tensor) -> Tensor:
        """For each list, the sum of its inputs' rows, each with its sign."""
        if torch.jit.is_tracing():  # ONNX has no bags
            return (functional.embedding(lists.abs().long(), self.rows) * lists.sign().unsqueeze(2)).sum(dim=1)
        owners, places = lists.nonzero(as_tuple=True)
        entries = lists[owners, places]
        offsets = torch.searchsorted(owners.contiguous(), torch.arange(len(lists), device=lists.device))
        return functional.embedding_bag(
            entries.abs().long(), self.rows, offsets, mode="sum", per_sample_weights=entries.sign()
        )

    def forward(self, input: Tensor) -> Tensor:
        total = self.sum_of(input[:, : self.listed])
        return total if self.rest is None else total + self.rest(input[:, self.listed :])


class SparseNetwork(nn.Module):
    """Takes and returns what `Network` does. A move is scored by the position after it."""

    def __init__(self, position_size: int, move_size: int, teams: int, width: int, move_width: int) -> None:
        super().__init__()
        self.sizes = {"width": width, "move_width": move_width}
        self.position = SparseLinear(position_size, move_size, width)  # both lists are equally long
        self.win = OutputLinear(width, teams)
        self.mix = nn.Linear(width, move_width)
        self.score = OutputLinear(move_width, 1)

    def adapt(self, positions: Tensor, moves: Tensor) -> None:
        self.position.adapt(positions)

    def forward(self, positions: Tensor, moves: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        before = self.position(positions)
        after = (before.index_select(0, owners) + self.position.sum_of(moves)).relu_()
        return self.score(self.mix(after).relu_()).squeeze(1), self.win(before.relu())
