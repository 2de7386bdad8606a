"""The games in OpenSpiel. Importing this registers them: `pyspiel.load_game("marbles", {"rules": "tock"})`.

Chance acts only at the start, where it picks the bytes of the seed that every deal follows from. So a history fixes a
state, and the engine does all the dealing.
"""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from .engine.structs import GAME, NONE, Array
from .games import Games
from .layout import Action, layout_for
from .one_game import OneGame
from .position import write_position
from .rules import Rules, load_rules
from .rules.cards import CARDS
from .util import typed
from .util.errors import InputError

try:
    import pyspiel
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("this needs OpenSpiel. Run: pip install open-spiel") from error

SEED_BYTES = 6
_BYTES = [(byte, 1 / 256) for byte in range(256)]
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_MOST_ACTIONS_IN_A_TURN = 7
_GAME_TYPE = pyspiel.GameType(
    short_name="marbles",
    long_name="Tock, jokers and their family",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=8,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"rules": "tock"},
)


@functools.lru_cache(maxsize=256)
def _engine(rules: Rules) -> OneGame:
    """Where all states under these rules make their moves, holding its lock."""
    return OneGame(Games.new(rules, [0]))


def _cards(counts: Array) -> str:
    cards = (card for card, count in zip(CARDS, counts.tolist(), strict=True) for _ in range(count))
    return f"[{','.join(cards)}]"


def _in_sight(rules: Rules, seat: int) -> range:
    """The seats whose hands this one sees. They are also those that see its hand."""
    return range(seat % rules.teams, rules.players, rules.teams) if rules.open_hands else range(seat, seat + 1)


class _Moment(NamedTuple):
    """All of a state. It never changes, so that a clone need copy nothing."""

    rules: Rules
    player: int = _CHANCE
    game: bytes = b""  # a GAME struct; while chance acts, the seed so far
    legal: tuple[int, ...] = ()
    returns: tuple[float, ...] = ()
    public: str = ""  # every action, as all seats saw it
    private: tuple[str, ...] = ()  # for each seat, its gifts and each new hand that it saw

    def __deepcopy__(self, _: Any) -> "_Moment":
        return self

    @property
    def struct(self) -> Any:
        return np.frombuffer(self.game, GAME)[0]

    def hands_text(self, seat: int) -> str:
        game = self.struct
        return f" {game['turn']}:" + "".join(_cards(game["hands"][one]) for one in _in_sight(self.rules, seat))

    def begun(self, public: str) -> "_Moment":
        """With a past that is only `public`."""
        return self._replace(public=public, private=tuple(map(self.hands_text, range(self.rules.players))))

    def observation(self, seat: int) -> Array:
        if self.player == _CHANCE:
            return np.zeros(layout_for(self.rules).observation_size, np.float32)
        engine = _engine(self.rules)
        with engine.lock:
            engine.put(self.game)
            return engine.games.observe(seats=seat)[0][0]


def _moment(rules: Rules, game: bytes, action: int | None = None) -> _Moment:
    """A game as it stands, or after an action, and with no past."""
    engine = _engine(rules)
    with engine.lock:
        engine.put(game)
        if action is not None:
            engine.action[0] = action
            finished = engine.play()
            if finished == NONE:
                raise engine.games.illegal(action, 0)
            if finished:
                return _Moment(rules, _TERMINAL, engine.games.state.tobytes(), returns=tuple(engine.rewards()))
        legal = tuple(engine.mask.view(bool).nonzero()[0].tolist())
        return _Moment(rules, engine.mover[0], engine.games.state.tobytes(), legal)


def _after(before: _Moment, action: int) -> _Moment:
    rules, mover = before.rules, before.player
    after = _moment(rules, before.game, action)
    old, new = before.struct, after.struct
    private, shown = list(before.private), str(action)
    kind = layout_for(rules).action(action).kind
    if kind == "give":
        shown = kind
        private[mover] += f" {old['turn']}:{action}"
    elif kind == "fold":
        shown = _cards(old["hands"][mover])
    if rules.forget_draw:
        shown += f"/{new['hand_sizes'][new['to_move']]}"
    changed = set((old["hands"] != new["hands"]).nonzero()[0].tolist())
    for seat in {viewer for holder in changed for viewer in _in_sight(rules, holder)}:
        private[seat] += after.hands_text(seat)
    return after._replace(public=f"{before.public} {mover}:{shown}", private=tuple(private))


class MarblesState(pyspiel.State):
    """A state of the game "marbles". Its players, actions and observations are those of `marbles_envs.env`."""

    def __init__(self, game: "MarblesGame", moment: _Moment) -> None:
        super().__init__(game)
        self._now = moment

    def current_player(self) -> int:
        return self._now.player

    def is_terminal(self) -> bool:
        return self._now.player == _TERMINAL

    def returns(self) -> list[float]:
        return list(self._now.returns or [0.0] * self._now.rules.players)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return _BYTES[:] if self._now.player == _CHANCE else []

    def _legal_actions(self, player: int) -> list[int]:
        return list(self._now.legal)

    def _apply_action(self, action: int) -> None:
        now = self._now
        if now.player != _CHANCE:
            self._now = _after(now, action)
            return
        seed = now.game + bytes([typed.whole(action, "a byte of the seed", 0, 255)])
        if len(seed) < SEED_BYTES:
            self._now = now._replace(game=seed)
        else:
            state = Games.new(now.rules, [int.from_bytes(seed, "little")]).state
            self._now = _moment(now.rules, state.tobytes()).begun(f"dealer {state['dealer'][0]}")

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return f"seed byte {action}"
        meaning, usual = asdict(layout_for(self._now.rules).action(action)), asdict(Action(""))
        return " ".join(
            [meaning.pop("kind"), *(f"{key}={one}" for key, one in meaning.items() if one is not usual[key])]
        )

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "MarblesState":
        """A state that `player` cannot tell from this one. Each deal that fits its observation is as likely.

        Nothing that it cannot see is kept: the new state has no `history()`, and the others recall only their hands.
        """
        now, rules = self._now, self._now.rules
        player = typed.whole(player, "player", 0, rules.players - 1)
        if now.player == _CHANCE:
            return MarblesState(self.get_game(), _Moment(rules, game=bytes(int(sampler() * 256) for _ in now.game)))
        guess = Games.guessed(rules, now.observation(player)[None], [int(sampler() * 2**53)]).state[0]
        state = np.frombuffer(bytearray(now.game), GAME)
        for name in ("seed", "card_stream", "chance_stream", "stock"):
            state[name] = guess[name]
        places = (np.arange(rules.players) - player) % rules.players  # the guess has `player` in seat 0
        for name in ("hands", "gave", "gift_held"):
            state[name][0, : rules.players] = guess[name][places]
        world = now._replace(game=state.tobytes())
        if now.player not in (player, _TERMINAL):
            world = _moment(rules, world.game)  # the mover has other cards now
        private = list(world.begun("").private)
        private[player] = now.private[player]
        return MarblesState(self.get_game(), world._replace(public=now.public, private=tuple(private)))

    def position(self) -> dict[str, Any]:
        """The game as plain JSON types, hidden cards included. `marbles_envs.env().reset` takes it."""
        if self._now.player == _CHANCE:
            raise InputError("the cards are not dealt yet")
        return write_position(Games.of(self._now.rules, np.frombuffer(bytearray(self._now.game), GAME)))

    def __str__(self) -> str:
        return f"seed bytes {list(self._now.game)}" if self._now.player == _CHANCE else json.dumps(self.position())


class _Observer:
    """One seat's view. With `recalls`, the string tells all that it ever saw; the tensor is always the observation."""

    def __init__(self, rules: Rules, recalls: bool) -> None:
        self._layout, self._recalls = layout_for(rules), recalls
        self.tensor = np.zeros(self._layout.observation_size, np.float32)
        self.dict = self._layout.fields(self.tensor)

    def set_from(self, state: MarblesState, player: int) -> None:
        self.tensor[:] = state._now.observation(player)

    def string_from(self, state: MarblesState, player: int) -> str:
        now = state._now
        if self._recalls:
            return f"seat {player}\n{now.public}\n{now.private[player].strip() if now.private else ''}"
        divisors = _engine(now.rules).games.tables["divisor"][0, : len(self.tensor)]
        fields = self._layout.fields(np.rint(now.observation(player) * divisors).astype(int))
        return "\n".join([f"seat {player}", *(f"{name} {values.tolist()}" for name, values in fields.items())])


class MarblesGame(pyspiel.Game):
    """OpenSpiel's game "marbles". Its one parameter, `rules`, is a preset or the path of a TOML file.

    `MarblesGame({"rules": rules})` takes `Rules` too, but OpenSpiel cannot then load house rules from the game's name.
    """

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        given = typed.keyed(params or {}, "parameter", ["rules"]).get("rules", "tock")
        rules = load_rules(given)
        info = pyspiel.GameInfo(
            num_distinct_actions=layout_for(rules).actions,
            max_chance_outcomes=len(_BYTES),
            num_players=rules.players,
            min_utility=-1 / (rules.teams - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=rules.max_turns * _MOST_ACTIONS_IN_A_TURN,
        )
        super().__init__(_GAME_TYPE, info, {"rules": given if isinstance(given, str) else str(rules)})
        self.rules = rules

    def __reduce__(self) -> tuple[Any, ...]:
        return MarblesGame, ({"rules": self.rules},)

    def new_initial_state(self) -> MarblesState:
        return MarblesState(self, _Moment(self.rules))

    def state_from(self, observation: Mapping[str, Array], seed: int = 0) -> MarblesState:
        """A state in which seat 0 has this observation of `marbles_envs.env`, with hidden cards drawn by `seed`."""
        games = Games.guessed(self.rules, np.asarray(observation["observation"])[None], [typed.seed(seed)])
        return MarblesState(self, _moment(self.rules, games.state.tobytes()).begun("from an observation"))

    def max_chance_nodes_in_history(self) -> int:
        return SEED_BYTES

    def make_py_observer(self, kind: Any = None, params: Any = None) -> _Observer:
        if not isinstance(kind, pyspiel.IIGObservationType):  # C++ then passes only the parameters
            kind, params = pyspiel.IIGObservationType(perfect_recall=False), kind or params
        if params or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise InputError("marbles has only one seat's whole observation and information state, with no parameters")
        return _Observer(self.rules, kind.perfect_recall)


pyspiel.register_game(_GAME_TYPE, MarblesGame)
