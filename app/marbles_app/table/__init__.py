"""The table for people: a game session, and the browser and terminal that show it."""
