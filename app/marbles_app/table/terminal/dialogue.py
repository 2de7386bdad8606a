"""A game at the table, in a terminal."""

import sys

from marbles_envs import CARDS, InputError
from marbles_envs.position.turns import Part
from marbles_envs.render.rulebook import rulebook
from marbles_envs.render.scene import scene_of
from marbles_envs.render.text import ansi_picture
from marbles_envs.rules.cards import read_card
from marbles_envs.util.errors import show

from ..session import Session
from .screen import ask_once, print_hands, print_log, print_notes

CLEAR = "\x1b[2J\x1b[3J\x1b[H"  # the screen, and what has scrolled off it


class Terminal:
    """A card is picked by its name, and then a move as m1, m2 and so on, since "2" is a card."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.card = session.laid
        self.looking: int | None = None
        self.noticed: set[str] = set()
        self.told = max(0, len(session.log) - session.rules.players)

    def run(self) -> None:
        """Play until the game is over, or the person quits."""
        session = self.session
        try:
            while session.mover is not None:
                self._tell()
                if session.agent_to_move:
                    session.advance()
                else:
                    self._hand_over(session.mover)
                    self._turn()
        except EOFError:
            return
        self._tell()
        print(ansi_picture(scene_of(session.games), session.names))

    def _tell(self) -> None:
        session = self.session
        self._tell_notices()
        if not session.log:
            print_notes(session.narrator.opening)
        print_log(session.log[min(self.told, len(session.log)) :], session.names)
        self.told = len(session.log)

    def _tell_notices(self) -> None:
        for notice in self.session.notices:
            if notice not in self.noticed:
                print(notice)
                self.noticed.add(notice)

    def _hand_over(self, seat: int) -> None:
        session = self.session
        if len(session.people) > 1 and seat != self.looking:
            if self.looking is not None and sys.stdout.isatty():
                print(CLEAR, end="")
                self.told = max(0, self.told - session.rules.players)
                self._tell()
            if ask_once(f"Pass the keyboard to {session.names[seat]}, then press Enter.") == "quit":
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
                print_hands(session.hands_seen_by(session.mover), session.names)
            menu = self._menu()
            for label, part in menu.items():
                text = f"discard {part.card}" if part.kind == "discard" else part.words(session.names)
                print(f"  {label}) {text}")
            try:
                self._obey(ask_once(self._prompt(menu)), menu)
            except InputError as error:
                message = str(error).removesuffix(".")
                print(f"{message[0].upper()}{message[1:]}.")

    def _prompt(self, menu: dict[str, Part]) -> str:
        on_offer = {
            "a move": bool(menu),
            "a card": not self.session.laid,
            "draw": self.session.draws_by_hand,
            "back": not self.session.why_no_take_back(),
            "hint": True,
            "rules": True,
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
            think = session.prepare_hints()
            for hint in think():
                print(f"  {hint.win_chance:4.0%}  {hint.turn.words(session.names)}")
            print(f"Chances of winning, as {session.coach.adviser.name} sees them.")
            self._tell_notices()
        elif line == "rules":
            print(rulebook(session.rules))
        elif line == "draw":
            session.draw()
        elif line == "back":
            session.take_back()
            print("Taken back.")
        else:
            try:
                card = CARDS[read_card(line)]
            except InputError:
                raise InputError(f"{show(line)} is no card, such as K, and no move on offer, such as m1") from None
            why = session.lay(card)
            self.card = None if why else card
            if why:
                print(why)
