"""What every algorithm shares: the recipe, the folder, checkpoints, metrics, ranks, rating and stopping."""
