"""A slow, plain statement of the rules, for the tests to compare the engine with. It shares no code with it.

`rules` is any object with the options as attributes. A board is a tuple per colour of hole names, as in a position.
A marble is (colour, index into that tuple), so it keeps its identity for the whole of a turn.
"""

from typing import NamedTuple

COUNTS = {name: int(name) for name in ("2", "3", "5", "6", "9", "10")}
TOCK_COUNTS = COUNTS | {"A": 1, "4": -4, "8": 8, "Q": 12, "K": 13, "Joker": 15}
JOKERS_COUNTS = COUNTS | {"A": 1, "4": 4, "8": -8, "J": 10, "Q": 10, "K": 10}


class Way(NamedTuple):
    """One complete move of one marble."""

    board: tuple
    aside: bool = False  # it ended in the centre, or carried on past its entrance
    corner: int | None = None  # the hole by which it left the centre


def start(rules, colour):
    return colour * rules.section


def entrance(rules, colour):
    return (start(rules, colour) - rules.entrance) % (rules.players * rules.section)


def corners(rules):
    return [start(rules, colour) + rules.corner for colour in range(4)] if rules.game == "tock" and rules.centre else []


def is_home(hole):
    return str(hole).startswith("home")


def on_track(hole):
    return isinstance(hole, int)


def hole_of(board, marble):
    return board[marble[0]][marble[1]]


def marbles_of(board, colours):
    return [(colour, index) for colour in colours for index in range(len(board[colour]))]


def occupant(board, colour, hole):
    """The marble in a hole. A home hole is `colour`'s."""
    for other, holes in enumerate(board):
        if hole in holes and (other == colour or not is_home(hole)):
            return other, holes.index(hole)
    return None


def put(board, marble, hole):
    colour, index = marble
    return (*board[:colour], (*board[colour][:index], hole, *board[colour][index + 1 :]), *board[colour + 1 :])


def all_home(board, colour):
    return all(is_home(hole) for hole in board[colour])


def has_won(rules, board, team):
    return all(all_home(board, colour) for colour in range(team, rules.players, rules.teams))


def controlled(rules, board, seat):
    """The colours that `seat` moves (T1, J1)."""
    if rules.game == "tock":
        helps = {"entered": "base" not in board[seat], "home": all_home(board, seat), "never": False}
        return [seat, (seat + 2) % 4] if helps[rules.help_partner] else [seat]
    team = [(seat + places) % rules.players for places in range(0, rules.players, rules.teams)]
    return [colour for colour in team if not all_home(board, colour)][:1]


def next_holes(rules, colour, hole, forward):
    """Where one step may lead, other marbles and the way into the centre apart."""
    if hole == "base":
        return []
    if hole == "centre":
        return corners(rules)
    if is_home(hole):
        depth = int(hole[4:])
        return [f"home{depth + 1}"] if forward and depth < rules.marbles else []
    along = (hole + (1 if forward else -1)) % (rules.players * rules.section)
    if forward and hole == entrance(rules, colour):
        return ["home1"] if rules.game == "tock" else ["home1", along]  # T4, J4
    if rules.game == "tock" and not forward and not rules.back_past_entrance and along == entrance(rules, colour):
        return []  # T5
    return [along]


def paths(rules, colour, origin, count):
    """Every sequence of holes that makes up `count` steps, starting with `origin`."""
    found = [[origin]]
    for step in range(abs(count)):
        longer = [[*path, hole] for path in found for hole in next_holes(rules, colour, path[-1], count > 0)]
        if step == abs(count) - 1 and origin != "centre":  # T6, T7
            longer += [[*path, "centre"] for path in found if path[-1] in corners(rules)]
        found = longer
    return found


def land(rules, board, marble, hole):
    """The board once `marble` has landed on `hole`, or None if that is illegal (T3, J2, J3)."""
    colour, other = marble[0], occupant(board, marble[0], hole)
    after = put(board, marble, hole)
    if other is None:
        return after
    if other[0] == colour and (rules.game == "jokers" or not rules.knock_own or is_home(hole)):
        return None
    after = put(after, other, "base")
    if rules.game == "tock" or other[0] % rules.teams != colour % rules.teams:
        return after
    return None if hole == entrance(rules, other[0]) else land(rules, after, other, entrance(rules, other[0]))


def walks(rules, board, marble, count):
    """Every way for a marble to go `count` steps; backward if that is negative."""
    colour, origin = marble[0], hole_of(board, marble)
    ways = []
    for path in paths(rules, colour, origin, count):
        passed = [other for hole in path[1:-1] if (other := occupant(board, colour, hole))]
        if any(rules.game == "tock" or other[0] == colour for other in passed):  # T2, J2
            continue
        if after := land(rules, board, marble, path[-1]):
            if rules.game == "tock":
                ways.append(Way(after, path[-1] == "centre", path[1] if origin == "centre" else None))
            else:
                ways.append(Way(after, count > 0 and entrance(rules, colour) in path[:-1] and on_track(path[-1])))
    if rules.game == "jokers" and rules.home_entry == "forced" and len(ways) == 2:
        return [way for way in ways if not way.aside]
    return ways


def swap(board, marble, other):
    return put(put(board, marble, hole_of(board, other)), other, hole_of(board, marble))


def plain_moves(rules, board, marble, card):
    """Every way to play a card other than a 7, a swap or a leap on one marble."""
    tock = rules.game == "tock"
    if hole_of(board, marble) == "base":
        comes_out = card in (("A", "K", "Joker") if tock else ("A", "J", "Q", "K"))
        after = land(rules, board, marble, start(rules, marble[0])) if comes_out else None
        return [Way(after)] if after else []
    counts = TOCK_COUNTS | ({"J": 11} if rules.jack_moves else {}) if tock else JOKERS_COUNTS
    return walks(rules, board, marble, counts[card]) if card in counts else []


def targeted_move(rules, board, marble, other):
    """The board after a swap (T9) or a leap (J7), or None if it is illegal."""
    origin, target = hole_of(board, marble), hole_of(board, other)
    if marble[0] == other[0] or is_home(origin):
        return None
    if rules.game == "tock":
        return None if "base" in (origin, target) or is_home(target) else swap(board, marble, other)
    return land(rules, board, marble, target) if on_track(target) else None


def tock_sevens(rules, board, seat):
    """T8. A state is a board, and the marbles that have gone into or out of the centre in this turn (T7)."""
    states = {(board, frozenset())}
    for _ in range(7):
        later = set()
        for now, used_centre in states:
            for marble in marbles_of(now, controlled(rules, now, seat)):
                for way in walks(rules, now, marble, 1):
                    if not (way.aside or way.corner is not None):
                        later.add((way.board, used_centre))
                    elif marble not in used_centre:
                        later.add((way.board, used_centre | {marble}))
        states = later
    return [after for after, _ in states]


def jokers_sevens(rules, board, seat):
    """J6."""
    for first in marbles_of(board, controlled(rules, board, seat)):
        for count in range(1, 8):
            for way in walks(rules, board, first, count):
                if count == 7 or has_won(rules, way.board, seat % rules.teams):
                    yield way.board
                    continue
                for second in set(marbles_of(board, controlled(rules, way.board, seat))) - {first}:
                    for rest in range(1, 8 - count):
                        for end in walks(rules, way.board, second, rest):
                            if count + rest == 7 or has_won(rules, end.board, seat % rules.teams):
                                yield end.board


def boards_after(rules, board, seat, card):
    if card == "7":
        return list((tock_sevens if rules.game == "tock" else jokers_sevens)(rules, board, seat))
    boards = []
    for marble in marbles_of(board, controlled(rules, board, seat)):
        boards += [way.board for way in plain_moves(rules, board, marble, card)]
        if card == ("J" if rules.game == "tock" else "Joker"):
            others = marbles_of(board, range(rules.players))
            boards += [after for other in others if (after := targeted_move(rules, board, marble, other))]
    return boards


def unordered(marbles):
    """A board in a form that compares equal whatever the order of each colour's marbles."""
    return tuple(tuple(sorted(holes, key=str)) for holes in marbles)


def legal_turns(rules, marbles, seat, hand):
    """Every distinct whole turn, as (kind, card, unordered board)."""
    board = tuple(map(tuple, marbles))
    turns = {("play", card, unordered(after)) for card in set(hand) for after in boards_after(rules, board, seat, card)}
    if rules.game == "tock":
        return turns or {("fold", None, unordered(board))}
    if not turns or (rules.joker_optional and {card for _, card, _ in turns} == {"Joker"}):
        turns |= {("discard", card, unordered(board)) for card in hand}
    return turns
