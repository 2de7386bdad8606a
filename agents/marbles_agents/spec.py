"""An agent's spelling, and what it names. Nothing else takes a spelling apart."""

import os
import re
import shlex
import shutil
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import RulesLike
from marbles_envs.util import typed
from marbles_envs.util.errors import show, unknown

from .agent import Agent
from .bots.bot import Bot
from .habits import HabitAgent, HabitSearch, read_habit
from .kinds import is_onnx, kind_in, load_model
from .levels import LEVELS, load_level
from .policy.kind import POLICY
from .scripted.agents import SCRIPTED
from .search.searcher import MAX_BUDGET, SearchAgent
from .shipped.champions import load_champion
from .shipped.masters import NAMES, load_shipped_master
from .user import UserAgent, load_user
from .value.kind import MASTER
from .weights import BEST, ModelKind, read_metadata

BUILT_IN = (*SCRIPTED, "champion", *NAMES)
MAX_SPELLING = 4_000  # characters in a team of partners
_MOST_PLUSES = 40
_NO_SEARCH_IN_A_SEARCH = "a search cannot look ahead with a search. Raise its budget, as in search:master@256"
_FACTORY = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


class AgentSpec(ABC):
    """What a spelling names, before anything is loaded or run. `str` gives a spelling that names the same."""

    @abstractmethod
    def load(self, rules: Rules, seed: int = 0) -> Agent:
        """The agent."""

    @property
    def without_search(self) -> "AgentSpec":
        """What a search looks ahead with. Any other is its own."""
        return self

    @property
    def searches(self) -> bool:
        return self.without_search != self

    @property
    def starts_program(self) -> bool:
        return isinstance(self.without_search, Command)

    @property
    def factory(self) -> str | None:
        """The `module:name` of the user's code that loading it calls."""
        inner = self.without_search
        return inner.target if isinstance(inner, Factory) else None

    @property
    def runs_code(self) -> bool:
        """Whether loading it imports a user's module or starts a program, which a file or a page must never cause."""
        return self.starts_program or self.factory is not None

    @property
    def kind(self) -> ModelKind | None:
        """Of the trained network that it names outright, and that can be exported or trained on."""
        return None

    @property
    def portable(self) -> bool:
        """Whether another process can load it. Of a factory, this is known once it has been loaded here."""
        module = self.factory and self.factory.partition(":")[0]
        return not module or (module != "__main__" and bool(self.files))

    @property
    def files(self) -> list[Path]:
        """The user's files that it is loaded from: weights, a bot's, or the module of a factory once it is loaded."""
        return []

    @property
    def identity(self) -> str:
        """The same for all ways to spell one agent, such as a run's folder with and without a slash at its end."""
        return str(self)


@dataclass(frozen=True)
class Builtin(AgentSpec):
    """One of BUILT_IN, whatever files there are."""

    name: str

    def __str__(self) -> str:
        return self.name

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        if self.name in SCRIPTED:
            return SCRIPTED[self.name](rules, seed)
        return load_shipped_master(self.name, rules) if self.name in NAMES else load_champion(rules)

    @property
    def kind(self) -> ModelKind | None:
        return None if self.name in SCRIPTED else MASTER if self.name in NAMES else POLICY


@dataclass(frozen=True)
class Level(AgentSpec):
    """`level:N`."""

    number: int

    def __str__(self) -> str:
        return f"level:{self.number}"

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        return load_level(self.number, rules, seed)

    @property
    def without_search(self) -> AgentSpec:
        return Builtin("master") if self.number == len(LEVELS) else self


@dataclass(frozen=True)
class File(AgentSpec):
    """A file of weights, a run's folder or an ONNX export, which need not exist."""

    path: str

    def __str__(self) -> str:
        return spell_path(self.path)

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        if not (os.path.exists(self.path) or Path(self.path).suffix or os.path.dirname(self.path)):
            others = "A path, level:N, habit:FILE, search:AGENT, module:factory or cmd:COMMAND will also do"
            raise InputError(f"{unknown('agent', self.path, BUILT_IN)} {others}")
        return load_model(self.path, rules)

    @property
    def kind(self) -> ModelKind | None:
        with suppress(InputError):  # which loading will raise again
            if not is_onnx(self.path) and (about := read_metadata(self.path)):
                return kind_in(about)
        return None

    @property
    def files(self) -> list[Path]:
        path = os.path.join(self.path, BEST) if os.path.isdir(self.path) else self.path
        return [Path(path)] if os.path.isfile(path) else []

    @property
    def identity(self) -> str:
        return os.path.realpath(self.path) if os.path.exists(self.path) else str(self)


@dataclass(frozen=True)
class HabitFile(AgentSpec):
    """`habit:FILE`."""

    path: str

    def __str__(self) -> str:
        return f"habit:{self.path}"

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        return HabitAgent(str(self), load_shipped_master("master", rules), read_habit(self.path, rules))

    @property
    def files(self) -> list[Path]:
        return [Path(self.path)] if os.path.isfile(self.path) else []

    @property
    def identity(self) -> str:
        return f"habit:{os.path.realpath(self.path)}" if self.files else str(self)


@dataclass(frozen=True)
class Factory(AgentSpec):
    """`package.module:factory`."""

    target: str

    def __str__(self) -> str:
        return self.target

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        return load_user(self.target, rules, seed)

    @property
    def files(self) -> list[Path]:
        source = getattr(sys.modules.get(self.target.partition(":")[0]), "__file__", None)
        return [Path(source)] if source else []


@dataclass(frozen=True)
class Command(AgentSpec):
    """`cmd:COMMAND`. `line` is the command as it was typed."""

    line: str
    words: tuple[str, ...]

    def __str__(self) -> str:
        return f"cmd:{self.line}"

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        return Bot(str(self), rules, self.words)

    @property
    def files(self) -> list[Path]:
        return [Path(word) for word in (shutil.which(self.words[0]) or "", *self.words[1:]) if os.path.isfile(word)]

    @property
    def identity(self) -> str:
        return f"cmd:{shlex.join(self.words)}"


@dataclass(frozen=True)
class Search(AgentSpec):
    """`search:AGENT` or `search:AGENT@BUDGET`."""

    agent: AgentSpec
    budget: int | None = None

    def __str__(self) -> str:
        return self._around(str(self.agent))

    def _around(self, agent: str) -> str:
        return f"search:{agent}" if self.budget is None else f"search:{agent}@{self.budget}"

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        search = HabitSearch if isinstance(self.agent, HabitFile) else SearchAgent
        return search(self.agent.load(rules, seed), self.budget, seed)

    @property
    def without_search(self) -> AgentSpec:
        return self.agent

    @property
    def files(self) -> list[Path]:
        return self.agent.files

    @property
    def identity(self) -> str:
        return self._around(self.agent.identity)


def parse_agent(spelling: str | os.PathLike[str]) -> AgentSpec:
    """What a spelling names. It runs no code. A `Path` is always a file, and so is any text that is nothing else."""
    if isinstance(spelling, os.PathLike):
        return File(spell_path(spelling))
    if not isinstance(spelling, str):
        raise InputError(f"an agent is given by its name or path, got {show(spelling)}")
    text = spelling.strip()
    if typed.plain(text) in BUILT_IN:
        return Builtin(typed.plain(text))
    prefix, rest = _prefix_and_rest(text)
    if prefix == "cmd":
        return _command(rest)
    if prefix == "search":
        return _search(rest.strip())
    if prefix == "habit":
        return _habit(rest.strip())
    if prefix == "level" and not rest[:1].isalpha():  # level:make is a user's factory
        return Level(typed.whole(rest, "the number after level:", 1, len(LEVELS)))
    return Factory(text) if _FACTORY.fullmatch(text) and not os.path.exists(text) else File(text)


def _prefix_and_rest(text: str) -> tuple[str, str]:
    prefix, colon, rest = text.partition(":")
    return typed.plain(prefix) if colon else "", rest


def _command(line: str) -> Command:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":  # where a backslash belongs to a path
        lexer.escape = ""
    try:
        words = tuple(lexer)
    except ValueError as error:
        raise InputError(f"agent {show('cmd:' + line)}: {str(error).lower()}. Quote the words as in a shell") from None
    if not words or "\0" in line:
        raise InputError(f'agent {show("cmd:" + line)} needs a command, as in "cmd:node bot.js"')
    return Command(line, words)


def _habit(path: str) -> HabitFile:
    if not path:
        raise InputError("a habit needs its file, as in habit:always-knock.toml")
    return HabitFile(os.path.expanduser(path) if path.startswith("~/") else path)  # which no shell does after a colon


def _search(text: str) -> Search:
    prefix = _prefix_and_rest(text)[0]
    if prefix == "search":
        raise InputError(_NO_SEARCH_IN_A_SEARCH)
    inner, at, budget = text.rpartition("@")
    # A command or a path may have an @ of its own.
    own_at = not budget.isdigit() if prefix == "cmd" else "@" not in os.path.basename(text) or _names_a_path(text)
    has_budget = at and not own_at
    inner = inner if has_budget else text
    if not inner:
        raise InputError("search needs an agent to look ahead with, as in search:master")
    if (agent := parse_agent(inner)).searches:
        raise InputError(_NO_SEARCH_IN_A_SEARCH)
    return Search(agent, typed.whole(budget, "the budget after @", 1, MAX_BUDGET) if has_budget else None)


def spell_path(path: str | os.PathLike[str]) -> str:
    """A path as an agent's spelling: with `./` in front if it could be taken for anything else, as in `./master`."""
    text = os.fspath(path)
    unclear = typed.plain(text) in BUILT_IN or ":" in text.partition("/")[0] or text.startswith(("-", " "))
    return os.path.join(os.curdir, text) if unclear else text


def _parsed(spelling: str) -> AgentSpec | None:
    with suppress(InputError):
        return parse_agent(spelling)
    return None


def _names_a_path(spelling: str) -> bool:
    spec = _parsed(spelling)
    inner = spec and spec.without_search
    return isinstance(inner, File | HabitFile) and os.path.exists(inner.path)


def _begins_a_command(spelling: str) -> bool:
    """Also where its quotes are still open."""
    prefix, rest = _prefix_and_rest(spelling)
    return (_prefix_and_rest(rest)[0] if prefix == "search" else prefix) == "cmd"


def split_listed(text: str) -> list[str]:
    """The spellings that commas part. A command, or the name of a file, keeps its commas."""
    whole = _begins_a_command(text) or _names_a_path(text)
    return [spelling.strip() for spelling in ([text] if whole else text.split(","))]


def split_partners(text: str) -> list[str]:
    """The spellings that "+" parts, where it is not inside the name of a file or folder, or inside a bot's command."""
    if len(text) > MAX_SPELLING or text.count("+") > _MOST_PLUSES:
        raise InputError(f"{show(text)} is too long to be an agent")
    pieces = text.split("+")
    spellings = []
    while pieces:
        joined = (end for end in range(len(pieces), 1, -1) if _names_a_path("+".join(pieces[:end])))
        end = _end_of_command(pieces) if _begins_a_command(pieces[0]) else next(joined, 1)
        spellings.append("+".join(pieces[:end]).strip())
        del pieces[:end]
    if not all(spellings):
        raise InputError(f'an agent\'s name is missing in {show(text)}. Partners are written as "expert+greedy"')
    return spellings


def _end_of_command(pieces: list[str]) -> int:
    """A command goes on up to a "+" that is outside quotes and before another agent."""
    for end, following in enumerate(pieces[1:], 1):
        spec = _parsed(following)
        named = spec is not None and not isinstance(spec.without_search, File)
        if (named or _begins_a_command(following) or _names_a_path(following)) and _parsed("+".join(pieces[:end])):
            return end
    return len(pieces)


def load(spelling: str | os.PathLike[str], rules: RulesLike = "tock", seed: int = 0) -> Agent:
    """The agent that `spelling` names.

    That is `random`, `greedy`, `expert`, `champion`, `master`, `level:N`, a run's folder, a file of weights,
    `habit:FILE`, `search:AGENT`, `package.module:factory`, or `cmd:COMMAND`. A path that looks like another is written
    `./master`. `seed` begins its random stream, if it has one. Only `champion` and a policy's own file need torch.
    """
    rules, seed = load_rules(rules), typed.seed(seed)
    return parse_agent(spelling).load(rules, seed)


def as_agent(given: Any, rules: Rules, seed: int = 0, name: str | None = None) -> Agent:
    """The agent that is given as a spelling, a path, an `Agent`, or any object with `act`, which gets `name`."""
    if isinstance(given, str | os.PathLike):
        return load(given, rules, seed)
    if not isinstance(given, Agent):
        return UserAgent(given, name or str(getattr(given, "name", type(given).__name__)), rules)
    if given.rules != rules:
        raise InputError(f"{show(given.name)} was loaded for {given.rules}, and the games are {rules}. Pass rules=")
    return given
