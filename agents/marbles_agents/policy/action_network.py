"""The network for the raw features: two hidden layers on the observation, and one output for each action."""

import torch
from torch import Tensor, nn

from .network import OutputLinear, WhitenedLinear


class ActionNetwork(nn.Module):
    """Takes and returns what `Network` does. A move's features say which action it is, and nothing else."""

    def __init__(self, position_size: int, actions: int, teams: int, width: int, move_width: int) -> None:
        super().__init__()
        self.sizes = {"width": width, "move_width": move_width}
        self.position = WhitenedLinear(position_size, width)
        self.win = OutputLinear(width, teams)
        self.mix = nn.Linear(width, move_width)
        self.score = OutputLinear(move_width, actions)

    def adapt(self, positions: Tensor, moves: Tensor) -> None:
        self.position.adapt(positions)

    def forward(self, positions: Tensor, moves: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        position = self.position(positions).relu_()
        logits = self.score(self.mix(position).relu_())
        count = self.score.out_features
        with torch.autocast(moves.device.type, enabled=False):
            actions = moves @ torch.arange(count, dtype=moves.dtype, device=moves.device)  # far quicker than argmax
        return logits.flatten().index_select(0, owners * count + actions.long()), self.win(position)
