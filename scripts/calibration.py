"""Is a stated chance of winning true? Plots it against how often the team goes on to win, and prints the mean error.

One decision is drawn from each of many fresh games. There the advice's best turn is played, with the true hidden hands,
and the agent plays the game out several times. The agent's own value is judged likewise, after its own move.
"""

import argparse
import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from marbles_agents import load
from marbles_agents.advice import advise
from marbles_agents.agent import Agent, ValuedAgent
from marbles_envs import load_rules
from marbles_envs.engine.structs import NONE, Array
from marbles_envs.games import Games, game_seeds, take_structs
from marbles_envs.rules import PRESETS
from marbles_envs.util.writing import write_atomically

BINS = 10
STREAM = 31  # keeps these games apart from those of training and of matches


def fresh_decisions(agent: Agent, count: int, seed: int) -> Games:
    """From each of `count` games, one turn with a choice, all as likely."""
    games, random = Games.new(agent.rules, game_seeds(seed, count, STREAM)), np.random.default_rng(seed)
    kept, met = games.state.copy(), np.zeros(count)
    while len(rows := np.flatnonzero(~games.over)):
        choices = rows[(games.legal["count"][rows] > 1) & (games.state["board"]["steps_left"][rows] == 0)]
        met[choices] += 1
        drawn = choices[random.random(len(choices)) * met[choices] < 1]
        kept[drawn] = take_structs(games.state, drawn)
        games.step(agent.act_batch(*games.observe(rows)), rows, skip_forced=True)
    return Games.of(agent.rules, kept)


def win_rates(agent: Agent, games: Games, teams: Array, playouts: int, seed: int) -> Array:
    """How often each game's team wins from here, with the cards yet to come shuffled anew each time."""
    wins, random = np.zeros(len(games)), np.random.default_rng(seed)
    for _ in range(playouts):
        copies = games.take(None)
        copies.state["card_stream"] = random.integers(2**63, size=len(games))
        for stock, size in zip(copies.state["stock"], copies.state["stock_size"], strict=True):
            random.shuffle(stock[:size])
        while len(rows := np.flatnonzero(~copies.over)):
            copies.step(agent.act_batch(*copies.observe(rows)), rows, skip_forced=True)
        wins += np.where(copies.winner == NONE, 1 / agent.rules.teams, copies.winner == teams)
    return wins / playouts


def binned(stated: Array, won: Array) -> tuple[Array, Array, Array]:
    """For bins of equal count: the mean stated chance, the win rate, and the standard error of their gap."""
    bins = np.array_split(np.argsort(stated), BINS)
    errors = [(won - stated)[rows].std(ddof=1) / np.sqrt(len(rows)) for rows in bins]
    return (
        np.array([stated[rows].mean() for rows in bins]),
        np.array([won[rows].mean() for rows in bins]),
        np.array(errors),
    )


def measure(agent: Agent, arguments: argparse.Namespace) -> dict[str, tuple[Array, Array, Array]]:
    games = fresh_decisions(agent, arguments.games, arguments.seed)
    teams, advised, stated = games.to_move % agent.rules.teams, games.take(None), np.empty(len(games))
    for index in tqdm(range(len(games)), str(agent.rules), disable=None, leave=False):
        best = advise(games, agent, index, arguments.budget, index)[0]
        stated[index] = best.win_chance
        for action in best.turn.actions:
            advised.step([action], index)
    curves = {"advise": binned(stated, win_rates(agent, advised, teams, arguments.playouts, arguments.seed))}
    if isinstance(agent, ValuedAgent):
        values = agent.win_chances(games.observe()[0])[:, 0]
        curves["the policy's value"] = binned(
            values, win_rates(agent, games, teams, arguments.playouts, arguments.seed)
        )
    return curves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", default=[name for name in PRESETS if load_rules(name).of_first_release])
    parser.add_argument("--agent", default="champion")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--playouts", type=int, default=8)
    parser.add_argument("--budget", type=int, default=256, help="of each piece of advice")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("docs/images/calibration.png"))
    arguments = parser.parse_args()
    if arguments.games < 2 * BINS or arguments.playouts < 1:
        parser.error(f"it takes at least {2 * BINS} games and one playout")
    figure = Figure((3.3 * len(arguments.rules), 3.5), layout="constrained")
    print("| Rules | Estimate | Mean error, points | From sampling alone |\n|---|---|---|---|")
    for axes, rules in zip(figure.subplots(1, len(arguments.rules), squeeze=False)[0], arguments.rules, strict=True):
        axes.plot([0, 100], [0, 100], color="0.75", linewidth=1)
        for name, (stated, won, errors) in measure(load(arguments.agent, rules), arguments).items():
            error, floor = 100 * np.abs(won - stated).mean(), 100 * np.sqrt(2 / np.pi) * errors.mean()
            print(f"| `{rules}` | {name} | {error:.1f} | {floor:.1f} |", flush=True)
            axes.errorbar(100 * stated, 100 * won, 196 * errors, fmt="o", markersize=3, label=f"{name}: {error:.1f}")
        axes.set(title=rules, xlabel="stated chance, %", ylabel="games won, %", xlim=(0, 100), ylim=(0, 100))
        axes.legend(title="mean error, points", fontsize=8, title_fontsize=8, loc="upper left")
    figure.savefig(image := io.BytesIO(), dpi=110)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(arguments.out, image.getvalue())


if __name__ == "__main__":
    main()
