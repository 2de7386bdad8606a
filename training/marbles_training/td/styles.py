"""Other styles of play to learn among. Each trusts the network only in part, and minds the race in a way of its own."""

from typing import Any

import numpy as np

from marbles_agents.value.evaluating import ActionValues
from marbles_agents.value.features.group import Inputs
from marbles_agents.value.features.turns import PER_TURN
from marbles_envs.compiler import inner
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.dealing import chance
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.structs import MAX_PLAYERS, Array, Game, Moves, Tables, new_board, struct

# All but the first are in log odds. A seat with none of them set is the learner at its best.
STYLE = struct(
    past="?",  # it plays by earlier weights
    judgement="f4",  # the weight of the network's log odds
    haste="f4",  # for each turn that its team gains
    spite="f4",  # for each turn that the other teams lose, on average
    temperature="f4",
)
_TURN = 0.05  # about what a turn's lead is worth
_STYLED_SEATS = 0.75  # in a game that has any


def draw_styles(teams: Array, styled_games: float, past_games: float, random: np.random.Generator) -> Array:
    """STYLE[games, seats], for games with these numbers of teams.

    The more teams, the more games have other styles. Among many equals it pays to keep the leader down and not to lead,
    and that loses to anybody who simply runs.
    """
    styles = np.zeros((len(teams), MAX_PLAYERS), STYLE)
    lots = random.random((6, *styles.shape))
    styled = random.random(len(teams)) > (1 - styled_games) ** (teams - 1)
    seats = styled[:, None] & (lots[0] < _STYLED_SEATS)
    styles["judgement"] = seats * (0.05 + 0.6 * lots[1] ** 2)
    styles["haste"] = _TURN * 1.5 * lots[2]
    styles["spite"] = _TURN * (2 * lots[3] - 0.2)
    styles["temperature"] = 0.1 * lots[4] ** 3
    styles["past"] = (random.random(len(teams)) < past_games)[:, None] & (lots[5] < 0.5)
    return styles


@inner
def choose_in_style(tables: Tables, inputs: Inputs, game: Game, moves: Moves, values: ActionValues, style: Any) -> int:
    """Among moves that have been evaluated."""
    after = new_board()
    choice, highest = 0, -np.inf
    for index in range(moves.count):
        copy(after, game.board)
        move_marbles(tables, after, moves.items[index])
        score = style.judgement * values.log_odds[index] + style.haste * after.steps_left / 7
        for colour in range(tables.players):
            ours = tables.team_of[colour] == tables.team_of[game.to_move]
            worth = (style.haste if ours else -style.spite / (tables.teams - 1)) / PER_TURN
            for slot in range(tables.marbles):
                score += worth * inputs.progress[after.spots[colour, slot]]
        score -= style.temperature * np.log(1e-12 - np.log(chance(game) + 1e-12))  # Gumbel's noise
        if score > highest:
            choice, highest = index, score
    return choice
