"""The PPO loss."""

import torch
from torch import Tensor, nn

from marbles_agents.policy.network import log_probs

from .rollout import Minibatch


def ppo_loss(
    actor: nn.Module,
    critic: nn.Module,
    batch: Minibatch,
    advantage_scale: float,
    clip: float,
    entropy_weight: float,
    values_only: bool,
) -> tuple[Tensor, Tensor]:
    """The loss, and LOSS_STATISTICS. `advantage_scale` brings advantages to unit size."""
    logits, win_logits = actor(batch.positions, batch.moves, batch.owners)
    move_log_probs = log_probs(logits, batch.owners, len(batch.positions))
    row_weights = batch.learner / batch.learner.sum().clamp(min=1)  # a mean over the learner's own decisions

    log_ratio = move_log_probs.index_select(0, batch.chosen) - batch.log_prob
    ratio = log_ratio.exp()
    advantages = batch.advantages * advantage_scale
    surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    policy_loss = -row_weights @ surrogate
    entropy = -row_weights.index_select(0, batch.owners) @ (move_log_probs.exp() * move_log_probs)

    value_loss = (critic(batch.critic_inputs) - batch.returns).square().mean()
    win_loss = _win_loss(win_logits, batch)

    policy_weight = 0 if values_only else 1
    loss = policy_weight * (policy_loss - entropy_weight * entropy) + value_loss + win_loss
    with torch.no_grad():
        approx_kl = row_weights @ (ratio - 1 - log_ratio)
        clip_fraction = row_weights @ ((ratio - 1).abs() > clip).float()
        return loss, torch.stack([policy_loss, value_loss, win_loss, entropy, approx_kl, clip_fraction])


def _win_loss(win_logits: Tensor, batch: Minibatch) -> Tensor:
    """The policy's own chance of winning learns from the critic's returns, in games among equals if there are any."""
    teams = win_logits.shape[1]
    chances = (batch.returns[:, 1, :teams] * (teams - 1) + 1).clamp(min=1e-4)
    targets = chances / chances.sum(dim=1, keepdim=True)
    errors = nn.functional.cross_entropy(win_logits, targets, reduction="none")
    counted = batch.self_play if batch.self_play.any() else batch.learner
    return counted @ errors / counted.sum().clamp(min=1)
