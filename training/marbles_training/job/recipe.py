"""A training run's settings. The one dataclass is also the recipe file, the command line and its help."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from marbles_agents.features import FEATURE_SETS, FeatureSet, feature_set_named
from marbles_agents.features.sets import read_features, read_turns
from marbles_agents.parts import Part
from marbles_agents.value.inputs import OPTIONAL_GROUPS
from marbles_agents.value.mixture import Vary, read_vary
from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import rules_named_in
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show
from marbles_envs.util.files import parse_toml, read_toml
from marbles_envs.util.threads import MAX_THREADS

from .parts import built_in_or_own, read_agents, refuse_unnamed

FORMAT_VERSION = 1
DEFAULT_MINUTES = 3.0
MAX_ROLLOUT = 1_048_576  # games * steps; a decision takes about 6 KB until it has been learned from
FREE_ON_RESUME = ("threads", "device", "checkpoint_seconds", "callback")  # these have no say in what is learned
UNSTORED = ("network", "callback")  # settings.json names these apart from the recipe
WIDTHS = ("width", "move_width")  # of the built-in policy network
_BUDGET = ("minutes", "samples", "cpu_minutes")
SHARES = ("past_opponents", "past_partners", "scripted_opponents", "scripted_partners")
LISTS = {"scripted_opponents": "opponents", "scripted_partners": "partners"}  # a share, and who plays in it
# The settings that only one algorithm reads. The other refuses them, so that none is silently without effect.
OWN_SETTINGS = {
    "ppo": (
        *("device", "precision", "shard_games", "entropy", "clip", "gae_lambda", "reward", "features"),
        *("move_width", "critic_width", "critic_sees_hands", "history", *SHARES),
    ),
    "td": ("td_lambda", "minibatch", "vary", "varied_games", "without", "revive"),
}

Reader: TypeAlias = Callable[[Any, str], Any]


def _setting(default: Any, read: Reader, summary: str) -> Any:
    return field(default=default, metadata={"read": read, "help": summary})


def _whole(low: int, high: int) -> Reader:
    return lambda value, name: typed.whole(value, name, low, high)


def _number(low: float, high: float) -> Reader:
    return lambda value, name: typed.number(value, name, low, high)


def _word(*choices: str) -> Reader:
    return lambda value, name: typed.word(value, name, choices)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value).strip():
        raise InputError(f"{name} must be a name or a path, got {show(value)}")
    return str(os.fspath(value)).strip()


def _rules(value: Any, name: str) -> Rules:
    return load_rules(value)


def _options(value: object, name: str) -> object:
    """On the command line, the inside of a TOML table."""
    with blame(name):
        return parse_toml(f"vary = {{{value.strip().strip('{}')}}}")["vary"] if isinstance(value, str) else value


def _groups(value: object, name: str) -> tuple[str, ...]:
    names = (
        value.replace(",", " ").split() if isinstance(value, str) else typed.listed(value, name, len(OPTIONAL_GROUPS))
    )
    chosen = {typed.word(group, f"each of {name}", OPTIONAL_GROUPS) for group in names}
    return tuple(group for group in OPTIONAL_GROUPS if group in chosen)


_features = built_in_or_own("feature set", *FEATURE_SETS)
_algorithm = built_in_or_own("algorithm", *OWN_SETTINGS)
_code = built_in_or_own("part")


class _Unchanged(str):
    """A feature set's name that the caller did not type, as in `dataclasses.replace(recipe, foresight=True)`."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Get one from `load_recipe`. A setting of None is one that is not in use, or is chosen for you."""

    rules: Rules = _setting(load_rules("tock"), _rules, "a preset or a TOML file")
    algorithm: str = _setting("ppo", _algorithm, "ppo trains a policy; td, a master; or your module:name")
    minutes: float | None = _setting(None, _number(0.001, 100_000), "train for this long; 3 if there is no budget")
    samples: int | None = _setting(None, _whole(1, 10**13), "train on this many decisions, which repeats exactly")
    cpu_minutes: float | None = _setting(None, _number(0.001, 10**7), "train for this much CPU time, of all threads")
    seed: int = _setting(0, _whole(0, typed.MAX_SEED), "decides the first weights and every game")
    threads: int | None = _setting(None, _whole(1, MAX_THREADS), "cores to use, up to one a shard; all by default")
    device: str = _setting("cpu", lambda value, name: _text(value, name).lower(), "where the networks run, e.g. cuda")
    precision: str = _setting(
        "auto", _word("auto", "float32", "bfloat16"), "of hidden layers in training; auto is bfloat16 where it is quick"
    )
    start_from: str | None = _setting(None, _text, "begin with this policy: champion, a run's folder or a file")
    opponent: str | None = _setting(None, _text, "play only against this frozen agent, in place of the league")
    callback: Part | None = _setting(None, _code, "module:name of a function that gets each update's metrics")

    games: int = _setting(1024, _whole(8, 65_536), "games played side by side; one step of them all is a minibatch")
    shard_games: int = _setting(512, _whole(64, 65_536), "the most games that one thread takes at a time")
    steps: int = _setting(8, _whole(2, 1024), "steps of every game between updates")
    epochs: int = _setting(1, _whole(1, 32), "passes over each rollout")
    learning_rate: float = _setting(2e-3, _number(0, 1e6), "Adam's, at first; it falls linearly to 0")
    entropy: float = _setting(0.02, _number(0, 10), "weight of the entropy bonus, at first; it falls to a quarter")
    clip: float = _setting(0.2, _number(0.001, 10), "PPO's clipping range")
    gae_lambda: float = _setting(0.8, _number(0, 1), "how far advantages trust later decisions over the critic")
    reward: str = _setting(
        "team", built_in_or_own("reward", "team", "own"), "team: the game's; own: own marbles at home; or module:name"
    )

    features: str = _setting(
        _Unchanged("basic"),
        _features,
        f"what the network is told: {', '.join(FEATURE_SETS)}, or your module:name",
    )
    foresight: bool = _setting(False, typed.flag, "true is another way to say that the features are foresight")
    history: int = _setting(0, read_turns, "the network is also told so many of the latest turns")
    network: Part | None = _setting(None, _code, "module:name of the factory of a network of your own")
    width: int = _setting(128, _whole(2, 2048), "of the layer that reads the position")
    move_width: int = _setting(64, _whole(2, 2048), "of the layer that reads a move")
    critic_width: int = _setting(128, _whole(2, 2048), "of the critic's first layer")
    critic_sees_hands: bool = _setting(True, typed.flag, "whether the critic, never the policy, sees every hand")

    past_opponents: float = _setting(0.1, _number(0, 1), "share of games against an earlier policy")
    past_partners: float = _setting(0.04, _number(0, 1), "share of games with an earlier policy as partner")
    scripted_opponents: float = _setting(0.1, _number(0, 1), "share of games against a scripted player")
    scripted_partners: float = _setting(0.06, _number(0, 1), "share of games with a scripted partner")
    opponents: tuple[str, ...] | None = _setting(None, read_agents, "agents that stand in for the scripted opponents")
    partners: tuple[str, ...] | None = _setting(None, read_agents, "agents that stand in for the scripted partners")

    td_lambda: float = _setting(0.3, _number(0, 1), "td: how far a target trusts later choices over the next estimate")
    minibatch: int = _setting(1024, _whole(16, 32_768), "td: samples in each step of learning")
    vary: Vary | None = _setting(None, _options, "td: options to draw for some games: marbles = [3, 5]")
    varied_games: float = _setting(0.5, _number(0, 1), "td: the share of games in which they are drawn")
    without: tuple[str, ...] = _setting((), _groups, "td: groups of inputs to leave out, such as threat,plan")
    revive: bool = _setting(False, typed.flag, "td: draw anew the units of start_from that never fire; for long runs")

    ratings: int | None = _setting(None, _whole(1, 100), "how often the policy is rated and joins the pool; up to 10")
    rating_games: int | None = _setting(None, _whole(2, 100_000), "games in each rating match; by default, to suit")
    checkpoint_seconds: float = _setting(15, _number(0, 20), "time between checkpoints")

    def __post_init__(self) -> None:
        features_given = not isinstance(self.features, _Unchanged)
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not None or setting.default is not None:
                object.__setattr__(self, setting.name, setting.metadata["read"](value, setting.name))
        if not (features_given or _agree(self.features, self.foresight)):
            object.__setattr__(self, "features", feature_set_named(foresight=self.foresight).name)
        if not isinstance(self.features, Part):
            object.__setattr__(self, "features", _Unchanged(self.features))
        object.__setattr__(self, "foresight", self.features == "foresight")
        if all(getattr(self, name) is None for name in _BUDGET):
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)
        self._refuse_other_algorithms_settings()
        if self.vary is not None:
            with blame("vary"):
                object.__setattr__(self, "vary", read_vary(self.rules, self.vary) or None)
        self._refuse_agents_with_no_seat()
        if not isinstance(self.features, Part):
            self.feature_set.sizes(self.rules)  # refuses rules that it cannot describe
        if self.games * self.steps > MAX_ROLLOUT:
            raise InputError(f"games * steps is {self.games * self.steps:,}, and the limit is {MAX_ROLLOUT:,}")
        if sum(getattr(self, name) for name in SHARES) > 1 + 1e-9:
            raise InputError(f"{', '.join(SHARES)} are shares of the games, and together they exceed 1")

    def _refuse_other_algorithms_settings(self) -> None:
        """A user's own may read any. A share goes with its list of agents, which td takes too."""
        if isinstance(self.algorithm, Part):
            return
        if self.network and self.algorithm != "ppo":
            raise InputError("a network of your own is trained by ppo. Leave out the algorithm, or the network")
        shared = [share for share, agents in LISTS.items() if getattr(self, agents)]
        for algorithm, names in OWN_SETTINGS.items():
            changed = [name for name in names if getattr(self, name) != getattr(Recipe, name) and name not in shared]
            if changed and algorithm != self.algorithm:
                unless = f", unless you give {LISTS[changed[0]]}" if changed[0] in LISTS else ""
                raise InputError(
                    f"{changed[0]} is a setting of {algorithm}{unless}, and the algorithm is {self.algorithm}"
                )

    def _refuse_agents_with_no_seat(self) -> None:
        if self.opponent and self.opponents:
            raise InputError("opponent plays in every game, and opponents in a share of them. Give only one of the two")
        if self.partners and self.rules.team_size == 1:
            raise InputError(f"in {self.rules} everybody plays alone. Leave out partners")
        for share, agents in LISTS.items():
            if getattr(self, agents) and not getattr(self, share):
                raise InputError(f"{agents} play in the share {share} of the games, which is 0. Raise it")

    @property
    def feature_set(self) -> FeatureSet:
        return read_features(self.features, history=self.history)

    def as_json(self) -> dict[str, Any]:
        """A part of the user's is only its name here."""
        settings = {name: _plain(value) for name, value in vars(self).items() if name not in UNSTORED}
        return settings | {"rules": self.rules.options()}

    def as_run_with(self, architecture: Mapping[str, Any]) -> dict[str, Any]:
        """`as_json`, with the widths that the network really has. A user's own has none that we know of."""
        settings = self.as_json()
        if architecture.get("name") == "own":
            return {name: value for name, value in settings.items() if name not in WIDTHS}
        return settings | {name: architecture[name] for name in WIDTHS if name in architecture}

    def architecture(self) -> dict[str, Any]:
        """The built-in network, as a policy file describes it."""
        if self.algorithm == "td":
            return {"name": "master", "width": self.width}
        name = "scorer" if isinstance(self.features, Part) else self.feature_set.network
        return {"name": name, "width": self.width, "move_width": self.move_width}

    def progress(self, samples: float, seconds: float, cpu_seconds: float = 0) -> float:
        """How much of the budget is spent, from 0 to 1."""
        by_samples = samples / self.samples if self.samples else 0
        by_time = seconds / (60 * self.minutes) if self.minutes else 0
        by_cpu_time = cpu_seconds / (60 * self.cpu_minutes) if self.cpu_minutes else 0
        return min(1, max(by_samples, by_time, by_cpu_time))

    def rating_plan(self) -> tuple[int, int]:
        """How many ratings, and the games in each match. Unless set, they take about 5% of the run's effort."""
        minutes = min(self.minutes or 10**6, (self.cpu_minutes or 10**7) / 2)
        samples = min(self.samples or 10**13, minutes * 2_000_000)
        ratings = self.ratings or int(min(10, max(1, samples / 200_000)))
        games = self.rating_games or int(min(4000, max(16, samples / 5000 / ratings)))
        return ratings, games


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(str, value))
    return str(value) if isinstance(value, str) else value


RecipeLike: TypeAlias = Recipe | str | os.PathLike[str] | Mapping[str, Any] | None
_KEYS = ("format_version", *(setting.name for setting in fields(Recipe)))


def given_settings(recipe: RecipeLike, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that `recipe` and then `changes` name. A budget in `changes` replaces the whole of the recipe's."""
    changes = _respelt(typed.keywords(changes, "setting", _KEYS[1:]))
    if recipe is None or isinstance(recipe, Recipe):
        settings = dict(vars(recipe)) if recipe else {}
    elif isinstance(recipe, Mapping):
        settings = typed.keyed(recipe, "setting", _KEYS)
    else:
        table = read_toml(recipe)
        with blame(recipe):
            if not table:
                raise InputError('it has no settings. Write one such as rules = "tock", or leave the file out')
            settings = typed.keyed(table, "setting", _KEYS)
            if "rules" in settings:
                settings["rules"] = rules_named_in(recipe, settings["rules"])
            refuse_unnamed(vars(load_recipe(settings)), changes)
    typed.format_version(settings.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
    return laid_over(_respelt(settings), changes)


def _agree(features: str, foresight: bool) -> bool:
    return (features == "foresight") == foresight


def _respelt(settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` with the feature set by its name, and no `foresight`."""
    foresight = typed.flag(settings.pop("foresight"), "foresight") if "foresight" in settings else None
    if foresight is None and "features" not in settings:
        return settings
    named = settings.get("features")
    features = feature_set_named(None, bool(foresight)).name if named is None else _features(named, "features")
    if foresight is not None and not _agree(features, foresight):
        raise InputError(f"features is {features}, but foresight is {str(foresight).lower()}. Leave out foresight")
    return settings | {"features": features}


def laid_over(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    new_budget = any(changes.get(name) is not None for name in _BUDGET)
    return {**settings, **dict.fromkeys(_BUDGET if new_budget else ()), **changes}


def load_recipe(recipe: RecipeLike = None, /, **changes: Any) -> Recipe:
    """The recipe in a TOML file or a mapping, or the default one, with `changes` laid over it."""
    return Recipe(**given_settings(recipe, changes))
