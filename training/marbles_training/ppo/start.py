"""The policy that a run begins with."""

from marbles_agents.loading import names_a_master
from marbles_agents.policy.files import PolicyFile, read_policy
from marbles_agents.shipped.champions import needed_champion_path
from marbles_envs import InputError, Rules


def starting_policy(start_from: str, rules: Rules) -> PolicyFile:
    """`rules` say which champion is meant."""
    if names_a_master(start_from):
        raise InputError(f"{start_from} is a master, which only td can go on from. Set algorithm to td")
    return read_policy(needed_champion_path(rules) if start_from.lower() == "champion" else start_from)
