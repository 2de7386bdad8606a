"""The settings of who else sits in training games."""

from collections.abc import Iterator
from dataclasses import dataclass

from marbles_envs import InputError

from ..job.config import RunConfig, number, setting
from ..job.parts import read_agents


@dataclass(frozen=True, kw_only=True)
class LeagueConfig(RunConfig):
    """Agents that take the other seats in some of the games."""

    opponents: tuple[str, ...] | None = setting(None, "agents to play against", read_agents, names="agents")
    partners: tuple[str, ...] | None = setting(None, "agents to play beside", read_agents, names="agents")
    scripted_opponents: float = setting(0.1, "share of games against one of the opponents", number(0, 1))
    scripted_partners: float = setting(0.06, "share of games beside one of the partners", number(0, 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.opponent and self.opponents:
            raise InputError("opponent plays in every game, and opponents in a share of them. Give only one of the two")
        if self.partners and self.rules.team_size == 1:
            raise InputError(f"in {self.rules} everybody plays alone. Leave out partners")
        for agents in ("opponents", "partners"):
            if getattr(self, agents) and not getattr(self, f"scripted_{agents}"):
                raise InputError(f"{agents} play in the share scripted_{agents} of the games, which is 0. Raise it")
        if sum(self.shares()) > 1 + 1e-9:
            raise InputError("the settings for opponents and partners are shares of the games, and together exceed 1")

    def shares(self) -> tuple[float, float, float, float]:
        """Of the games with past opponents, past partners, scripted opponents and scripted partners."""
        return 0, 0, self.scripted_opponents * bool(self.opponents), self.scripted_partners * bool(self.partners)

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from super().idle()
        *_, against, beside = self.shares()
        if not against:
            yield "scripted_opponents", "opponent" if self.opponent else "opponents"
        if self.rules.team_size == 1:
            yield "scripted_partners", "rules"
        elif not beside:
            yield "scripted_partners", "opponent" if self.opponent else "partners"
