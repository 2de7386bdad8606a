"""Plumbing that knows nothing of the games: errors, typed values, files, threads and compiling."""
