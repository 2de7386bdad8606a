"""An agent that fails is named, and the position is saved for its author."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from marbles_agents.agent import Agent, AgentError
from marbles_agents.seated import Seated
from marbles_envs import InputError
from marbles_envs.engine.kernels import find_moves
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games
from marbles_envs.position import write_position
from marbles_envs.util.files import write_atomically


class AgentFailedError(InputError):
    """An agent stopped a match. `position` is where, and `path` is the file that holds it, if one could be written."""

    position: dict[str, Any]
    path: Path | None = None


def failure_at(message: str, games: Games, game: int) -> AgentFailedError:
    failure = AgentFailedError(message)
    failure.position = write_position(games, game)
    return failure


def checked_actions(player: Agent | Seated, games: Games, rows: Array) -> Array:
    """The agent's legal action in each of the games `rows`."""
    agent = player.agent if isinstance(player, Seated) else player
    views = games.observe(rows)
    try:
        actions = np.asarray(player.act(rows, *views) if isinstance(player, Seated) else agent.act_batch(*views))
    except AgentError as error:
        raise failure_at(str(error), games, rows[error.row]) from error
    except Exception as error:
        message = f"agent {agent.name} raised {type(error).__name__}: {error}"
        game = next((game for game in rows if _raises(agent, games, game)), rows[0])
        raise failure_at(message, games, game) from error
    if actions.shape != rows.shape or actions.dtype.kind not in "iu":
        message = f"agent {agent.name} must return {len(rows)} whole numbers, got {actions.dtype} {actions.shape}"
        raise failure_at(message, games, rows[0])
    row = find_moves(games.lists, rows, actions.astype(np.int64), np.empty_like(rows))  # it may have changed the masks
    if row != NONE:
        legal = ", ".join(map(str, sorted(games.moves(rows[row])["action"].tolist())))
        message = f"agent {agent.name} picked the illegal action {actions[row]}. The mask allows {legal}"
        raise failure_at(message, games, rows[row])
    return actions


def _raises(agent: Agent, games: Games, game: int) -> bool:
    try:
        agent.act_batch(*games.observe(game))
    except Exception:
        return True
    return False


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
