"""The settings of td."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from marbles_agents.parts import OwnPart
from marbles_agents.value.features import OPTIONAL_GROUPS
from marbles_agents.value.mixture import Vary, read_vary
from marbles_agents.value.network import BLOCK, MAX_WIDTH
from marbles_envs.util import typed
from marbles_envs.util.errors import blame
from marbles_envs.util.parsing import parse_toml

from ..job.config import number, setting, whole
from ..job.devices import read_device
from ..job.parts import built_in_or_own
from ..selfplay.config import LeagueConfig

_DRAWING = ("vary", "any_rules", "house_rules")


def _options(value: object, name: str) -> object:
    """On the command line, the inside of a TOML table."""
    with blame(name):
        return parse_toml(f"vary = {{{value.strip().strip('{}')}}}")["vary"] if isinstance(value, str) else value


def _groups(value: object, name: str) -> tuple[str, ...]:
    names = (
        value.replace(",", " ").split() if isinstance(value, str) else typed.listed(value, name, len(OPTIONAL_GROUPS))
    )
    chosen = {typed.word(group, "group of inputs", OPTIONAL_GROUPS) for group in names}
    return tuple(group for group in OPTIONAL_GROUPS if group in chosen)


@dataclass(frozen=True, kw_only=True)
class TDConfig(LeagueConfig):
    """The settings of `td`, which trains a master by temporal-difference learning."""

    widths: ClassVar[tuple[str, ...]] = ("width",)
    passed_on: ClassVar[tuple[str, ...]] = ("width",)

    games: int = setting(1024, "whole games in each iteration", whole(8, 65_536))
    steps: int = setting(8, "rounds that those games are played in; it learns after each", whole(2, 1024))
    minibatch: int = setting(1024, "samples in each step of learning", whole(16, 32_768))
    epochs: int = setting(1, "passes over each round", whole(1, 32))
    learning_rate: float = setting(2e-3, "at first; it falls linearly to a hundredth", number(0, 1e6))
    td_lambda: float = setting(0.3, "how far a target trusts later choices over the next estimate", number(0, 1))
    width: int = setting(
        128, "of the first layer: a multiple of 64, and at least that of start_from", whole(BLOCK, MAX_WIDTH)
    )
    network: OwnPart | None = setting(
        None, "module:name of the factory of your torch network", built_in_or_own("network"), names="code", stored=False
    )
    device: str = setting("cpu", "where your own network runs, e.g. cuda", read_device, free=True)
    without: tuple[str, ...] = setting((), "groups of inputs to leave out, such as threat,plan", _groups)
    revive: bool = setting(False, "draw anew the units of start_from that never fire; for long runs")
    vary: Vary | None = setting(None, "options of the rules to draw for some games: marbles = [3, 5]", _options)
    any_rules: bool = setting(False, "in place of vary: draw rules of every kind, for a master that plays them all")
    house_rules: bool = setting(False, "draw households' changes to the rules, within what vary allows")
    varied_games: float = setting(0.5, "the share of games whose rules are drawn", number(0, 1))
    styled_games: float = setting(0.1, "the share of games with other styles of play", number(0, 1), before=0)
    past_games: float = setting(0.05, "the share of games with its past selves", number(0, 1), before=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vary is not None:
            with blame("vary"):
                object.__setattr__(self, "vary", read_vary(self.rules, self.vary) or None)

    def draws_rules(self) -> bool:
        return any(getattr(self, name) for name in _DRAWING)

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from super().idle()
        if self.network:
            yield from (("width", "network"), ("revive", "network"))
        else:
            yield "device", "network"
        if not self.start_from:
            yield "revive", "start_from"
        if not self.draws_rules():
            yield "varied_games", "vary"
        if not self.varied_games:
            yield from ((name, "varied_games") for name in _DRAWING)
        if self.any_rules and not self.house_rules:
            yield "vary", "any_rules"
        if self.opponent:
            yield from (("styled_games", "opponent"), ("past_games", "opponent"))
        if sum(self.shares()) >= 1:  # a game with a listed agent is under the recipe's own rules, and has no styles
            for name in (*_DRAWING, "styled_games", "past_games"):
                yield name, "scripted_opponents" if self.opponents else "scripted_partners"
