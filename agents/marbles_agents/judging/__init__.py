"""Judging turns that were played: by how much one is worse than another, and why."""
