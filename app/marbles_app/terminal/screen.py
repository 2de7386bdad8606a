"""Reading a line and printing the log. Lines are all that is read, so the table and the replay can be piped to."""

import sys
import time
from collections.abc import Iterable, Sequence

from ..table.narration import Entry

REACTION_SECONDS = 0.5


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


def ask_once(prompt: str) -> str:
    """`ask`, except that an Enter which was typed before the prompt could be read is the second of a pair."""
    while True:
        shown = time.monotonic()
        line = ask(prompt)
        if line or not sys.stdin.isatty() or time.monotonic() - shown > REACTION_SECONDS:
            return line


def print_hands(hands: dict[int, list[str]], names: Sequence[str]) -> None:
    for seat, hand in hands.items():
        print(f"{names[seat]} holds: {' '.join(hand) or 'nothing'}")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"      {note}")


def print_log(entries: Iterable[Entry], names: Sequence[str]) -> None:
    for entry in entries:
        print(entry.line(names))
        print_notes(entry.notes)
