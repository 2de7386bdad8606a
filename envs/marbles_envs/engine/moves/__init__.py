"""Which moves are legal, and what each does to the board."""
