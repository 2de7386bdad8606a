"""The PPO loss."""

import torch
from torch import Tensor, nn

from marbles_agents.policy.network import log_chances

from .rollout import Minibatch

STATISTICS = ("policy_loss", "value_loss", "win_loss", "entropy", "kl", "clipped")


def ppo_loss(
    actor: nn.Module, critic: nn.Module, batch: Minibatch, scale: float, clip: float, entropy_weight: float, steer: bool
) -> tuple[Tensor, Tensor]:
    """The loss, and STATISTICS. `scale` brings advantages to unit size. Without `steer` only values are learned."""
    scores, win_logits = actor(batch.positions, batch.moves, batch.owners)
    log_chance = log_chances(scores, batch.owners, len(batch.positions))
    weights = batch.learner / batch.learner.sum().clamp(min=1)

    log_ratio = log_chance.index_select(0, batch.chosen) - batch.log_chance
    ratio, advantages = log_ratio.exp(), batch.advantages * scale
    policy_loss = -weights @ torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    entropy = -weights.index_select(0, batch.owners) @ (log_chance.exp() * log_chance)

    value_loss = (critic(batch.critic_inputs) - batch.returns).square().mean()

    # The policy's own chance of winning learns from the critic's returns, in games among equals where there are any.
    teams = win_logits.shape[1]
    chances = (batch.returns[:, 1, :teams] * (teams - 1) + 1).clamp(min=1e-4)
    errors = nn.functional.cross_entropy(win_logits, chances / chances.sum(dim=1, keepdim=True), reduction="none")
    counted = batch.self_play if batch.self_play.any() else batch.learner
    win_loss = counted @ errors / counted.sum().clamp(min=1)

    loss = steer * (policy_loss - entropy_weight * entropy) + value_loss + win_loss
    with torch.no_grad():
        kl, clipped = weights @ (ratio - 1 - log_ratio), weights @ ((ratio - 1).abs() > clip).float()
        return loss, torch.stack([policy_loss, value_loss, win_loss, entropy, kl, clipped])
