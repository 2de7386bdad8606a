"""An agent that fails is named, and the position is saved for its author."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from marbles_agents.agent import AgentError
from marbles_envs import InputError
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.util.writing import write_atomically


class AgentFailedError(InputError):
    """An agent raised, picked an illegal action or ran out of time, and so stopped a match.

    Attributes:
        position: where it happened.
        path: the file that holds the position, if one could be written.
    """

    position: dict[str, Any]
    path: Path | None = None


def failure_at(message: str, games: Games, game: int) -> AgentFailedError:
    failure = AgentFailedError(message)
    failure.position = write_position(games, game)
    return failure


@contextmanager
def locating_failures(games: Games) -> Iterator[None]:
    """Add its position to the error of an agent that is seated in `games`."""
    try:
        yield
    except AgentError as error:
        raise failure_at(str(error), games, error.row) from error


@contextmanager
def saving_failures() -> Iterator[None]:
    """Write a failure's position in the working folder, or failing that in the temporary one."""
    try:
        yield
    except AgentFailedError as failure:
        text = json.dumps(failure.position) + "\n"
        name = f"failed-position-{hashlib.sha256(text.encode()).hexdigest()[:8]}.json"
        where = f"The position is {text.strip()}"
        for folder in (Path.cwd, tempfile.gettempdir):
            with suppress(OSError):
                path = Path(folder(), name)
                write_atomically(path, text)
                failure.path = path
                where = f"The position is saved in {path}"
                break
        failure.args = (f"{failure}\n{where}",)
        raise
