"""The compiled engine. Internal: outside this project, use what `marbles_envs` exports."""
