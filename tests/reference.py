"""A slow, plain statement of the rules, for the tests to compare the engine with. It shares no code with it.

`rules` is any object with the options as attributes. `marbles` is a tuple per colour of hole names, as in a position.
A marble is (colour, index into that tuple), so it keeps its identity for the whole of a turn.
"""

from itertools import pairwise
from typing import NamedTuple

NAMES = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "Joker")


class Board(NamedTuple):
    marbles: tuple
    fresh: frozenset = frozenset()  # of marbles


class Way(NamedTuple):
    """One complete move of one marble."""

    board: Board
    centre: bool = False  # it ended there
    past: bool = False  # it carried on past its entrance
    corner: int | None = None  # the hole by which it left the centre


def start(rules, colour):
    return colour * rules.section


def entrance(rules, colour):
    return (start(rules, colour) - rules.entrance) % (rules.players * rules.section)


def corners(rules):
    return [start(rules, colour) + rules.corner for colour in range(rules.players)] if rules.centre else []


def is_home(hole):
    return str(hole).startswith("home")


def on_track(hole):
    return isinstance(hole, int)


def hole_of(board, marble):
    return board.marbles[marble[0]][marble[1]]


def marbles_of(rules, colours):
    return [(colour, index) for colour in colours for index in range(rules.marbles)]


def occupant(board, colour, hole):
    """The marble in a hole. A home hole is `colour`'s."""
    for other, holes in enumerate(board.marbles):
        if hole in holes and (other == colour or not is_home(hole)):
            return other, holes.index(hole)
    return None


def put(board, marble, hole):
    """F3: whatever moves a marble ends its freshness."""
    (colour, index), marbles = marble, board.marbles
    own = (*marbles[colour][:index], hole, *marbles[colour][index + 1 :])
    return Board((*marbles[:colour], own, *marbles[colour + 1 :]), board.fresh - {marble})


def all_home(marbles, colour):
    return all(is_home(hole) for hole in marbles[colour])


def has_won(rules, marbles, team):
    return all(all_home(marbles, colour) for colour in range(team, rules.players, rules.teams))


def team_from(rules, seat):
    return [(seat + places) % rules.players for places in range(0, rules.players, rules.teams)]


def controlled(rules, marbles, seat, seven=False):
    """F9: the colours that `seat` moves."""
    team = team_from(rules, seat)
    if rules.help_partner == "never":
        return [seat]
    if rules.help_partner == "entered":
        return [seat] if "base" in marbles[seat] else team
    if rules.help_partner == "seven" and seven:
        return team
    return [colour for colour in team if not all_home(marbles, colour)][:1]


def powers_of(rules, card):
    def written(name):
        return {*rules.cards[NAMES.index(name)], *([11] if name == "J" and rules.jack_moves else [])}

    powers = written(card)
    if "wild" in powers:
        powers |= {power for name in (NAMES if rules.jokers else NAMES[:-1]) for power in written(name)}
    return powers - {"wild"}


def is_guarded(rules, board, marble):
    """F2."""
    if rules.guard == "start":
        return hole_of(board, marble) == start(rules, marble[0])
    return rules.guard == "fresh" and marble in board.fresh


def next_holes(rules, colour, hole, forward, fresh):
    """Where one step may lead, other marbles and the way into the centre apart."""
    if hole == "base":
        return []
    if is_home(hole):
        depth = int(hole[4:])
        return [f"home{depth + 1}"] if forward and depth < rules.marbles else []
    along = corners(rules) if hole == "centre" else [(hole + (1 if forward else -1)) % (rules.players * rules.section)]
    if forward and hole == entrance(rules, colour) and not fresh:  # F6, F7
        return ["home1"] if rules.home_entry == "strict" else ["home1", *along]
    return [step for step in along if forward or rules.back_past_entrance or step != entrance(rules, colour)]


def paths(rules, board, marble, count):
    """Every sequence of holes that makes up `count` steps, starting with the marble's own."""
    found = [[hole_of(board, marble)]]
    for step in range(abs(count)):
        fresh = step == 0 and marble in board.fresh
        longer = [[*path, hole] for path in found for hole in next_holes(rules, marble[0], path[-1], count > 0, fresh)]
        if step == abs(count) - 1:  # T6, T7
            longer += [[*path, "centre"] for path in found if path[-1] in corners(rules) and path[0] != "centre"]
        found = longer
    return found


def land(rules, board, marble, hole):
    """F5: the board once `marble` has landed on `hole`, or None if that is illegal."""
    colour, other = marble[0], occupant(board, marble[0], hole)
    after = put(board, marble, hole)
    if other in (None, marble):
        return after
    if is_guarded(rules, board, other) or (other[0] == colour and (not rules.knock_own or is_home(hole))):
        return None
    after = put(after, other, "base")
    if rules.partner_hit == "base" or other[0] % rules.teams != colour % rules.teams:
        return after
    return None if hole == entrance(rules, other[0]) else land(rules, after, other, entrance(rules, other[0]))


def may_pass(rules, board, marble, other, sweeping):
    """F1, F2."""
    if is_home(hole_of(board, other)) or is_guarded(rules, board, other):
        return False
    if sweeping:
        return rules.knock_own or other[0] != marble[0]
    return {"none": False, "others": other[0] != marble[0], "all": True}[rules.passing]


def walks(rules, board, marble, count, sweeping=False):
    """Every way for a marble to go `count` steps; backward if that is negative."""
    colour, ways = marble[0], []
    for path in paths(rules, board, marble, count):
        passed = [other for hole in path[1:-1] if (other := occupant(board, colour, hole))]
        if not all(may_pass(rules, board, marble, other, sweeping) for other in passed):
            continue
        cleared = board
        for other in passed if sweeping else ():
            cleared = put(cleared, other, "base")
        if after := land(rules, cleared, marble, path[-1]):
            onward = pairwise(path[marble in board.fresh and rules.entrance == 0 :])
            past = count > 0 and any(hole == entrance(rules, colour) and on_track(step) for hole, step in onward)
            ways.append(Way(after, path[-1] == "centre", past, path[1] if path[0] == "centre" else None))
    if rules.home_entry == "forced":
        fitting = {way.corner for way in ways if is_home(hole_of(way.board, marble))}
        return [way for way in ways if not (way.past and way.corner in fitting)]
    return ways


def plain_moves(rules, board, marble, power):
    """Every way to use "out", a count or a sweep on one marble."""
    if power == "out":
        after = hole_of(board, marble) == "base" and land(rules, board, marble, start(rules, marble[0]))
        matters = rules.guard == "fresh" or rules.entrance == 0
        return [Way(after._replace(fresh=after.fresh | {marble}) if matters else after)] if after else []
    if isinstance(power, int):
        return walks(rules, board, marble, power)
    return walks(rules, board, marble, int(power.removeprefix("sweep")), sweeping=True)


def targeted_move(rules, board, marble, other, power):
    """The board after a swap (T9) or a leap (J7), or None if it is illegal."""
    origin, target = hole_of(board, marble), hole_of(board, other)
    if marble[0] == other[0] or is_home(origin) or is_home(target) or target == "base":
        return None
    if power == "leap":
        return None if "centre" in (origin, target) else land(rules, board, marble, target)
    if origin == "base" or is_guarded(rules, board, other):
        return None
    if is_guarded(rules, board, marble) and not rules.swap_guarded:  # F4
        return None
    return put(put(board, marble, target), other, origin)


def wins_short(rules, board, seat):
    """F10."""
    return rules.short_win and has_won(rules, board.marbles, seat % rules.teams)


def stepped_sevens(rules, board, seat):
    """T8. A state is a board, and the marbles that have gone into or out of the centre in this turn (T7)."""
    states, early = {(board, frozenset())}, []
    for _ in range(7):
        later = set()
        for now, used_centre in states:
            for marble in marbles_of(rules, controlled(rules, now.marbles, seat, seven=True)):
                for way in walks(rules, now, marble, 1):
                    if not (way.centre or way.corner is not None):
                        later.add((way.board, used_centre))
                    elif marble not in used_centre:
                        later.add((way.board, used_centre | {marble}))
        states = later
        early += [after for after, _ in states if wins_short(rules, after, seat)]
    return early + [after for after, _ in states]


def split_sevens(rules, board, seat):
    """J6."""
    for first in marbles_of(rules, controlled(rules, board.marbles, seat, seven=True)):
        for count in range(1, 8):
            for way in walks(rules, board, first, count):
                if count == 7 or wins_short(rules, way.board, seat):
                    yield way.board
                    continue
                for second in set(marbles_of(rules, controlled(rules, way.board.marbles, seat, seven=True))) - {first}:
                    for rest in range(1, 8 - count):
                        for end in walks(rules, way.board, second, rest):
                            if count + rest == 7 or wins_short(rules, end.board, seat):
                                yield end.board


def boards_after(rules, board, seat, power):
    if power in ("steps", "split"):
        return list((stepped_sevens if power == "steps" else split_sevens)(rules, board, seat))
    own = marbles_of(rules, controlled(rules, board.marbles, seat))
    if power in ("swap", "leap"):
        others = marbles_of(rules, range(rules.players))
        return [
            after for marble in own for other in others if (after := targeted_move(rules, board, marble, other, power))
        ]
    return [way.board for marble in own for way in plain_moves(rules, board, marble, power)]


def board_from(rules, marbles, fresh_seats):
    fresh = frozenset((seat, list(marbles[seat]).index(start(rules, seat))) for seat in fresh_seats)
    return Board(tuple(map(tuple, marbles)), fresh)


def outcome(board):
    """A board in a form that compares equal whatever the order of each colour's marbles."""
    marbles = tuple(tuple(sorted(holes, key=str)) for holes in board.marbles)
    return marbles, frozenset(colour for colour, _ in board.fresh)


def legal_turns(rules, board, seat, hand):
    """Every distinct whole turn, as (kind, card, outcome)."""
    powers = {card: powers_of(rules, card) for card in hand}
    after = {
        power: set(map(outcome, boards_after(rules, board, seat, power))) for power in set().union(*powers.values())
    }
    turns = {("play", card, end) for card in hand for power in powers[card] for end in after[power]}
    if not turns or (rules.joker_optional and {card for _, card, _ in turns} == {"Joker"}):  # F14
        cards = [None] if rules.stuck == "fold" else hand
        turns |= {(rules.stuck, card, outcome(board)) for card in cards}
    return turns
