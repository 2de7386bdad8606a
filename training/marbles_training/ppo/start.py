"""The policy that a run begins with."""

from marbles_agents.features import FeatureSet
from marbles_agents.policy.storing import PolicyFile, read_policy
from marbles_agents.shipped.champions import needed_champion_path
from marbles_envs import Rules

from ..job.parts import starting_file


def starting_policy(start_from: str, rules: Rules, feature_set: FeatureSet) -> PolicyFile:
    """The rules say which champion is meant, and the features count only if they are the user's own."""
    return read_policy(starting_file(start_from, "ppo") or needed_champion_path(rules), feature_set)
