"""The master: a network that judges the position after each move, its compiled play, and its files."""
