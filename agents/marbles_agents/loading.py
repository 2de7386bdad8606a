"""From an agent's spelling to the agent."""

import os
import re
from pathlib import Path

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import blame, show

from .agent import Agent
from .bots import Bot, command_in
from .export.onnx_files import open_model
from .levels import level_in, load_level
from .policy.onnx_agent import load_onnx_policy
from .scripted.agents import SCRIPTED
from .shipped.masters import NAMES, is_master_name, load_shipped_master
from .value.agent import load_master
from .value.files import KIND, check_fit
from .value.onnx import OnnxMaster
from .weights import kind_of, read_bytes

BUILT_IN = (*SCRIPTED, "champion", *NAMES)
_FACTORY = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def load(spelling: str | os.PathLike[str], rules: RulesLike = "tock", seed: int = 0) -> Agent:
    """The agent that `spelling` names.

    That is `random`, `greedy`, `expert`, `champion`, `master`, `level:N`, a run's folder, a policy file,
    `search:AGENT`, `package.module:factory`, or `cmd:COMMAND`.
    """
    rules = load_rules(rules)
    seed = typed.seed(seed)
    if not isinstance(spelling, str | os.PathLike):
        raise InputError(f"an agent is given by its name or path, got {show(spelling)}")
    text = os.fspath(spelling).strip()
    if isinstance(spelling, str):
        if text.lower() in SCRIPTED:
            return SCRIPTED[text.lower()](rules, seed)
        if text.lower() == "champion":
            from .shipped.champions import load_champion

            return load_champion(rules)
        if is_master_name(text) and not os.path.exists(text):  # a run that was called so before keeps its name
            return load_shipped_master(text.lower(), rules)
        if words := command_in(text):
            return Bot(text, rules, words)
        if level := level_in(text):
            return load_level(level, rules, seed)
        if text.lower().startswith("search:"):
            from .search.searcher import SearchAgent, read_search

            inner, budget = read_search(text[len("search:") :])
            return SearchAgent(load(inner, rules, seed), budget, seed)
        if not (text and os.path.exists(text)):
            if _FACTORY.fullmatch(text):
                from .user import load_user

                return load_user(text, rules, seed)
            if not (Path(text).suffix or len(Path(text).parts) > 1):
                try:
                    typed.word(text, "agent", BUILT_IN)
                except InputError as error:
                    others = "A path, level:N, search:AGENT, module:factory or cmd:COMMAND will also do"
                    raise InputError(f"{error} {others}") from None
    if text.lower().endswith(".onnx"):
        return _load_onnx(text, rules)
    if kind_of(text) == KIND:
        return load_master(text, rules)
    from .policy import load_policy

    return load_policy(text, rules)


def _load_onnx(path: str, rules: Rules) -> Agent:
    with blame(path):
        if not os.path.isfile(path):
            raise InputError("there is no such file. Write one with: marbles export AGENT FILE.onnx")
        model = read_bytes(path)
        if open_model(model)[1].get("kind") != KIND:
            return load_onnx_policy(path, rules, model)
        agent = OnnxMaster(path, rules, model)
        check_fit(path, agent.mixture, rules)
        return agent


def runs_code(spelling: str) -> bool:
    """Whether loading it would import a user's module or start a program, which a file or a page must never cause."""
    text = re.sub(r"^(?:search:\s*)+", "", spelling.strip(), flags=re.IGNORECASE)
    if text[:4].lower() == "cmd:":
        return True
    return not os.path.exists(text) and bool(_FACTORY.fullmatch(text.partition("@")[0].strip()))


def names_a_master(spelling: str) -> bool:
    """Whether it is a shipped master's name, or the path of a master's file or run."""
    return kind_of(spelling) == KIND if os.path.exists(spelling) else is_master_name(spelling)
