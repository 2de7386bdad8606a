"""A small actor for other libraries, on the observation that `features` gives."""

from typing import Any

import torch
from torch import Tensor, nn

_GAP = 30  # an action with no row is this far below every score. A wider gap would underflow, which makes exp slow


class MoveScorer(nn.Module):
    """Scores each legal move from its own features, in the light of the position. Padding costs it no work.

    `(position[..., P], moves[..., max_moves, M], move_actions[..., max_moves]) -> logits[..., actions]`.
    `space` is the observation space of one game, and `width` that of the hidden layers.
    """

    def __init__(self, space: Any, width: int = 64) -> None:
        super().__init__()
        self.actions = space["action_mask"].shape[0]
        self.position = nn.Sequential(nn.Linear(space["position"].shape[0], width), nn.ReLU(), nn.Linear(width, width))
        self.move = nn.Linear(space["moves"].shape[1], width)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))

    def forward(self, position: Tensor, moves: Tensor, move_actions: Tensor) -> Tensor:
        context = self.position(position.reshape(-1, position.shape[-1]))
        actions = move_actions.reshape(len(context), -1).long()
        owners, slots = torch.nonzero(actions >= 0, as_tuple=True)
        described = moves.reshape(*actions.shape, -1)[owners, slots]
        scores = self.score(self.move(described) + context.index_select(0, owners)).squeeze(1)
        lowest = float(scores.detach().min()) if len(scores) else 0.0
        logits = scores.new_full((len(context), self.actions), lowest - _GAP)
        logits[owners, actions[owners, slots]] = scores
        return logits.reshape(*position.shape[:-1], self.actions)
