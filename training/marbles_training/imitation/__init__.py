"""A policy from game records. `decisions` reads them, and `learner` fits the network."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.policy import require_torch
from marbles_agents.spec import spell_path
from marbles_agents.weights import BEST
from marbles_envs import InputError, Rules
from marbles_envs.util import typed
from marbles_envs.util.writing import write_atomically

from ..job.folder import check_unused, write_rules
from ..ppo import check_policy
from ..ppo.config import PolicyConfig
from ..training import within_memory
from .config import ImitationConfig
from .decisions import read_decisions

FORMAT_VERSION = 1
MAX_SOURCES = 100_000
SUMMARY = "imitation.json"


@dataclass(frozen=True)
class ImitationResult:
    """`agreement` is the share of the held-out choices in which the policy takes the recorded action.

    Picking any legal action would get `chance`. A game that is in the records twice counts once.
    """

    folder: Path
    rules: Rules
    player: str | None
    features: str
    seed: int
    games: int
    decisions: int
    held_out_games: int  # 0 if there was only one deal, of which the end was held out
    held_out_decisions: int
    agreement: float
    chance: float
    agent: Agent = field(repr=False, compare=False)

    def as_json(self) -> dict[str, Any]:
        values = {name: value for name, value in vars(self).items() if name != "agent"}
        paths = {"folder": spell_path(self.folder), "policy": spell_path(self.folder / BEST)}
        return {"format_version": FORMAT_VERSION} | values | paths | {"rules": self.rules.spelling()}


def imitate(
    records: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    progress: bool = False,
    **settings: Any,
) -> ImitationResult:
    """Learn to play as the records do. Only the first 500,000 choices are used, at about 4 KB each.

    Args:
        records: files of records, or folders of them such as the table's saved games.
        out: a new or empty folder. It is then an agent, and can start a run.
        progress: whether to show bars on standard error.
        settings: those of `ImitationConfig`: `player`, `rules`, `features`, `held_out` and `seed`.
    """
    sources = [records] if isinstance(records, str | os.PathLike) else typed.listed(records, "records", MAX_SOURCES)
    config = ImitationConfig(**typed.keywords(settings, "setting", ImitationConfig.settings()))
    folder = Path(out)
    check_unused(folder)

    require_torch("imitation")
    from .learner import agreement, learn_policy

    with within_memory("give fewer records"):
        decisions = read_decisions(sources, config.player, config.rules, progress)
        policy = _policy_config(decisions.rules, config.features)
        random = np.random.default_rng(config.seed)
        held = decisions.held_out(config.held_out, random)
        folder.mkdir(parents=True, exist_ok=True)  # now, so that a folder that cannot be made costs no training
        agent = learn_policy(decisions, ~held, policy, folder, random, progress)
        agreed, chance = agreement(agent, decisions, held)
    result = ImitationResult(
        folder=folder,
        rules=decisions.rules,
        player=config.player,
        features=agent.feature_set.name,
        seed=config.seed,
        games=len(np.unique(decisions.games)),
        decisions=len(held),
        held_out_games=len(np.setdiff1d(decisions.games[held], decisions.games[~held])),
        held_out_decisions=int(held.sum()),
        agreement=agreed,
        chance=chance,
        agent=agent,
    )
    write_rules(folder, decisions.rules)
    write_atomically(folder / SUMMARY, json.dumps(result.as_json(), indent=2))
    return result


def _policy_config(rules: Rules, features: str | None) -> PolicyConfig:
    if features is None:
        with suppress(InputError):  # it cannot describe all rules
            return PolicyConfig(rules=rules, features="foresight")
    config = PolicyConfig(rules=rules, features=features or "basic")
    check_policy(config)
    return config
