"""Who sits where in the games that are played to learn from."""
