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


def _pettingzoo(name: str) -> Loop:
    try:
        return aec_game(pettingzoo.make("aec", f"classic/{name}").unwrapped)  # its wrappers only check, at a cost
    except pettingzoo.env_registry.exceptions.FailedToImport as error:
        raise ImportError(error) from error


def _open_spiel(name: str, fair_dice: bool, in_place: bool = False) -> Loop:
    """`in_place` writes each observation over the last. Otherwise each is a new list, as in its RL environment."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, chance, terminal = pyspiel.load_game(name), random.Random(0), int(pyspiel.PlayerId.TERMINAL)
    observe = make_observation(game).set_from if in_place else pyspiel.State.observation_tensor

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while (player := state.current_player()) != terminal:
            if player >= 0:
                observe(state, player)
                state.legal_actions_mask(player)
                decisions += 1
            if player >= 0 or fair_dice:
                state.apply_action(chance.choice(state.legal_actions()))
            else:
                state.apply_action(chance.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        return decisions

    return play


def _rlcard(name: str) -> Loop:
    import rlcard

    env, choose = rlcard.make(name, {"seed": 0}), random.Random(0).choice

    def play() -> int:
        (state, _), decisions = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(choose(list(state["legal_actions"])))
            decisions += 1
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
    MAEDN: functools.partial(_open_spiel, "maedn(players=4)", fair_dice=True, in_place=True),
    CONNECT_FOUR: functools.partial(_pettingzoo, "connect_four"),
    "OpenSpiel maedn, observed as a list": functools.partial(_open_spiel, "maedn(players=4)", fair_dice=True),
    "OpenSpiel backgammon, observed in place": functools.partial(_open_spiel, "backgammon", False, in_place=True),
    "PettingZoo Hanabi": functools.partial(_pettingzoo, "hanabi"),
    "RLCard Uno": functools.partial(_rlcard, "uno"),
    "RLCard Dou Dizhu": functools.partial(_rlcard, "doudizhu"),
    "Pgx backgammon": functools.partial(_pgx, "backgammon"),
    "Pgx connect four": functools.partial(_pgx, "connect_four"),
}
