"""Plumbing that knows nothing of the games: errors, typed values, files and threads."""
