"""Agents as files for other runtimes."""
