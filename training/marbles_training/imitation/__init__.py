"""A policy from game records. `decisions` reads them, and `learner` fits the network."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents import Agent
from marbles_agents.agent import best_moves
from marbles_agents.features import FEATURE_SETS, FeatureSet
from marbles_agents.features.sets import read_features
from marbles_agents.policy import require_torch
from marbles_agents.policy.scoring import ScoringAgent
from marbles_agents.policy.storing import write_policy
from marbles_agents.spec import spell_path
from marbles_agents.weights import BEST
from marbles_envs import InputError, Rules
from marbles_envs.engine.structs import Array
from marbles_envs.util import typed
from marbles_envs.util.writing import write_atomically

from ..job.folder import write_rules
from ..ppo.config import PolicyConfig
from ..training import within_memory
from .config import ImitationConfig
from .decisions import Decisions, read_decisions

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
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is a file, or already holds some. Give --out a new or empty folder")

    require_torch("imitation")
    with within_memory("give fewer records"):
        decisions = read_decisions(sources, config.player, config.rules, progress)
        feature_set = read_features(config.features) if config.features else _richest_set(decisions.rules)
        feature_set.sizes(decisions.rules)  # refuses rules that it cannot describe
        random = np.random.default_rng(config.seed)
        held = decisions.held_out(config.held_out, random)
        folder.mkdir(parents=True, exist_ok=True)  # now, so that a folder that cannot be made costs no training
        agent = _learn(decisions, ~held, feature_set, folder, random, progress)
        agreement, chance = _judge(agent, decisions, held)
    result = ImitationResult(
        folder=folder,
        rules=decisions.rules,
        player=config.player,
        features=feature_set.name,
        seed=config.seed,
        games=len(np.unique(decisions.games)),
        decisions=len(held),
        held_out_games=len(np.setdiff1d(decisions.games[held], decisions.games[~held])),
        held_out_decisions=int(held.sum()),
        agreement=agreement,
        chance=chance,
        agent=agent,
    )
    write_rules(folder, decisions.rules)
    write_atomically(folder / SUMMARY, json.dumps(result.as_json(), indent=2))
    return result


def _richest_set(rules: Rules) -> FeatureSet:
    try:
        FEATURE_SETS["foresight"].sizes(rules)
    except InputError:
        return FEATURE_SETS["basic"]
    return FEATURE_SETS["foresight"]


def _learn(
    decisions: Decisions,
    rows: Array,
    feature_set: FeatureSet,
    folder: Path,
    random: np.random.Generator,
    progress: bool,
) -> ScoringAgent:
    from marbles_agents.policy.torch_agent import PolicyAgent, build_network, weights_of

    from ..ppo.torch_setup import find_device, own_torch_settings, seed_cpu
    from .learner import examples_of, fit

    rules = decisions.rules
    architecture = {"name": feature_set.network} | {name: getattr(PolicyConfig, name) for name in PolicyConfig.widths}
    with own_torch_settings(find_device("cpu")):
        seed_cpu(int(random.integers(2**53)))
        network = build_network(rules, architecture, feature_set)
        fit(network, examples_of(decisions, rows, feature_set), random, progress)
        about = {"architecture": architecture, "samples": int(rows.sum())}
        write_policy(folder / BEST, rules, about, weights_of(network), feature_set)
        return PolicyAgent(spell_path(folder), rules, network, feature_set)


def _judge(agent: ScoringAgent, decisions: Decisions, rows: Array) -> tuple[float, float]:
    features = agent.feature_set.describe(decisions.observations[rows], decisions.rules)
    actions = features.actions[best_moves(agent.evaluate(features)[0], features.owners)]
    return float((actions == decisions.actions[rows]).mean()), float((1 / np.bincount(features.owners)).mean())
