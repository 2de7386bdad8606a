"""Reading hands: what a seat's history says about the cards that it cannot see."""

from .reader import HandReader

__all__ = ["HandReader"]
