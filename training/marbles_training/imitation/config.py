"""The settings of imitation."""

from dataclasses import dataclass

from marbles_envs import Rules
from marbles_envs.util import typed

from ..job.config import Config, number, read_rules, setting, text, whole
from ..ppo.config import feature_set_or_own


@dataclass(frozen=True, kw_only=True)
class ImitationConfig(Config):
    """The settings of `imitate`, which learns a policy from game records by behavioural cloning."""

    player: str | None = setting(None, "learn only this player's moves, by the name in the records", text)
    rules: Rules | None = setting(None, "learn only from games under this preset or TOML file", read_rules)
    features: str | None = setting(
        None,
        "a feature set, or your module:name; by default foresight where it fits, or else basic",
        feature_set_or_own,
    )
    held_out: float = setting(0.1, "the share of games that judge the policy, and it never learns", number(0.01, 0.5))
    seed: int = setting(0, "decides the first weights and the held-out games", whole(0, typed.MAX_SEED))
