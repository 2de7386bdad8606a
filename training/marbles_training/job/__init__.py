"""What every algorithm shares: its config, the folder, checkpoints, metrics, ranks, rating and stopping."""
