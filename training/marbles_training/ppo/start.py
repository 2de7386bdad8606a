"""The policy that a run begins with."""

from marbles_agents.loading import names_a_master
from marbles_agents.policy.files import PolicyFile, read_policy
from marbles_agents.shipped.champions import needed_champion_path
from marbles_envs import InputError

from ..job.recipe import Recipe


def starting_policy(recipe: Recipe) -> PolicyFile:
    """The recipe's rules say which champion is meant, and its features count only if they are the user's own."""
    start_from = str(recipe.start_from)
    if names_a_master(start_from):
        raise InputError(f"{start_from} is a master, which only td can go on from. Set algorithm to td")
    path = needed_champion_path(recipe.rules) if start_from.lower() == "champion" else start_from
    return read_policy(path, recipe.feature_set)
