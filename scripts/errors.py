"""What a master's error in the gap between its two best moves is made of. A fit tells what an input is worth.

Both moves are played one lap on in the same determinizations. Two halves of those give independent estimates of the
error, so the mean of their product is its square without the noise. Fits are judged on choices that they have not seen.
"""

import argparse
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

import marbles_agents
from marbles_agents.search.rollouts import roll_out
from marbles_agents.search.turns import WORK
from marbles_agents.value.features import GROUPS, ROWS, ROWS_OF
from marbles_agents.value.move_inputs import move_inputs
from marbles_envs import BatchEnv
from marbles_envs.compiler import kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.course import list_legal, make_move
from marbles_envs.engine.dealing import mix, seed_streams
from marbles_envs.engine.encoding import decode
from marbles_envs.engine.guessing import guess_unseen
from marbles_envs.engine.structs import Array
from marbles_envs.util.threads import scratch

FAMILIES = {
    "the replies": ("reply", "reply_hit", "reply_aim"),
    "the neighbours": ("chased", "chasing", "threat"),
    "the hand's outlook": ("reach", "hit", "plan", "aim", "sweep"),
    "all inputs": tuple(GROUPS),
}
DETERMINIZATIONS = 8
DAMPINGS = (2, 4, 8, 16)  # of a ridge regression; the best on a part of the fitted choices is taken


@kernel
def _play_on(
    tables: Array,
    inputs: Array,
    embedding: Array,
    head: Array,
    observations: Array,
    pairs: Array,
    seed: int,
    room: Array,
    gaps: Array,
) -> None:
    """Fill float[choices, determinizations] `gaps`: the first of each pair of actions, less the second."""
    network, work = (tables[0], inputs[0], embedding, head[0]), room[0]
    for row in range(len(gaps)):
        for number in range(gaps.shape[1]):
            seed_streams(work.root, mix(np.uint64(seed + row * gaps.shape[1] + number)))
            decode(tables[0], observations[row], work.root)
            guess_unseen(tables[0], work.root)
            for place in range(2):
                copy(work.game, work.root)
                list_legal(tables[0], work.game, work.moves)
                index = 0
                while work.moves.items[index].action != pairs[row, place]:
                    index += 1
                make_move(tables[0], work.game, work.moves.items[index])
                list_legal(tables[0], work.game, work.moves)
                gaps[row, number] += (1 - 2 * place) * roll_out(network, work, 1)


def measured(master: Any, other: Any, observations: Array, seed: int) -> tuple[Array, Array, Any]:
    """Two estimates of each choice's error; how far `other` differs about the gap; and the inputs that differ."""
    values, rows = master.action_values(observations), np.arange(len(observations))[:, None]
    pairs = np.argsort(-values, axis=1)[:, :2].copy()
    gap, others = (-np.diff(own[rows, pairs])[:, 0] for own in (values, other.action_values(observations)))
    gaps = np.zeros((len(observations), DETERMINIZATIONS))
    _play_on(*master.compiled, observations, pairs, seed, scratch(WORK), gaps)
    inputs, owners, actions, _ = move_inputs(observations, master.rules, tuple(GROUPS))
    slopes = (values * (1 - values))[owners, actions] * (actions[:, None] == pairs[owners]).dot([1, -1])
    moves, places = np.nonzero((inputs >= 0) & (slopes != 0)[:, None])
    differing = sparse.csr_array((slopes[moves], (owners[moves], inputs[moves, places])), (len(rows), ROWS))
    return gaps.reshape(len(rows), 2, -1).mean(axis=2) - gap[:, None], others - gap, differing


def explained(facts: Any, errors: Array, dampings: tuple[float, ...]) -> str:
    """By a linear fit to the first three fifths, tuned on the next, and judged on the last."""
    fitted, tuned, judged = np.split(np.arange(len(errors)), [len(errors) * 3 // 5, len(errors) * 4 // 5])
    mean = errors.mean(axis=1)
    fits = [facts @ lsqr(facts[fitted], mean[fitted], damp=damping, iter_lim=50)[0] for damping in dampings]
    fit = min(fits, key=lambda own: np.square(mean - own)[tuned].sum())[judged]
    gains = fit * (2 * mean[judged] - fit) / errors.prod(axis=1).mean()
    return f"{gains.mean():.1%} ± {1.96 * gains.std() / np.sqrt(len(gains)):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="master")
    parser.add_argument("--other", default="master-1", help="a second opinion")
    parser.add_argument("--rules", default="tock")
    parser.add_argument("--choices", type=int, default=100_000)
    arguments = parser.parse_args()
    master, other = (marbles_agents.load(name, arguments.rules) for name in (arguments.agent, arguments.other))
    games = BatchEnv(arguments.rules, 256, seed=2026, threads=1)
    step, parts, choices = games.reset(), [], 0
    while choices < arguments.choices:
        observations = step.observation[step.action_mask.sum(axis=1) > 1]
        parts.append(measured(master, other, observations, choices * DETERMINIZATIONS))
        choices += len(observations)
        step = games.step(master.act_batch(step.observation, step.action_mask))
    errors, opinions, inputs = zip(*parts, strict=True)
    order = np.random.default_rng(0).permutation(choices)
    error, opinion, facts = np.concatenate(errors)[order], np.concatenate(opinions)[order], sparse.vstack(inputs)[order]
    print(f"The error in {choices:,} gaps, root mean square: {100 * np.sqrt(error.prod(axis=1).mean()):.2f} points")
    for name, groups in FAMILIES.items():
        columns = np.concatenate([np.arange(ROWS)[ROWS_OF[group]] for group in groups])
        print(f"A fit from {name} explains {explained(facts[:, columns], error, DAMPINGS)}")
    print(f"A fit from {arguments.other}'s opinion explains {explained(opinion[:, None], error, (0,))}")


if __name__ == "__main__":
    main()
