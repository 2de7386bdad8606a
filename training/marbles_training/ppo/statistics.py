"""PPO's columns in metrics.csv."""

LOSS_STATISTICS = ("policy_loss", "value_loss", "win_loss", "entropy", "kl", "clipped")
COLUMNS = (*LOSS_STATISTICS, "explained_variance", "learning_rate")
