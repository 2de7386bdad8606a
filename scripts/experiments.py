"""What each part of training is worth: short runs of equal size, each with one thing changed. Prints a Markdown table.

python scripts/experiments.py --out runs/experiments

Results are kept in the folder, so the same command goes on after a stop, and `--only` adds rows to earlier ones.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch

from marbles_agents.features import basic as features
from marbles_agents.policy import load_policy
from marbles_agents.policy.network import Network
from marbles_envs.rules.cards import RANKS
from marbles_envs.util.threads import usable_cores
from marbles_envs.util.writing import write_atomically
from marbles_training import PPOConfig, load_recipe, match, train
from marbles_training.job.folder import holds_run
from marbles_training.studies.strength import Strength

FIRST_MATCH_SEED = 7000
SHARES = ("past_opponents", "past_partners", "scripted_opponents", "scripted_partners")
# "without" is a group of features or the whitening; every other key is a setting of the recipe.
VARIANTS: dict[str, dict[str, Any]] = {
    "the default recipe": {},
    "entropy 0.004": {"entropy": 0.004},
    "entropy 0.08": {"entropy": 0.08},
    "foresight": {"features": "foresight"},
    "two passes": {"epochs": 2},
    "twice as wide": {"width": 256, "move_width": 128, "critic_width": 256},
    "no threat features": {"without": "threats"},
    "no hand-plan features": {"without": "plans"},
    "no whitening": {"without": "whitening"},
    "a critic that sees one hand": {"critic_sees_hands": False},
    "self-play alone": dict.fromkeys(SHARES, 0),
    "80% league games": dict.fromkeys(SHARES, 0.2),
    "reward for its own marbles": {"reward": "own"},
}


def columns_of(group: str, recipe: PPOConfig) -> tuple[list[int], list[int]]:
    """Where a group of features stands among a position's, and among a move's."""
    players = recipe.rules.players
    per_seat = features.MEASURES + recipe.rules.marbles + 3
    changes = RANKS + features.MOVE_FACTS
    if group == "threats":
        threats = (features.RISK, features.LIFT, features.EXPOSED)
        return (
            [seat * per_seat + measure for seat in range(players) for measure in threats],
            [changes + side * features.MEASURES + measure for side in range(3) for measure in threats],
        )
    position = players * per_seat + 3 * RANKS
    move = changes + 3 * features.MEASURES + 2
    return [*range(position, position + features.PLAN)], [*range(move, move + features.PLAN)]


def network_without(part: str, recipe: PPOConfig) -> Any:
    class Lacking(Network):
        def adapt(self, positions: torch.Tensor, moves: torch.Tensor) -> None:
            if part != "whitening":
                super().adapt(positions, moves)
                for layer, columns in zip((self.position, self.move), columns_of(part, recipe), strict=True):
                    layer.whitening[:, columns] = 0

    return lambda *sizes: Lacking(*sizes, recipe.width, recipe.move_width)


def trial(name: str, seed: int, arguments: argparse.Namespace) -> dict[str, Any]:
    """The last policy's match against `expert`, on deals that no run has seen."""
    folder = arguments.out / f"{name}, seed {seed}"
    saved = folder / "match.json"
    if not saved.exists():
        settings = dict(VARIANTS[name])
        part = settings.pop("without", None)
        fixed = {"threads": 1, "ratings": 5, "rating_games": 2}
        recipe = load_recipe(settings | fixed, rules=arguments.rules, samples=arguments.samples, seed=seed)
        network = network_without(part, recipe) if part else None
        run = train(recipe, folder, resume=holds_run(folder), network=network)
        if not run.finished:
            raise KeyboardInterrupt
        policy = load_policy(run.policy, recipe.rules, network)
        result = match(policy, "expert", recipe.rules, arguments.games, FIRST_MATCH_SEED + seed)
        write_atomically(saved, json.dumps(result.as_json() | {"seconds": run.seconds}))
    return dict(json.loads(saved.read_text()))


def row(name: str, trials: list[dict[str, Any]]) -> str:
    """The interval holds the luck of training as well as that of the games."""
    strength = Strength.on_own_deals(trials)
    rate = "{:.1%} ({:.1%} to {:.1%})".format(strength.win_rate, *strength.interval())
    cut_off = f", {strength.cut_off:,} games cut off" if strength.cut_off else ""
    return f"| {name} | {rate}{cut_off} | {', '.join(f'{one:.1%}' for one in strength.by_seed)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/experiments"))
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS), metavar="VARIANT")
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--games", type=int, default=4000, help="for each run")
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 101), metavar="N")
    arguments = parser.parse_args()
    print("| Variant | Wins against `expert` (95% interval) | By seed |\n|---|---|---|")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(usable_cores(), context, torch.set_num_threads, (1,)) as pool:
        seeds = range(1, arguments.seeds + 1)
        trials = {name: [pool.submit(trial, name, seed, arguments) for seed in seeds] for name in arguments.only}
        for name, futures in trials.items():
            print(row(name, [future.result() for future in futures]), flush=True)


if __name__ == "__main__":
    main()
