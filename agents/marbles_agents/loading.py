"""From an agent's spelling to the agent."""

import os
import re
from pathlib import Path

from marbles_envs import InputError, load_rules
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from .agent import Agent
from .baselines.scripted import SCRIPTED

BUILT_IN = (*SCRIPTED, "champion")
_FACTORY = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def load(spelling: str | os.PathLike[str], rules: RulesLike = "tock", seed: int = 0) -> Agent:
    """The agent that `spelling` names.

    That is `random`, `greedy`, `expert`, `champion`, a run's folder, a policy file, `search:AGENT`, or
    `package.module:factory`.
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
                    raise InputError(f"{error} A path, search:AGENT or module:factory will also do") from None
    if text.lower().endswith(".onnx"):
        from .policy.onnx_agent import load_onnx

        return load_onnx(text, rules, seed)
    from .policy import load_policy

    return load_policy(text, rules)
