"""Random play in other libraries. A loop returns the decisions that it made."""

import functools
import random
from collections.abc import Callable
from typing import Any

import pettingzoo

from .timing import Loop

MAEDN = "OpenSpiel maedn, observed in place"  # its quickest call, and so the one to compare with
CONNECT_FOUR = "PettingZoo connect four"


def aec_game(env: Any) -> Loop:
    """One whole game of any AEC environment, ours too."""
    choose = random.Random(0).choice
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                break
            env.step(choose(observation["action_mask"].nonzero()[0].tolist()))
            decisions += 1
        return decisions

    return play


def _connect_four() -> Loop:
    try:
        return aec_game(pettingzoo.make("aec", "classic/connect_four").unwrapped)  # its wrappers only check, at a cost
    except pettingzoo.env_registry.exceptions.FailedToImport as error:
        raise ImportError(error) from error


def _maedn() -> Loop:
    """Each observation is written over the last."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, choose, terminal = (
        pyspiel.load_game("maedn(players=4)"),
        random.Random(0).choice,
        int(pyspiel.PlayerId.TERMINAL),
    )
    observe = make_observation(game).set_from

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while (player := state.current_player()) != terminal:
            if player >= 0:
                observe(state, player)
                state.legal_actions_mask(player)
                decisions += 1
            state.apply_action(choose(state.legal_actions()))  # its die is fair
        return decisions

    return play


def _pgx(name: str, games: int = 1024) -> Loop:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    jax.config.update("jax_platforms", "cpu")
    env = pgx.make(name)

    @jax.jit
    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        key, choosing, stepping = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        return jax.vmap(auto_reset(env.step, env.init))(state, actions, jax.random.split(stepping, games)), key

    carried = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), games)), jax.random.PRNGKey(1)

    def play() -> int:
        nonlocal carried
        carried = jax.block_until_ready(advance(*carried))
        return games

    return play


# Each raises ImportError if its library is absent.
PEERS: dict[str, Callable[[], Loop]] = {
    MAEDN: _maedn,
    CONNECT_FOUR: _connect_four,
    "Pgx connect four": functools.partial(_pgx, "connect_four"),
}
