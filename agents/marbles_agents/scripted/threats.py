"""How likely a marble is to be landed on soon, judged from the cards that the observer has not seen."""

from typing import Any, TypeAlias

from marbles_envs.compiler import inline, inner
from marbles_envs.compiler.intrinsics import on_stack
from marbles_envs.engine.bits import lowest_bit, without_lowest
from marbles_envs.engine.board import any_in_base, counted_spot, seat_after
from marbles_envs.engine.dealing import all_unseen, unseen
from marbles_envs.engine.landing import is_guarded
from marbles_envs.engine.structs import (
    BACKWARD,
    CENTRE,
    FORWARD,
    MAX_PLAYERS,
    NONE,
    OUT,
    PART,
    PASS_NONE,
    SWEEP,
    Board,
    Game,
    Tables,
    struct,
)
from marbles_envs.rules.cards import RANKS
from marbles_envs.rules.powers import LONGEST_COUNT

_SEVEN_COUNTS = 0b11111110
ODDS = struct(
    forward=("f8", (LONGEST_COUNT + 1,)),  # the chance that an unseen card goes this far
    backward=("f8", (LONGEST_COUNT + 1,)),
    out="f8",
    longest="i8",
    backward_counts="i8",  # one bit for each
    cards=("f8", (MAX_PLAYERS,)),  # how many cards may soon move this colour
)
Odds: TypeAlias = Any
new_odds = on_stack(ODDS)


@inner
def count_odds(tables: Tables, game: Game, odds: Odds) -> None:
    total = 1 + all_unseen(tables, game, 0)
    for count in range(LONGEST_COUNT + 1):
        odds.forward[count] = odds.backward[count] = 0
    odds.out = odds.longest = odds.backward_counts = 0
    for card in range(RANKS):
        share = unseen(tables, game, 0, card) / total
        odds.out += share * (tables.cards_with[OUT] >> card & 1)
        counts = tables.counts[FORWARD, card] | tables.counts[SWEEP, card]
        counts |= _SEVEN_COUNTS * (tables.cards_with[PART] >> card & 1)
        while counts:
            odds.forward[lowest_bit(counts)] += share
            odds.longest = max(odds.longest, lowest_bit(counts))
            counts = without_lowest(counts)
        counts = int(tables.counts[BACKWARD, card])
        odds.backward_counts |= counts
        while counts:
            odds.backward[lowest_bit(counts)] += share
            counts = without_lowest(counts)
    for seat in range(tables.players):
        if not tables.draws:  # an empty hand is a danger only if a new deal is near
            odds.cards[seat] = game.hand_sizes[seat] or 2 * (game.hand_sizes[0] <= 1)
        else:  # whoever discarded has, in effect, only the card that it will draw
            odds.cards[seat] = 1.5 if game.passed[seat] else game.hand_sizes[seat] + 1


@inline
def _chance(expected: float) -> float:
    """From the expected number of fitting cards, about the chance of holding one."""
    return expected / (1 + expected * (0.5 + 0.2 * expected)) if expected < 2.2 else 0.72


@inline
def landing_chances(tables: Tables, odds: Odds, board: Board, colour: int, hole: int) -> tuple[float, float]:
    """The chances that an opponent, and that a partner, holds a card to land on this marble outside its home."""
    team, blocking = tables.team_of[colour], tables.passing == PASS_NONE
    foes = friends = 0.0
    if is_guarded(tables, board, hole):
        return foes, friends
    if hole == CENTRE:
        for other in range(tables.players):
            if tables.team_of[other] != team and board.spots[other, board.at_home[other] % tables.marbles] > 0:
                foes += 0.06 * odds.cards[other]
        return _chance(foes), 0.0
    behind, in_centre = hole, board.colour_at[CENTRE]
    if in_centre != NONE and tables.team_of[in_centre] == team:
        in_centre = NONE
    for count in range(1, odds.longest + 1):
        if in_centre != NONE and tables.leads_to_centre[behind]:
            foes += odds.forward[count] * odds.cards[in_centre]
        behind = behind - 1 if behind else tables.track - 1
        other = board.colour_at[behind]
        if other == NONE:
            continue
        spot = counted_spot(tables, board, other, tables.spot_of[other, behind])
        if spot + count <= tables.track or spot > tables.last_spot:
            expected = odds.forward[count] * odds.cards[other]
            foes += expected * (tables.team_of[other] != team)
            friends += expected * (tables.team_of[other] == team and other != colour)
        if blocking or is_guarded(tables, board, behind):
            break
    counts = odds.backward_counts
    while counts:
        count = lowest_bit(counts)
        counts = without_lowest(counts)
        other = board.colour_at[hole + count - tables.track * (hole + count >= tables.track)]
        if other != NONE and other != colour:
            foes += odds.backward[count] * odds.cards[other] * (tables.team_of[other] != team)
            friends += odds.backward[count] * odds.cards[other] * (tables.team_of[other] == team)
    for places in range(1, tables.players):
        other = seat_after(tables, colour, places)
        if hole == tables.hole_of[other, tables.start_spot] and any_in_base(tables, board, other):
            foes += odds.out * odds.cards[other] * (tables.team_of[other] != team)
            friends += odds.out * odds.cards[other] * (tables.team_of[other] == team)
    return _chance(foes), _chance(friends)
