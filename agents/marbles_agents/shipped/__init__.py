"""The trained agents that come with the package."""
