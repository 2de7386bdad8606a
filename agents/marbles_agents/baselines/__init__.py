"""The scripted players: random, greedy and expert."""
