"""The master's inputs in slow, plain Python, from what one seat knows. Moves come from `reference`, not the engine.

Each function yields facts: a group's name, and then a place in its shape. A fact that comes twice counts twice.
"""

from itertools import chain, combinations, product
from types import SimpleNamespace

import numpy as np
import reference
from reference import is_home, on_track

from marbles_agents.value.features import GROUPS, ROWS_OF, inputs_for
from marbles_envs.position.holes import fresh_seats, marble_names
from marbles_envs.rules import CHOICES
from marbles_envs.rules.powers import POWERS, SEVENS, SWEEPS

MOVER, PARTNER, NEXT, OTHER = range(4)
CARDS = range(len(reference.NAMES))
TARGETS = 91


class Afterstate:
    """What `seat` knows of a GAME struct, once it has made the `Part` of a turn; or with none, as the game stands."""

    def __init__(self, rules, game, seat, part=None):
        self.rules, self.seat, self.seats = rules, seat, range(rules.players)
        board = part.after if part else game["board"]
        self.board = reference.board_from(rules, marble_names(rules, board), fresh_seats(board))
        self.steps_left = int(board["steps_left"]) if game["to_move"] == seat else 0
        self.to_move, self.dealer, self.round = (int(game[name]) for name in ("to_move", "dealer", "round"))
        self.sizes, self.passed = game["hand_sizes"].tolist(), game["passed"].tolist()

        team = reference.team_from(rules, seat)
        self.partner = team[1] if len(team) > 1 else None
        hands = {other: np.repeat(CARDS, game["hands"][other]).tolist() for other in self.seats}
        self.open = {other: hands[other] for other in team[1:] if rules.open_hands}
        seen = hands[seat] + self.open.get(self.partner, [])
        self.unseen = [rules.pack[card] - int(game["played_counts"][card]) - seen.count(card) for card in CARDS]

        self.hand = hands[seat]
        self.giving = bool(game["giving"])
        self.gave = int(game["gave"][seat]) - 1 if game["gave"][seat] else None
        self.gift_held = bool(game["gift_held"][seat])
        self.got = int(game["gave"][team[-1]]) - 1 if game["gave"][team[-1]] and not self.giving else None
        if part and part.kind == "fold":
            self.hand = []
        elif part and not game["board"]["steps_left"]:
            self.hand.remove(reference.NAMES.index(part.card))
            self.gave = reference.NAMES.index(part.card) if self.giving else self.gave

        self.progress = inputs_for(rules, tuple(GROUPS))["progress"][0].tolist()  # which has a test of its own
        self.powers = [reference.powers_of(rules, name) for name in reference.NAMES]
        self.written = [
            {*powers, *[11] * (name == "J" and rules.jack_moves)}
            for name, powers in zip(reference.NAMES, rules.cards, strict=True)
        ]
        self.forward = [{count for power in powers for count in counts_of(power)} for powers in self.powers]
        self.back = [max([-power for power in powers if isinstance(power, int)] + [0]) for powers in self.powers]
        self.knocking = SimpleNamespace(**vars(rules) | {"partner_hit": "base"})  # these rules, with no bumps

    def place(self, colour):
        return (colour - self.seat) % self.rules.players

    def friends(self, first, second):
        return (first - second) % self.rules.teams == 0

    def kin(self, colour):
        if self.friends(colour, self.seat):
            return PARTNER if self.place(colour) else MOVER
        return NEXT if self.place(colour) == 1 else OTHER

    def role(self, colour):
        return self.place(colour) + 7 * (self.kin(colour) == PARTNER)

    def spot(self, colour, hole):
        return spot_of(self.rules, colour, hole)

    def holes(self, colour):
        """From the front."""
        return sorted(self.board.marbles[colour], key=lambda hole: -self.spot(colour, hole))

    def marble(self, colour, hole):
        return colour, self.board.marbles[colour].index(hole)

    def exposed(self):
        """(colour, hole) on the track and in the centre, going round from this seat."""
        colours = sorted(self.seats, key=self.place)
        return [(c, hole) for c in colours for hole in self.holes(c) if on_track(hole) or hole == "centre"]

    def colour_at(self, hole):
        """Outside the homes. A hole of the track may be a lap out."""
        hole = hole % self.rules.track if on_track(hole) else hole
        marble = None if is_home(hole) else reference.occupant(self.board, None, hole)
        return marble[0] if marble else None

    def is_fresh_on_entrance(self, colour, hole):
        return self.rules.entrance == 0 and self.marble(colour, hole) in self.board.fresh

    def stage(self, colour, hole):
        spot, track = self.spot(colour, hole), self.rules.track
        if hole == "centre":
            return 6
        return 0 if spot == track and self.rules.entrance == 0 else (spot - 1) * 8 // track

    def way(self, colour, hole):
        if on_track(hole):
            to_go = self.rules.track - self.spot(colour, hole)
            return to_go if to_go < 32 else 32 + (to_go - 32) // 4
        return 77 if hole == "centre" else 72 + self.rules.marbles - int(hole[4:])

    def target(self, colour, hole):
        spot = self.spot(colour, hole)
        return 78 + spot if spot <= min(12, self.rules.section) else self.way(colour, hole)

    def gained(self, colour, hole):
        return self.progress[self.spot(colour, hole)]

    def cards_with(self, *powers):
        return {card for card in CARDS if self.powers[card] & set(powers)}

    def cards_going(self, *counts):
        return {card for card in CARDS if self.forward[card] & set(counts)}

    def share(self, cards, per_card):
        """The unseen copies of some cards, at so many 1024ths each; rounded up unless that is only just over."""
        return (sum(self.unseen[card] for card in cards) * per_card + 900) // 1024

    def movable(self, seat):
        """(colour, hole) for each marble that a seat may move. One stands for all in a base."""
        colours = reference.controlled(self.rules, self.board.marbles, seat)
        return [(colour, hole) for colour in colours for hole in dict.fromkeys(self.holes(colour))]

    def plain_moves(self, seat, card):
        """(colour, from, to). A wild card counts as having none."""
        powers = [] if "wild" in self.written[card] else filter(is_plain, self.powers[card])
        for power, (colour, hole) in product(powers, self.movable(seat)):
            marble = self.marble(colour, hole)
            for way in reference.plain_moves(self.knocking, self.board, marble, power):
                end = reference.hole_of(way.board, marble)
                if self.rules.partner_hit == "base" or reference.land(self.rules, self.board, marble, end):
                    yield colour, hole, end


def spot_of(rules, colour, hole):
    if on_track(hole):
        return (hole - reference.entrance(rules, colour) - 1) % rules.track + 1
    if is_home(hole):
        return rules.track + int(hole[4:])
    return 0 if hole == "base" else rules.track + rules.marbles + 1


def counts_of(power):
    if power in SEVENS:
        return range(1, 8)
    return [SWEEPS[power]] if power in SWEEPS else [power] if isinstance(power, int) and power > 0 else []


def is_plain(power):
    return power == "out" or power in SWEEPS or isinstance(power, int)


def options(state):
    rules = state.rules
    first = [
        *((rules.players, 4), (rules.teams, 2), (rules.marbles, 4), (rules.section, 14), (rules.entrance, 2)),
        *((rules.corner * rules.centre, 5), (rules.centre, 1), (CHOICES["help_partner"].index(rules.help_partner), 0)),
        *((rules.knock_own, 0), (rules.back_past_entrance, 1), (rules.home_entry != "optional", 1)),
        *((rules.joker_optional, 0), (rules.open_hands, 0)),
    ]
    family = [
        *((CHOICES["passing"].index(rules.passing), 0), (CHOICES["guard"].index(rules.guard), 0)),
        *((rules.swap_guarded, 1), (rules.partner_hit == "entrance", 0)),
        *((CHOICES["home_entry"].index(rules.home_entry), 2), (rules.short_win, 0), (rules.stuck == "fold", 1)),
        *((rules.seven == "split", 0), (rules.exchange, 0)),
    ]
    yield "bias", 0
    for group, values in (("option", first), ("family", family)):
        yield from ((group, index, value) for index, (value, plain) in enumerate(values) if value != plain)


def seats(state):
    for other in set(state.seats) - {state.seat}:
        yield "seat", state.role(other), state.sizes[other], state.passed[other]
    if len(state.rules.deals) > 1:
        yield "round", min(len(state.rules.deals) - 1 - state.round, 3), state.place(state.dealer)
    if state.to_move != state.seat:
        yield "waiting", state.role(state.to_move)


def unseen(state):
    rules = state.rules
    for card in CARDS:
        yield "unseen", card, -(-4 * state.unseen[card] // max(rules.pack[card], 1))
    sorts = [["out"], range(-9, 0), SEVENS, ["swap"], ["leap"], ["wild"], SWEEPS]
    for index, sort in enumerate([*sorts, [1], [2], [3], [4, 5, 6], [7, 8, 9, 10], range(11, 21)]):
        if cards := [card for card in CARDS if rules.pack[card] and set(sort) & set(rules.cards[card])]:
            yield "unseen_power", index, min(state.share(cards, 28 * 1024 // max(sum(state.unseen), 1)), 11)
    shown = set(state.open.get(state.partner, []))
    yield from (("open", card) for card in shown)
    yield from {("open_power", POWERS.index(power)) for card in shown for power in state.written[card]}


def marbles(state):
    for colour in state.seats:
        for hole in set(state.holes(colour)) - {"base"}:
            yield "way", state.role(colour), state.way(colour, hole)
            yield "turns", state.role(colour), state.gained(colour, hole) // 4
            if on_track(hole):
                sections, offset = divmod(state.spot(colour, hole) - 1, state.rules.section)
                yield "place", state.kin(colour), state.kin(colour + sections), offset


def tallies(state):
    rules = state.rules
    for colour in state.seats:
        holes, role, kin = state.holes(colour), state.role(colour), state.kin(colour)
        yield "tally", role, holes.count("base"), sum(not is_home(hole) for hole in holes)
        if "base" in holes:
            yield "lap", kin, min(rules.track // 18, 8) - 1, holes.count("base")
        if any(marble[0] == colour for marble in state.board.fresh):
            yield "fresh", role, rules.entrance == 0
        unsettled = rules.marbles
        while f"home{unsettled}" in holes:
            holes.remove(f"home{unsettled}")
            unsettled -= 1
        racing = [h for h in holes if h not in ("base", "centre") and not state.is_fresh_on_entrance(colour, h)]
        if racing and (distance := rules.track + unsettled - state.spot(colour, racing[0])) < 24:
            yield "finish", kin, unsettled, distance


def neighbours(state):
    rules, back = state.rules, max(state.back)
    sight = min(max(back, *map(max, filter(None, state.forward))), 15)

    def threat(chaser, cards, victim, hole):
        odds = min(state.share(cards, 6 * 1024 // max(sum(state.unseen), 1) * state.sizes[chaser]), 7)
        if odds and chaser not in (state.seat, victim):
            same_side = state.friends(chaser, state.seat) == state.friends(victim, state.seat)
            yield "threat", same_side, state.kin(victim), odds, state.stage(victim, hole)

    for rear, hole in state.exposed():
        gaps = [gap for gap in range(1, sight + 1) if on_track(hole) and state.colour_at(hole + gap) is not None]
        for gap in gaps[:1] if rules.passing == "none" else gaps:
            ahead, front = (hole + gap) % rules.track, state.colour_at(hole + gap)
            pair = 4 * state.kin(rear) + state.kin(front)
            if rear != front and state.kin(rear) == state.kin(front):
                pair = 16 + (state.kin(rear) == OTHER)
            yield "chased", pair, gap, state.stage(front, ahead) // 2
            yield "chasing", pair, gap, state.stage(rear, hole) // 2
            spot = state.spot(rear, hole)
            if spot + gap <= rules.track or (spot == rules.track and rules.entrance == 0):
                yield from threat(rear, state.cards_going(gap), front, ahead)
            if gap == back:
                yield from threat(front, state.cards_with(-back), rear, hole)


def hand(state):
    moves = {card: list(state.plain_moves(state.seat, card)) for card in set(state.hand)}
    yield from held(state, [card for card in moves if not moves[card]])
    for colour, origin, end in chain(*moves.values()):
        yield "reach", colour != state.seat, state.target(colour, end)
        if (other := state.colour_at(end)) is not None:
            yield "hit", origin == "base", state.kin(other), state.stage(other, end)
    team = reference.team_from(state.rules, state.seat)
    main = next(colour for colour in team if not reference.all_home(state.board.marbles, colour))
    if state.cards_with("swap", "leap") & set(state.hand):
        yield from aims(state, main)
    for colour in {main} | {move[0] for own in moves.values() for move in own}:
        yield from plans(state, colour, colour != main)
        if state.steps_left or state.cards_with(*SEVENS) & set(state.hand):
            yield from sweeps(state, colour)


def held(state, with_no_move):
    def is_flexible(powers):
        return powers & {"wild", *SEVENS} or (powers & {"swap", "leap"} and not any(map(is_plain, powers)))

    stuck = [card for card in with_no_move if not is_flexible(state.written[card])]
    yield "hand", len(state.hand), len(stuck)
    yield from (("stuck", card) for card in stuck)
    yield from {("stuck_power", POWERS.index(power)) for card in stuck for power in state.written[card]}
    yield from (("held", card, min(state.hand.count(card), 4) - 1) for card in set(state.hand))
    for index, power in enumerate(POWERS):
        cards = sum(power in state.written[card] for card in state.hand)
        yield from (("held_power", index, more) for more in range(min(cards, 3)))
    if state.steps_left:
        yield "held", len(CARDS) - 1 + state.steps_left, 0
        yield "held_power", len(POWERS) - 1 + state.steps_left, 0


def aims(state, main):
    for colour, hole in state.exposed():
        spot = state.spot(main, hole)
        to_go = state.rules.track - spot
        aim = to_go // 2 if to_go < 20 else 10 + state.stage(main, hole)
        aim = 19 if hole == "centre" else 18 if spot <= max(state.back) else aim
        yield "aim", state.kin(colour), aim, state.stage(colour, hole) // 2


def sweeps(state, colour):
    for hole in filter(on_track, state.holes(colour)):
        for gap in range(1, 1 + min(state.steps_left or 7, state.rules.track - state.spot(colour, hole))):
            if (other := state.colour_at(hole + gap)) is not None:
                yield "sweep", state.steps_left > 0, state.kin(other), gap - 1, state.stage(other, hole + gap) // 2


def plans(state, colour, helped):
    rules, holes = state.rules, list(dict.fromkeys(state.holes(colour)))
    cards = [counts for card in state.hand if (counts := state.forward[card])]
    cards += [range(1, state.steps_left + 1)] * bool(state.steps_left)
    sums = [{sum(one) for some in combinations(cards, size) for one in product(*some)} for size in (1, 2, 3)]
    back = next((state.back[card] for card in state.hand if state.back[card]), 0)
    last = sum(map(is_home, holes)) == rules.marbles - 1
    goal = rules.track + rules.marbles
    for hole in holes if cards else ():
        spot, route = state.spot(colour, hole), 0
        if hole == "base":
            if not (back and back >= rules.entrance and state.cards_with("out") & set(state.hand)):
                continue
            spot, route = rules.track + rules.entrance - back, 2
        elif state.is_fresh_on_entrance(colour, hole):
            if not back:
                continue
            spot, route = rules.track - back, 1
        elif spot <= back:
            spot, route = rules.track + spot - back, 1
        if goal > rules.track and 0 < goal - spot < 48:
            into_home = range(max(rules.track - spot, 0) + 1, goal - spot + 1)
            exactly, anywhere = (
                next((more for more in range(3) if sums[more] & set(wanted)), 3)
                for wanted in ([goal - spot], into_home)
            )
            far = 0 if is_home(hole) else min(1 + (goal - spot) // 12, 3)
            if anywhere < 3 or far < 2:
                yield "plan", route, helped, last, exactly, anywhere, far
        if is_home(hole):
            goal = spot - 1


def gifts(state):
    facts = [(2, state.got), (1, state.gave if state.gift_held else None)]
    if state.giving and state.gave is not None:
        moves = list(state.plain_moves(state.partner, state.gave))
        facts = [(0, state.gave), (3, None if moves else state.gave)]
        for colour, _, end in moves:
            yield "gift_reach", state.target(colour, end)
            if (other := state.colour_at(end)) is not None:
                yield "gift_reach", TARGETS + 8 * state.kin(other) + state.stage(other, end)
    for fact, card in facts:
        if card is not None:
            yield "gift", fact, card
            yield from (("gift_power", fact, POWERS.index(power)) for power in state.written[card])


class Replies:
    """Of one other seat. Forward, these are the reference's legal moves, with no thought for a bump that fails."""

    def __init__(self, state, seat):
        self.state, self.rules, self.seat, self.kin = state, state.rules, seat, state.kin(seat)
        self.choices = min(state.sizes[seat] + (not self.rules.deals), 7)
        self.backing = {card for card in CARDS if state.back[card]}
        self.can = {deed: set() for deed in ("move", "out", "back cut", "centre", "home")}

    def odds(self, cards):
        """That it holds one of these cards: from 0 for none, to 8 for certain."""
        state, gift = self.state, self.state.gift_held and self.seat == self.state.partner
        if cards & set(state.open.get(self.seat, [state.gave] * gift)):
            return 8
        per_card = 128 * 1024 // max(2 * sum(state.unseen) + 1 - self.choices, 1)
        if self.seat in state.open:  # only the card that it will draw is unknown
            per_card = per_card * (not self.rules.deals) // self.choices
        share = min(state.share(cards, per_card), 64) / 64
        return sum(1 - (1 - share) ** self.choices > edge for edge in (0, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85, 0.96))

    def is_guarded(self, colour, hole):
        return reference.is_guarded(self.rules, self.state.board, self.state.marble(colour, hole))

    def hit(self, colour, hole, cards):
        state, victim = self.state, self.state.colour_at(hole)
        if victim not in (None, colour) and not self.is_guarded(victim, hole) and (odds := self.odds(cards)):
            stake = min(state.gained(victim, hole) // 10, 9)
            yield "reply_hit", self.kin, state.kin(victim), state.friends(victim, self.seat), odds, stake

    def out(self, colour):
        state, start = self.state, reference.start(self.rules, colour)
        if reference.plain_moves(self.rules, state.board, state.marble(colour, "base"), "out"):
            self.can["out"] = state.cards_with("out")
            yield from self.hit(colour, start, self.can["out"])

    def forward(self, colour, hole):
        state, rules, marble = self.state, self.rules, self.state.marble(colour, hole)
        ends = [
            (way.corner, count, reference.hole_of(way.board, marble))
            for count in set().union(*state.forward)
            for way in reference.walks(state.knocking, state.board, marble, count)
        ]
        self.can["move"] |= state.cards_going(*(count for _, count, _ in ends))
        if is_home(hole):
            return
        self.can["home"] |= state.cards_going(*(count for _, count, end in ends if is_home(end)))
        if to_centre := state.cards_going(*(count for _, count, end in ends if end == "centre")):
            self.can["centre"] |= to_centre
            yield from self.hit(colour, "centre", to_centre)
        for corner in reference.corners(rules) if hole == "centre" else [None]:
            first = hole + 1 if corner is None else corner
            room = rules.track - (state.spot(colour, hole) if corner is None else state.spot(colour, corner) - 1)
            room = rules.track if state.is_fresh_on_entrance(colour, hole) else room
            for gap in range(1, 17):
                end = (first + gap - 1) % rules.track
                longer = [power for power, count in (SWEEPS | {"steps": 7}).items() if gap <= min(count, room)]
                landing = state.cards_going(gap) if (corner, gap, end) in ends else set()
                yield from self.hit(colour, end, landing | state.cards_with(*longer))

    def backward(self, colour, hole):
        """Roughly: each card's longest count, which only the rule that nothing passes can stop."""
        state, counts = self.state, sorted(set(self.state.back) - {0})
        if on_track(hole):
            taken = [gap for gap in range(1, 10) if state.colour_at(hole - gap) is not None]
            counts = [count for count in counts if self.rules.passing != "none" or count <= min(taken, default=9)]
            spot = 0 if state.is_fresh_on_entrance(colour, hole) else state.spot(colour, hole)
            if counts and counts[-1] >= spot and self.rules.back_past_entrance:
                self.can["back cut"] = self.backing
            for count in [count for count in counts if count in taken][:1]:
                yield from self.hit(colour, (hole - count) % self.rules.track, self.backing)
        if counts:
            self.can["move"] |= self.backing

    def aim(self, colour, origin, power):
        state, cards, gains = self.state, self.state.cards_with(power), []
        for other, hole in state.exposed():
            if other != colour and not self.is_guarded(other, hole) and (power == "swap" or hole != "centre"):
                friend = state.friends(other, self.seat)
                bumped = friend and self.rules.partner_hit == "entrance"
                sent_to = origin if power == "swap" else reference.entrance(self.rules, other) if bumped else "base"
                theirs = state.gained(other, sent_to) - state.gained(other, hole)
                ours = state.gained(colour, hole) - state.gained(colour, origin)
                gains.append((ours + (theirs if friend else -theirs), other))
        if gains and (odds := self.odds(cards)):
            gain, victim = max(gains, key=lambda pair: pair[0])
            self.can["move"] |= cards
            size = min(max(gain // 16 + 1, 0), 9)
            yield "reply_aim", self.kin, power == "leap", (odds + 1) // 2, state.kin(victim), size

    def __iter__(self):
        state, movable = self.state, self.state.movable(self.seat)
        waiting = [marble for marble in movable if marble[1] == "base"]
        outside = [marble for marble in movable if marble[1] != "base" and not is_home(marble[1])]
        for colour, hole in movable:
            yield from self.out(colour) if hole == "base" else self.forward(colour, hole)
        for colour, hole in outside:
            yield from self.backward(colour, hole)
        rear = sorted(outside, key=lambda marble: state.gained(*marble))[:1]
        for power, marbles in (("swap", rear), ("leap", waiting[-1:] or rear)):
            yield from self.aim(*marbles[0], power) if marbles else ()
        self.can["move"] |= self.can["out"]
        team = reference.team_from(self.rules, self.seat)
        to_go = sum(not is_home(hole) for colour in team for hole in state.holes(colour))
        for deed, cards in zip((0, 1, 2, 3, 3 + min(to_go, 4)), self.can.values(), strict=True):
            if self.odds(cards) or deed == 0:
                yield "reply", self.kin, deed, self.odds(cards), min(self.choices, 3) - 1


def replies(state):
    for seat in state.seats:
        if seat != state.seat and (state.sizes[seat] or not state.rules.deals):
            yield from Replies(state, seat)


def facts_of(state):
    listers = options, seats, unseen, marbles, tallies, neighbours, hand, gifts, replies
    return [(group, *map(int, place)) for lister in listers for group, *place in lister(state)]


def row_of(fact):
    """Raises ValueError for a place outside its group's shape."""
    return ROWS_OF[fact[0]].start + int(np.ravel_multi_index(fact[1:], GROUPS[fact[0]]))


def fact_of(row):
    group = next(group for group, rows in ROWS_OF.items() if rows.start <= row < rows.stop)
    return group, *map(int, np.unravel_index(row - ROWS_OF[group].start, GROUPS[group]))
