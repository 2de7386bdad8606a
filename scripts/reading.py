"""How well the hand reader guesses, and what that is worth to search.

python scripts/reading.py                 # log loss against counting cards
python scripts/reading.py --search 8      # search:master with the reader against without, at this budget
"""

import argparse

import numpy as np
from scipy import stats

import marbles_agents
from marbles_agents import HandReader
from marbles_agents.search.searcher import SearchAgent
from marbles_envs import Rules, load_rules
from marbles_envs.engine.structs import Array
from marbles_envs.events import Chronicle
from marbles_envs.games import Games, game_seeds
from marbles_training.arena import match

ASKED_SHARE = 0.1  # of the turns. Those of one round say much the same


def log_loss(chances: Array, held: Array) -> float:
    """In nats for each card of each hand. A reader that is sure and wrong scores infinity."""
    return float(-np.log(np.where(held, chances, 1 - chances)).mean())


def counted(games: Games) -> Array:
    """float[seats, cards]: the chances if every deal of the cards that the mover has not seen were as likely."""
    game = games.state[0]
    unseen = games.tables["copies"][0].astype(int) - game["played_counts"] - game["hands"][game["to_move"]]
    return stats.hypergeom.sf(0, unseen.sum(), unseen, game["hand_sizes"][:, None])


def losses_in_game(rules: Rules, player: marbles_agents.Agent, seed: int) -> Array:
    """The mean log loss of counting cards, of the rules' proofs, and of the whole reader, as movers use them."""
    chronicle = Chronicle(rules, 1)
    games = chronicle.games
    chronicle.start(games.everyone, Games.new(rules, [seed]).state)
    game = games.state[0]
    readers = [[HandReader(rules, master) for master in (False, True)] for _ in range(rules.players)]
    for seat, own in enumerate(readers):
        for reader in own:
            reader.begin(seat)
    random = np.random.default_rng(seed)
    losses = []
    while not game["over"]:
        observations, masks = games.observe()
        mover = int(game["to_move"])
        others = [seat for seat in range(rules.players) if seat != mover and game["hand_sizes"][seat]]
        if others and not game["board"]["steps_left"] and random.random() < ASKED_SHARE:
            read = [reader.chances({"observation": observations[0]}) for reader in readers[mover]]
            chances = [counted(games), *read]
            losses.append([log_loss(one[others], game["hands"][others] > 0) for one in chances])
        for _, happening in chronicle.step(games.everyone, player.act_batch(observations, masks)):
            for seat, own in enumerate(readers):
                for reader in own:
                    reader.observe(happening.seen_by(seat))
    return np.mean(losses, axis=0)


def measure_losses(presets: list[str], players: list[str], games: int, seed: int) -> None:
    print("| Rules | Players | Counting cards | With proofs | The reader | Its gain (95% interval) |")
    print("|---" * 6 + "|")
    for preset in presets:
        rules = load_rules(preset)
        for name in players:
            player = marbles_agents.load(name, rules, seed)
            losses = np.array([losses_in_game(rules, player, one) for one in game_seeds(seed, games).tolist()])
            gains = losses[:, 0] - losses[:, 2]
            low, high = stats.t.interval(0.95, games - 1, gains.mean(), stats.sem(gains))
            means = " | ".join(f"{mean:.3f}" for mean in losses.mean(axis=0))
            print(f"| `{preset}` | `{name}` | {means} | {gains.mean():.3f} ({low:.3f} to {high:.3f}) |", flush=True)


def measure_search(presets: list[str], budget: int, games: int, seed: int) -> None:
    for preset in presets:
        master = marbles_agents.load("master", preset)
        reading = SearchAgent(master, budget, seed)
        blind = SearchAgent(master, budget, seed + 1, reads_hands=False)
        reading.name = "with the reader"  # which also gets them the large batches of a quick agent
        blind.name = "without"
        result = match(reading, blind, preset, games, seed, luck="master")
        adjusted = f"{result.adjusted_win_rate:.1%} ({result.adjusted_low:.1%} to {result.adjusted_high:.1%})"
        print(f"{result}; with luck taken out {adjusted}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rules", nargs="+")
    parser.add_argument("--players", nargs="+", default=["master", "expert"])
    parser.add_argument("--search", type=int, metavar="BUDGET")
    parser.add_argument("--games", type=int)
    parser.add_argument("--seed", type=int, default=2026)
    given = parser.parse_args()
    if given.search:
        measure_search(given.rules or ["tock"], given.search, given.games or 2000, given.seed)
    else:
        measure_losses(given.rules or ["tock", "dog", "jokers"], given.players, given.games or 30, given.seed)


if __name__ == "__main__":
    main()
