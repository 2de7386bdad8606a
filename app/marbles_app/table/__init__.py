"""The table for people: a game and its seats, and the browser and terminal that show it."""
