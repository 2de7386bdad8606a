"""Answers to players' questions: is this habit right, are these rules fair, and where do I lose games?"""

from .balancing import BalanceResult, balance
from .habits import HabitResult, habit
from .reviewing import ReviewResult, review

__all__ = ["BalanceResult", "HabitResult", "ReviewResult", "balance", "habit", "review"]
