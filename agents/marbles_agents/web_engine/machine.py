"""The WebAssembly module's memory, and its one function, which calls the kernels that Python calls.

The module knows no rules and no network: they are the DATA that `files` writes beside it.
"""

from typing import Any, TypeAlias

from marbles_envs.compiler import inner
from marbles_envs.compiler.intrinsics import as_rows, copy, zero
from marbles_envs.compiler.webassembly import as_helper
from marbles_envs.engine.course import find_move, list_legal, make_move, start
from marbles_envs.engine.encoding import encode_mask
from marbles_envs.engine.notes import NOTE, note_after, note_before
from marbles_envs.engine.structs import (
    FOLD,
    GAME,
    MAX_MARBLES,
    MAX_OBSERVATION,
    MAX_PLAYERS,
    MOVES,
    NONE,
    TABLES,
    Array,
    struct,
)
from marbles_envs.position import effects, expansion, seeing, showing, writing
from marbles_envs.position.expansion import BEFORE_HOLES, FIRST_SIZE, GROWTH, NODE, PARTS, PATH, row_after
from marbles_envs.position.given import GIVEN, READING
from marbles_envs.position.seeing import FILLINGS

from ..levels import LEVELS, deciding
from ..levels.deciding import DECISION, ONLY_SCORE, observe_after, spell
from ..scripted.distance import DISTANCES
from ..search import rollouts
from ..search.race import RACE, TURN
from ..search.turns import MOST_LISTED, WORK
from ..value.features import INPUTS
from ..value.network import HEAD_WEIGHTS

REQUESTS = ("start", "step", "tell", "take", "see", "list", "show", "find", "choose")
_START, _STEP, _TELL, _TAKE, _SEE, _LIST, _SHOW, _FIND, _CHOOSE = range(len(REQUESTS))
MOST_WAYS = 100_000  # nodes of a turn's tree. Memory that is never touched costs nothing
_SLOTS = 2 ** (2 * MOST_WAYS).bit_length()
_NO_PAUSE = 1 << 40
_MOST_SHIFTS = PARTS * (1 + effects.EFFECT["displaced"].shape[0])


def _one(kind: Any) -> tuple[Any, tuple[int]]:
    """As a kernel takes a struct."""
    return kind, (1,)


DATA = struct(
    tables=_one(TABLES),
    inputs=_one(INPUTS),
    head=_one(HEAD_WEIGHTS),
    distances=_one(DISTANCES),
    race=RACE,  # as a search begins
    temperatures=("f8", (len(LEVELS),)),  # ONLY_SCORE for a level that searches
    rows="i8",  # of the embedding
    width="i8",
)
# All that JavaScript reads or writes.
SHARED = struct(
    seed="u8",
    given=_one(GIVEN),
    reading=_one(READING),
    game=_one(GAME),
    note=NOTE,  # of the game's last turn
    shown=_one(showing.SHOWN),
    moved=("i4", (_MOST_SHIFTS, 3)),  # of that turn: (colour, from hole, to hole)
    chosen=TURN,
    outcome=("i4", (BEFORE_HOLES + MAX_PLAYERS * MAX_MARBLES,)),
    scores=("f8", (MOST_WAYS,)),
    offered=("u1", (MOST_WAYS,)),
)
MACHINE = struct(
    shared=SHARED,
    **dict.fromkeys(("ways", "node_count", "path_count", "slot_count"), "i8"),
    found=_one("i8"),
    games=(GAME, (FILLINGS,)),
    observations=("f4", (FILLINGS * MAX_OBSERVATION,)),
    moves=_one(MOVES),
    work=_one(WORK),
    decision=_one(DECISION),
    race=_one(RACE),
    nodes=(NODE, (MOST_WAYS,)),
    paths=(PATH, (MOST_WAYS,)),
    turns=(TURN, (MOST_WAYS,)),
    slots=("i4", (_SLOTS,)),
    data=DATA,
    embedding=_one("i2"),  # and on past the struct's end
)
Machine: TypeAlias = Any

_see, _write_given = as_helper(seeing.see), as_helper(writing.write_given)
_expand, _find_turns = as_helper(expansion.expand), as_helper(expansion.find_turns)
_show_turn = as_helper(showing.show_turn)
_decide, _run_race = as_helper(deciding.decide), as_helper(rollouts.run_race)


@inner
def _step(machine: Machine, action: int) -> bool:
    """False if the action is illegal."""
    tables, game, moves = machine.data.tables[0], machine.shared.game[0], machine.moves[0]
    list_legal(tables, game, moves)
    index = find_move(moves, action)
    if index != NONE:
        note_before(tables, game, moves.items[index], machine.shared.note)
        note_after(tables, game, make_move(tables, game, moves.items[index]), machine.shared.note)
    return index != NONE


@inner
def _list(machine: Machine) -> int:
    """How many whole turns the first of `games` has, or NONE if they do not fit."""
    size, count, turns = FIRST_SIZE, NONE, NONE
    while count == NONE and size < MOST_WAYS * GROWTH:
        machine.slot_count = min(2 * size, _SLOTS)
        nodes, slots = machine.nodes[:size], machine.slots[: machine.slot_count]
        count, turns = _expand(machine.data.tables, machine.games, True, nodes, machine.paths, slots, machine.moves)
        size *= GROWTH
    machine.node_count, machine.path_count = count, turns
    return turns


@inner
def _show(machine: Machine, row: int) -> int:
    """Returns how many marbles the turn moves."""
    _show_turn(machine.data.tables, 0, machine.nodes, machine.paths, row, machine.shared.shown)
    shown, moved, count = machine.shared.shown[0], machine.shared.moved, 0
    for part in range(shown.parts):
        effect = shown.effects[part]
        moved[count, 0], moved[count, 1], moved[count, 2] = effect.colour, effect.origin, effect.target
        count += effect.kind < FOLD
        for place in range(effect.count):
            for column in range(3):
                moved[count, column] = effect.displaced[place, column]
            count += 1
    return count


@inner
def _enter(machine: Machine) -> int:
    """How many `turns` a race gets: those offered; or if all are, room in which it lists the best by itself."""
    count, race = 0, machine.race[0]
    for row in range(machine.path_count):
        if machine.shared.offered[row]:
            zero(machine.turns[count])
            spell(machine.nodes, machine.paths[row], machine.turns[count])
            count += 1
    if count < machine.path_count:
        race.turns, race.game_turn = count, machine.games[0].turn
        return count
    for index in range(MOST_LISTED):
        zero(machine.turns[index])
    return MOST_LISTED


@inner
def _search(machine: Machine, embedding: Array) -> None:
    """As a served `SearchAgent` does, from the first part of its turn that is a choice."""
    data, work, race, turn = machine.data, machine.work[0], machine.race[0], machine.decision[0].turn
    tables, game = data.tables[0], machine.games[0]
    observations = as_rows(machine.observations, machine.ways, tables.at.hands)
    copy(race, data.race)
    race.seed = machine.shared.seed
    runners = machine.turns[: _enter(machine)]
    while True:
        for way in range(machine.ways):
            observe_after(tables, work, machine.games[way], turn, observations[way])
        if work.game.turn != game.turn:
            return
        if race.turns or work.moves.count > 1:
            break
        turn.actions[turn.parts] = work.moves.items[0].action
        turn.parts += 1
    mask = machine.decision[0].mask[: tables.actions]
    encode_mask(work.moves, True, mask)
    races, room = machine.race, machine.work
    _run_race(data.tables, data.inputs, embedding, data.head, observations, mask, runners, races, room, _NO_PAUSE)
    for part in range(runners[race.best].parts):
        turn.actions[turn.parts] = runners[race.best].actions[part]
        turn.parts += 1


@inner
def _choose(machine: Machine, level: int) -> int:
    """The row of a level's turn among those that are offered. Its actions are then `chosen`."""
    data, shared, turn = machine.data, machine.shared, machine.decision[0].turn
    embedding, temperature = as_rows(machine.embedding, data.rows, data.width), data.temperatures[level - 1]
    nodes, slots = machine.nodes[: machine.node_count], machine.slots[: machine.slot_count]
    games, paths = machine.games[: machine.ways], machine.paths[: machine.path_count]
    row = _decide(
        data.tables, data.inputs, embedding, data.head, data.distances, games, nodes, paths, slots,
        shared.offered, shared.scores, machine.work, machine.decision, temperature, shared.seed,
    )  # fmt: skip
    if temperature == ONLY_SCORE:
        _search(machine, embedding)
        row = row_after(data.tables[0], machine.games[0], nodes, slots, turn.actions[: turn.parts], machine.moves[0])
    copy(shared.chosen, turn)
    return row


def call(machine: Machine, request: int, number: int) -> int:
    """One of REQUESTS. `number` is its action, seat, row or level, which must be in range."""
    tables, shared = machine.data.tables, machine.shared
    if request == _START:  # the game of `seed`
        zero(shared.game[0])
        start(tables[0], shared.game[0], shared.seed)
    elif request == _STEP:
        return int(_step(machine, number))
    elif request == _TELL:  # what a seat knows of the game, as `given`
        _write_given(tables, shared.game, number, shared.given)
    elif request == _TAKE:  # the game, for listing its turns
        copy(machine.games[0], shared.game[0])
    elif request == _SEE:  # `given`, likewise. 0 if it is refused
        observations = as_rows(machine.observations, FILLINGS, tables[0].at.hands)
        machine.ways = _see(tables, shared.given, shared.seed, machine.games, observations, shared.reading)
        return machine.ways
    elif request == _LIST:
        return _list(machine)
    elif request == _SHOW:
        return _show(machine, number)
    elif request == _FIND:  # the row of `outcome`, or NONE
        _find_turns(tables, machine.nodes, machine.slots[: machine.slot_count], shared.outcome, machine.found)
        return machine.found[0]
    elif request == _CHOOSE:
        return _choose(machine, number)
    return 0
