"""What the search needs of an agent that does not run in kernels: a prior for each turn, and batches of rollouts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, take_structs
from marbles_envs.position.turns import WholeTurns, whole_turns

from ..agent import Agent
from ..scripted.race import counted_spots, race_chances
from ..seated import Seated
from ..seating import Seating
from ..value.evaluating import WON
from .race import PARTS
from .root import Root, as_structs

_BATCH = 2048  # games that are played at once, at about 6 KB each
# A prior is in log odds. It rests on the race home, the agent's own choice, and any network's `action_chances`.
_PRIOR_ERROR = 0.1
_OWN_CHOICE = 0.08
_RACE_BESIDE_A_NETWORK = 0.25
_PER_LOG_CHANCE = 0.03


def first_look(agent: Agent, roots: Sequence[Root]) -> list[Array]:
    """Each root's TURN structs, with their priors."""
    observations = np.array([root.observations[0] for root in roots])
    games = Games.guessed(agent.rules, observations, np.zeros(len(roots)))
    players: list[Any] = [root.player or agent.player(0, 0) for root in roots] if agent.has_state else []
    own_turns = _own_turns(agent, players, games.take(None), np.array([root.mask for root in roots]))
    likings: Any = [None] * len(roots)
    if agent.evaluator and players:
        likings = [one.evaluator.action_chances(observations[row, None])[0] for row, one in enumerate(players)]
    elif agent.evaluator:
        likings = agent.evaluator.action_chances(observations)
    return [
        _with_priors(root, root.turns or whole_turns(games, row), own_turns[row], likings[row])
        for row, root in enumerate(roots)
    ]


def _with_priors(root: Root, whole: WholeTurns, own_turn: Array, liking: Array | None) -> Array:
    rules, parts = whole.rules, own_turn[own_turn != NONE]
    own = whole.row_of(parts.tolist())
    rows = root.among if root.turns else np.union1d(np.flatnonzero(root.mask[whole.actions[:, 0]]), own)
    turns, boards = as_structs(whole, rows), take_structs(whole.boards, rows)
    turns["actions"][rows == own], turns["parts"][rows == own] = own_turn, len(parts)  # a way that the mask allows
    colours = (whole.seat + np.arange(rules.players)) % rules.players
    race = race_chances(rules, counted_spots(rules, boards).take(colours, axis=1)).clip(0.02, 0.98)
    prior = np.log(race / (1 - race))
    best = prior.max()
    if liking is not None:
        prior = best + _RACE_BESIDE_A_NETWORK * (prior - best)
        prior += _PER_LOG_CHANCE * np.log(liking[turns["actions"][:, 0]] + 1e-4)
    prior[rows == own] = best + _OWN_CHOICE
    wins = (boards["at_home"][:, colours[:: rules.teams]] == rules.marbles).all(axis=1)
    turns["log_odds"], turns["prior_error"] = np.where(wins, WON, prior), _PRIOR_ERROR
    return turns


def _own_turns(agent: Agent, players: Sequence[object], games: Games, masks: Array) -> Array:
    """int[games, parts]: the turn that the agent would play in each of these games, which this changes."""
    actions = np.full((len(games), PARTS), NONE)
    for part in range(PARTS):
        if len(rows := np.flatnonzero(games.state["turn"] == 0)):
            observations, legal = games.observe(rows)
            seen = observations, legal if part else masks
            actions[rows, part] = (
                agent.act_for([players[row] for row in rows.tolist()], *seen) if players else agent.act_batch(*seen)
            )
            games.step(actions[rows, part], rows)
    return actions


def play_out(agent: Agent, starts: Array, pasts: Array, actions: Array, depth: int) -> Array:
    """float[rollouts]: team 0's chance after int[rollouts, parts] `actions` in GAME[rollouts] and `depth` more laps.

    A lap ends when seat 0 is to move again, so that rollouts are compared at like moments, and by the one seat that
    knows which cards it kept. To an agent that hears events, each is a game of its own. For one that reads a history,
    it goes on from seat 0's `pasts`.
    """
    chances = np.empty(len(actions))
    for start in range(0, len(actions), _BATCH):
        part = slice(start, start + _BATCH)
        games = Games.of(agent.rules, starts[part])
        last_turn = games.state["turn"] + depth * agent.rules.players
        seating = Seating(games, {0: agent}, np.zeros((len(games), agent.rules.players), int))
        seating.begin(games.everyone)
        seating.seated[0].recall(games.everyone, pasts[part])
        for column in actions[part].T:
            rows = np.flatnonzero(column != NONE)
            seating.step(rows, column[rows])
        forced = np.flatnonzero(games.legal["count"] == 1)  # a policy is trained on choices, and never asked of these
        seating.step(forced, games.legal["items"]["action"][forced, 0], skip_forced=True)
        while len(rows := _unfinished(games, last_turn)):
            seating.step(rows, seating.act(rows), skip_forced=True)
        chances[part] = _evaluate(seating.seated[0], games)
    return chances


def _unfinished(games: Games, last_turn: Array) -> Array:
    turn = games.state["turn"]
    back = (games.to_move == 0) & (games.state["board"]["steps_left"] == 0) & (turn > last_turn - games.rules.players)
    return np.flatnonzero(~(games.over | back | (turn >= last_turn)))


def _evaluate(seated: Seated, games: Games) -> Array:
    """By the agent's network, or else by the race. A game that is cut off is shared."""
    teams = games.rules.teams
    rows = np.flatnonzero(~games.over)
    chances = np.where(games.winner == NONE, 1 / teams, games.winner == 0)
    if len(rows) and (evaluator := seated.evaluator(rows)):
        movers_view = evaluator.win_chances(games.observe(rows)[0])
        chances[rows] = movers_view[np.arange(len(rows)), -games.to_move[rows] % teams]
    elif len(rows):
        chances[rows] = race_chances(games.rules, counted_spots(games.rules, games.state["board"])[rows])
    return chances
