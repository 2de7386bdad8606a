"""The table and the replay in a terminal. Both read lines, so they can be piped to."""

import math
import sys
from collections.abc import Sequence

from marbles_envs import CARDS, InputError
from marbles_envs.position.turns import Part
from marbles_envs.render.scene import scene_of
from marbles_envs.render.text import ansi_picture
from marbles_envs.rules.cards import read_card
from marbles_envs.util import typed
from marbles_envs.util.errors import show

from ..coach import Review, hints
from ..playback import Playback
from ..session import Session

CLEAR = "\x1b[2J\x1b[3J\x1b[H"  # the screen, and what has scrolled off it
CHART_ROWS = 15
REPLAY_KEYS = "Enter: next, b: back, a number: that turn, a: all the rest, q: quit"


def ask(prompt: str) -> str:
    """A line from the person. Raises EOFError if there are no more."""
    print(prompt, end=" ", flush=True)
    try:
        line = sys.stdin.readline(1000) if sys.stdin else ""
    except UnicodeDecodeError:
        line = "?"
    except (OSError, ValueError):  # closed
        line = ""
    if not (line and sys.stdin.isatty()):
        print("".join(filter(str.isprintable, line)))
    if not line:
        raise EOFError
    return line.strip().lower()


def _print_hands(hands: dict[int, list[str]], names: Sequence[str]) -> None:
    for seat, hand in hands.items():
        print(f"{names[seat]} holds: {' '.join(hand) or 'nothing'}")


class Terminal:
    """A card is picked by its name, and then a move as m1, m2 and so on, since "2" is a card."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.card = session.laid
        self.looking: int | None = None
        self.told = max(0, len(session.log) - session.rules.players)

    def run(self) -> None:
        """Play until the game is over, or the person quits."""
        session = self.session
        try:
            while session.mover is not None:
                self._tell()
                if session.mover in session.agents:
                    session.advance()
                else:
                    self._hand_over(session.mover)
                    self._turn()
        except EOFError:
            return
        self._tell()
        print(ansi_picture(scene_of(session.games), session.names))

    def _tell(self) -> None:
        for entry in self.session.log[self.told :]:
            print(entry.line(self.session.names))
        self.told = len(self.session.log)

    def _hand_over(self, seat: int) -> None:
        session = self.session
        if len(session.people) > 1 and seat != self.looking:
            if self.looking is not None and sys.stdout.isatty():
                print(CLEAR, end="")
                self.told = max(0, self.told - session.rules.players)
                self._tell()
            if ask(f"Pass the keyboard to {session.names[seat]}, then press Enter.") == "quit":
                raise EOFError
        self.looking = seat

    def _turn(self) -> None:
        session = self.session
        turns = len(session.log)
        shown = None
        self.card = session.laid
        while len(session.log) == turns:
            state = session.games.state.tobytes()
            if state != shown:
                shown = state
                print(f"\n{ansi_picture(scene_of(session.games), session.names)}")
                _print_hands(session.hands_seen_by(session.mover), session.names)
            menu = self._menu()
            for label, part in menu.items():
                text = f"discard {part.card}" if part.kind == "discard" else part.words(session.names)
                print(f"  {label}) {text}")
            try:
                self._obey(ask(self._prompt(menu)), menu)
            except InputError as error:
                message = str(error).removesuffix(".")
                print(f"{message[0].upper()}{message[1:]}.")

    def _prompt(self, menu: dict[str, Part]) -> str:
        on_offer = {
            "a move": bool(menu),
            "a card": not self.session.laid,
            "draw": self.session.draws_by_hand,
            "back": bool(self.session.record.parts),
            "hint": True,
        }
        return f"Type {', '.join(words for words, offered in on_offer.items() if offered)} or quit:"

    def _menu(self) -> dict[str, Part]:
        parts = [part for part in self.session.offered() if part.kind != "play" or part.card == self.card]
        return {f"m{number}": part for number, part in enumerate(parts, start=1)}

    def _obey(self, line: str, menu: dict[str, Part]) -> None:
        session = self.session
        if line in menu:
            session.play(menu[line].action)
        elif len(menu) == 1 and line in ("", menu["m1"].kind):
            session.play(menu["m1"].action)
        elif line == "quit":
            raise EOFError
        elif line == "hint":
            for hint in hints(session):
                print(f"  {hint.win_chance:4.0%}  {hint.turn.words(session.names)}")
            print(f"Chances of winning, as {session.adviser.name} sees them.")
        elif line == "draw":
            session.draw()
        elif line == "back":
            session.take_back()
        else:
            try:
                card = CARDS[read_card(line)]
            except InputError:
                raise InputError(f"{show(line)} is no card, such as K, and no move on offer, such as m1") from None
            why = session.lay(card)
            self.card = None if why else card
            if why:
                print(why)


def print_frame(playback: Playback, turn: int) -> None:
    print(ansi_picture(scene_of(playback.frame(turn)), playback.names))
    _print_hands(playback.hands(turn), playback.names)


def print_rest(playback: Playback, turn: int) -> None:
    for entry in playback.log[turn:]:
        print(entry.line(playback.names))
    print_frame(playback, playback.turns)


def step_through(playback: Playback, turn: int) -> None:
    """When the input ends, the rest of the game is printed."""
    print_frame(playback, turn)
    while True:
        try:
            line = ask(f"[{turn}/{playback.turns}] {REPLAY_KEYS}:")
        except EOFError:
            line = "a"
        if line in ("q", "quit") or (turn == playback.turns and line in ("", "a")):
            return
        if line == "a":
            return print_rest(playback, turn)
        wanted = {"": turn + 1, "b": max(0, turn - 1)}.get(line, line)
        try:
            turn = typed.whole(wanted, "a turn", 0, playback.turns)
        except InputError as error:
            print(error)
            continue
        print(f"\n{playback.log[turn - 1].line(playback.names)}" if turn else "")
        print_frame(playback, turn)


def print_review(review: Review, name: str) -> None:
    print(f"{name}'s chance of winning, as {review.adviser.name} sees it:")
    stride = max(1, math.ceil(len(review.verdicts) / CHART_ROWS))
    for verdict in review.verdicts[::stride]:
        print(f"  turn {verdict.turn:4}  {verdict.chance:4.0%}  {'#' * round(40 * verdict.chance)}")
    print("Costliest moves:" if review.costliest() else "No move cost as much as one point in a hundred.")
    for verdict in review.costliest():
        print(f"  turn {verdict.turn:4}  {-verdict.cost:4.0%}  {verdict.played}\n{'better:':>18} {verdict.best}")
