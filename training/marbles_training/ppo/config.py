"""The settings of a policy's network, and those of PPO."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from marbles_agents.features import FEATURE_SETS, FeatureSet
from marbles_agents.features.sets import read_features, read_turns
from marbles_agents.parts import OwnPart
from marbles_agents.policy.storing import PolicyFile, read_policy
from marbles_agents.shipped.champions import needed_champion_path
from marbles_envs import InputError, Rules

from ..job.config import RunConfig, number, setting, whole, word
from ..job.devices import read_device
from ..job.parts import built_in_or_own, starting_file
from ..selfplay.config import LeagueConfig

MAX_ROLLOUT = 1_048_576  # games * steps
LOSS_STATISTICS = ("policy_loss", "value_loss", "win_loss", "entropy", "kl", "clipped")  # columns of metrics.csv
feature_set_or_own = built_in_or_own("feature set", *FEATURE_SETS)


def starting_policy(start_from: str, rules: Rules, feature_set: FeatureSet) -> PolicyFile:
    """The rules say which champion is meant, and the features count only if they are the user's own."""
    return read_policy(starting_file(start_from, "ppo") or needed_champion_path(rules), feature_set)


@dataclass(frozen=True, kw_only=True)
class PolicyConfig(RunConfig):
    """The settings that a `PolicyLearner` reads: what its network is told, how wide it is, and where it runs."""

    widths: ClassVar[tuple[str, ...]] = ("width", "move_width")
    passed_on: ClassVar[tuple[str, ...]] = ("features", "history", *widths)

    device: str = setting("cpu", "where the networks run, e.g. cuda", read_device, free=True)
    features: str = setting(
        "basic",
        f"what the network is told: {', '.join(FEATURE_SETS)}, or your module:name",
        feature_set_or_own,
        names="code",
    )
    history: int = setting(0, "the network is also told so many of the latest turns", read_turns)
    network: OwnPart | None = setting(
        None, "module:name of the factory of your own network", built_in_or_own("network"), names="code", stored=False
    )
    width: int = setting(128, "of the layer that reads the position", whole(2, 2048))
    move_width: int = setting(64, "of the layer that reads a move", whole(2, 2048))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.features, OwnPart):
            self.feature_set.sizes(self.rules)  # refuses rules that it cannot describe

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from super().idle()
        if self.network and not self.start_from:
            yield from ((name, "network") for name in self.widths)

    @property
    def feature_set(self) -> FeatureSet:
        return read_features(self.features, history=self.history)

    def architecture(self) -> dict[str, Any]:
        """The built-in network, as a policy file describes it."""
        return {"name": self.feature_set.network, "width": self.width, "move_width": self.move_width}


@dataclass(frozen=True, kw_only=True)
class PPOConfig(PolicyConfig, LeagueConfig):
    """The settings of `ppo`, which trains a policy by proximal policy optimisation."""

    scripted_opponents: float = setting(0.1, "share of games against expert or greedy, or the opponents", number(0, 1))
    scripted_partners: float = setting(0.06, "share of games beside expert or greedy, or the partners", number(0, 1))
    past_opponents: float = setting(0.1, "share of games against an earlier policy", number(0, 1))
    past_partners: float = setting(0.04, "share of games beside an earlier policy", number(0, 1))

    games: int = setting(1024, "games played side by side; one step of them all is a minibatch", whole(8, 65_536))
    shard_games: int = setting(512, "the most games that one thread takes at a time", whole(64, 65_536))
    steps: int = setting(8, "steps of every game between updates", whole(2, 1024))
    epochs: int = setting(1, "passes over each rollout", whole(1, 32))
    learning_rate: float = setting(2e-3, "Adam's, at first; it falls linearly to 0", number(0, 1e6))
    entropy: float = setting(0.02, "weight of the entropy bonus, at first; it falls to a quarter", number(0, 10))
    clip: float = setting(0.2, "PPO's clipping range", number(0.001, 10))
    gae_lambda: float = setting(0.8, "how far advantages trust later decisions over the critic", number(0, 1))
    reward: str = setting(
        "team",
        "team: the game's; own: own marbles at home; or module:name",
        built_in_or_own("reward", "team", "own"),
        names="code",
    )
    critic_width: int = setting(128, "of the critic's first layer", whole(2, 2048))
    critic_sees_hands: bool = setting(True, "whether the critic, never the policy, sees every hand")
    precision: str = setting(
        "auto", "of hidden layers in training; auto is bfloat16 where it is quick", word("auto", "float32", "bfloat16")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.games * self.steps > MAX_ROLLOUT:
            raise InputError(f"games * steps is {self.games * self.steps:,}, and the limit is {MAX_ROLLOUT:,}")

    def shares(self) -> tuple[float, float, float, float]:
        """There is no league beside a frozen opponent, but for the listed partners."""
        if self.opponent:
            return super().shares()
        return self.past_opponents, self.past_partners, self.scripted_opponents, self.scripted_partners

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from super().idle()
        if self.opponent:
            yield from (("past_opponents", "opponent"), ("past_partners", "opponent"))
        elif self.rules.team_size == 1:
            yield "past_partners", "rules"
