"""What a person may do in a seat."""

from dataclasses import dataclass

from marbles_envs import InputError


@dataclass(frozen=True)
class Draw:
    """Take the card that begins a turn, where that is done by hand."""


@dataclass(frozen=True)
class Lay:
    """Pick a card, which in strict mode binds unless it is a gift."""

    card: object


@dataclass(frozen=True)
class Play:
    """Take one of the actions on offer."""

    action: object


@dataclass(frozen=True)
class TakeBack:
    """Undo the last part of a seven, or else the seat's last turn and all that followed."""


Command = Draw | Lay | Play | TakeBack


class StaleError(InputError):
    """A command was meant for an earlier moment, or has counted already."""

    def __init__(self, message: str = "the game has moved on since this was asked, so nothing was changed") -> None:
        super().__init__(message)


class ForbiddenError(InputError):
    """A command is not this sender's to give."""
