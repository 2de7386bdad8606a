"""How fast PPO learns. torch is imported only once something here runs."""

from .jobs import training
from .timing import Findings, Loop, Ratio, Sizes, rates

PEER_STEPS = 64  # of each environment in one batch


def _maskable_ppo(batch: int) -> Loop:
    """With large batches, four epochs and otherwise its defaults, on Marbles-v0 with experts."""
    import gymnasium
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env(
        lambda: gymnasium.make("marbles_envs:Marbles-v0", illegal_action="raise"), batch // PEER_STEPS, seed=0
    )
    model = MaskablePPO(
        "MultiInputPolicy", envs, n_steps=PEER_STEPS, batch_size=batch, n_epochs=4, seed=0, device="cpu"
    )

    def learn() -> float:
        model.learn(batch, reset_num_timesteps=False)
        return batch

    return learn


def ppo(sizes: Sizes, found: Findings) -> None:
    """Samples a second against MaskablePPO."""
    rate = rates({"ours": training("ppo", 1, vars(sizes)), "theirs": _maskable_ppo(sizes.peer_batch)}, sizes)
    found.ratios.append(Ratio("PPO, tock", "MaskablePPO", "samples/s", **rate))
