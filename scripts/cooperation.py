"""How often an agent helps or harms its partner, in games against itself. Prints a Markdown table.

python scripts/cooperation.py champion expert --games 1000

Each cell is the turns in 100 that do the thing, then the share taken of the chances to do it: the turns in which the
player could choose between doing it and not. The 95% intervals treat games, not turns, as independent.
"""

import argparse

import numpy as np

from marbles_agents import load
from marbles_agents.scripted.race import turns_to_go
from marbles_agents.seating import Seating
from marbles_envs import Rules, load_rules
from marbles_envs.engine.structs import DISCARD, FOLD, SWAP, Array
from marbles_envs.games import Games
from marbles_training.arena.batches import deal_seeds
from marbles_training.arena.intervals import Z

DEEDS = ("Moves its partner", "Swaps it forward", "Bumps it to its entrance", "Knocks it off")
GAMES_AT_ONCE = 250


def deeds_of(rules: Rules, seats: Array, moves: Array, before: Array, after: Array) -> Array:
    """bool[moves, DEEDS], from MOVE structs and the spots of the boards before and after them."""
    colours = np.arange(rules.players)
    partner = (colours % rules.teams == seats[:, None] % rules.teams) & (colours != seats[:, None])
    plays, swaps = ~np.isin(moves["kind"], (FOLD, DISCARD))[:, None], (moves["kind"] == SWAP)[:, None]
    moved = (colours == moves["colour"][:, None]) & plays & ~swaps
    old, new = (spots[:, : rules.players, : rules.marbles] for spots in (before, after))
    knocked = (new == 0).sum(axis=2) > (old == 0).sum(axis=2)
    bumped = (new != old).any(axis=2) & ~(moved | swaps | knocked)
    forward = swaps & (turns_to_go(rules, after) < turns_to_go(rules, before))
    return np.stack([(deed & partner).any(axis=1) for deed in (moved, forward, bumped, knocked)], axis=1)


class Tally:
    """`counts` is int[games, 3, DEEDS]: the turns that did it, that had the choice, and that had it and did it."""

    def __init__(self, games: int) -> None:
        self.counts = np.zeros((games, 3, len(DEEDS)), np.int64)
        self._this_turn = np.zeros(self.counts.shape, bool)

    def before(self, games: Games, rows: Array, actions: Array) -> None:
        widths = games.legal["count"][rows]
        starts, owners = np.cumsum(widths) - widths, np.repeat(rows, widths)
        moves = games.legal["items"][owners, np.arange(len(owners)) - np.repeat(starts, widths)]
        tried = games.take(owners)
        tried.step(moves["action"])
        boards = games.state["board"]["spots"][owners], tried.state["board"]["spots"]
        deeds = deeds_of(games.rules, games.to_move[owners], moves, *boards)
        done = deeds[starts + games.find(actions, rows)]
        choice = np.logical_or.reduceat(deeds, starts) & np.logical_or.reduceat(~deeds, starts)
        self._this_turn[rows] |= np.stack([done, choice, done & choice], axis=1)

    def after(self, games: Games, rows: Array) -> None:
        ended = rows[games.state["board"]["steps_left"][rows] == 0]
        self.counts[ended] += self._this_turn[ended]
        self._this_turn[ended] = False


def per_hundred(part: Array, whole: Array) -> tuple[float, float]:
    """A ratio of sums over games, and half its 95% interval."""
    ratio = part.sum() / whole.sum()
    return 100 * ratio, 100 * Z * np.sqrt(((part - ratio * whole) ** 2).sum()) / whole.sum()


def cells(spelling: str, rules: Rules, count: int, seed: int) -> list[str]:
    agent, counts, turns = load(spelling, rules, seed), [], []
    for seeds in np.array_split(deal_seeds(seed, count), -(-count // GAMES_AT_ONCE)):
        games, tally = Games.new(rules, seeds), Tally(len(seeds))
        Seating(games, {0: agent}, np.zeros((len(games), rules.players), np.int64)).play(
            games.everyone, watchers=[tally]
        )
        counts.append(tally.counts)
        turns.append(games.state["turn"])
    result = []
    for done, chances, taken in np.concatenate(counts).transpose(2, 1, 0):
        rate = "{:.2f} ± {:.2f}".format(*per_hundred(done, np.concatenate(turns))) if done.any() else "0"
        result.append(rate + (" ({:.1f} ± {:.1f}%)".format(*per_hundred(taken, chances)) if chances.any() else ""))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agents", nargs="*", default=["champion", "expert"])
    parser.add_argument("--rules", nargs="+", default=["tock", "jokers"])
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| " + " | ".join(("Rules", "Agent", *DEEDS)) + " |\n" + "|---" * (2 + len(DEEDS)) + "|")
    for rules in map(load_rules, arguments.rules):
        for agent in arguments.agents:
            row = (str(rules), f"`{agent}`", *cells(agent, rules, arguments.games, arguments.seed))
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
