"""What a habit may ask about a legal move. Every answer comes from the engine's own account of it."""

import functools

import numpy as np

from marbles_envs.compiler import kernel
from marbles_envs.compiler.intrinsics import copy
from marbles_envs.engine.moves.listing import move_marbles
from marbles_envs.engine.numbering import block_of
from marbles_envs.engine.structs import (
    BACKWARD,
    BASE,
    CENTRE,
    DISCARD,
    FOLD,
    FORWARD,
    GIVE,
    LEAP,
    OUT,
    PART,
    SWAP,
    SWEEP,
    Array,
    new_board,
)
from marbles_envs.games import Games, take_structs
from marbles_envs.position.effects import EFFECT, effects_of
from marbles_envs.rules.powers import SEVENS, Power

from ..scripted.race import counted_spots

KINDS = {
    "out": OUT,
    "forward": FORWARD,
    "backward": BACKWARD,
    "seven": PART,
    "swap": SWAP,
    "leap": LEAP,
    "sweep": SWEEP,
    "discard": DISCARD,
    "give": GIVE,
}
PLACES = ("base", "start", "track", "corner", "centre", "entrance", "home")
MARBLES = ("own", "partner's", "front", "last")
VICTIMS = ("opponent", "partner", "own", "nobody")
COUNTS = ("cards_held", "in_base", "at_home")


@kernel
def _spots_after(table_array: Array, games: Array, index: Array, moves: Array, spots: Array) -> None:
    tables, board = table_array[0], new_board()
    for row in range(len(moves)):
        copy(board, games[index[row]].board)
        move_marbles(tables, board, moves[row])
        for colour in range(tables.players):
            for slot in range(tables.marbles):
                spots[row, colour, slot] = board.spots[colour, slot]


def mover_counts(games: Games, rows: Array) -> dict[str, Array]:
    """Each of COUNTS for the mover of these games. A card counts as held until its turn is over."""
    boards, seats = games.state["board"], games.to_move[rows]
    return {
        "cards_held": games.state["hand_sizes"][rows, seats] + (boards["steps_left"][rows] > 0),
        "in_base": (boards["spots"][rows, seats, : games.rules.marbles] == 0).sum(axis=1),
        "at_home": boards["at_home"][rows, seats],
    }


class LegalMoves:
    """All the legal moves of the games `rows`, in one list. `owners` has each move's place in `rows`."""

    def __init__(self, games: Games, rows: Array) -> None:
        counts = games.legal["count"][rows]
        self.owners = np.repeat(np.arange(len(rows)), counts)
        self._games, self._rules, self._tables = games, games.rules, games.tables[0]
        self._rows, self._index = rows, rows[self.owners]
        places = np.arange(len(self.owners)) - (np.cumsum(counts) - counts)[self.owners]
        self._moves = take_structs(games.legal["items"], (self._index, places))
        self._seats = games.to_move[self._index]
        self.actions = self._moves["action"]
        self.plays = self._moves["kind"] < FOLD

    def where(self, key: str, value: object) -> Array:
        """bool[moves]: those of which `key = value`, as `read_habit` spells them, is true."""
        if key in COUNTS:
            return mover_counts(self._games, self._rows)[key][self.owners] == value
        return getattr(self, f"_{key}")(value)

    def _card(self, card: int) -> Array:
        return self._moves["card"] == card

    def _power(self, power: Power) -> Array:
        kinds = self._moves["kind"]
        if isinstance(power, str) and power in KINDS:
            return kinds == KINDS[power]
        if power in SEVENS:
            return (kinds == PART) & (self._rules.seven == power)
        if power == "wild":
            return self.plays & np.array(["wild" in powers for powers in self._rules.cards])[self._moves["card"]]
        block = block_of(0, power)
        return (kinds == block.kind) & (self._moves["steps"] == block.steps)

    def _from(self, place: str) -> Array:
        return self._is_at(self._moves["origin"], place)

    def _to(self, place: str) -> Array:
        return self._is_at(self._moves["target"], place)

    def _is_at(self, holes: Array, place: str) -> Array:
        """A start or an entrance is that of the marble which moves. Those and the corners are part of the track."""
        rules, tables = self._rules, self._tables
        if place in ("start", "entrance"):
            spot = tables["start_spot"] if place == "start" else rules.track
            return holes == tables["hole_of"][self._moves["colour"], spot]
        if place == "corner":
            return np.isin(holes, tables["corners"][: rules.players]) & rules.centre
        if place == "track":
            return holes < rules.track
        if place == "home":
            return (holes >= rules.track) & (holes < CENTRE)
        return holes == (BASE if place == "base" else CENTRE)

    def _marble(self, which: str) -> Array:
        """The front and last marbles are among those of a colour that have come out and are not yet home."""
        rules, colours = self._rules, self._moves["colour"]
        if which in ("own", "partner's"):
            return (colours == self._seats) == (which == "own")
        boards = take_structs(self._games.state, self._rows)["board"]
        mine = self.owners, colours, slice(rules.marbles)
        spots, counted = boards["spots"][mine], counted_spots(rules, boards)[mine]
        beyond = counted - rules.track - rules.marbles  # 1 in the centre, and 2 if fresh on the entrance
        progress = np.select([beyond == 1, beyond == 2], [rules.track + 0.5, 0.5], spots)
        under_way = (progress > 0) & (progress < rules.track + 1)
        score = np.where(under_way, progress if which == "front" else -progress, -np.inf)
        moving = spots == self._tables["spot_of"][colours, self._moves["origin"]][:, None]
        return (moving & under_way & (score == score.max(axis=1, keepdims=True))).any(axis=1)

    @functools.cached_property
    def _displaced(self) -> tuple[Array, Array, Array]:
        """For each marble that some move displaces: that move, the marble's colour, and the hole that it reaches."""
        games = self._games
        before = games.state["board"]["spots"][self._index]
        after = np.zeros_like(before)
        _spots_after(games.tables, games.state, self._index, self._moves, after)
        effects = effects_of(games.tables, self._seats, self._moves, before, after).view(EFFECT)
        moves, places = np.nonzero(np.arange(effects["count"].max(initial=0)) < effects["count"][:, None])
        colours, _, holes = effects["displaced"][moves, places].T
        return moves, colours, holes

    def _among(self, moves: Array) -> Array:
        return np.bincount(moves, minlength=len(self.owners)) > 0

    def _knocks(self, victim: str) -> Array:
        moves, colours, holes = self._displaced
        knocked = holes == BASE
        if victim == "nobody":
            return ~self._among(moves[knocked])
        team_of, seats = self._tables["team_of"], self._seats[moves]
        own, friendly = colours == seats, team_of[colours] == team_of[seats]
        return self._among(moves[knocked & {"own": own, "partner": friendly & ~own, "opponent": ~friendly}[victim]])

    def _bumps(self, wanted: bool) -> Array:
        moves, _, holes = self._displaced
        return (self._among(moves[holes != BASE]) & (self._moves["kind"] != SWAP)) == wanted
