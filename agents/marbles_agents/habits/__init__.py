"""Habits: rules of thumb in TOML files, and the master that keeps one."""

from .files import read_habit
from .keeping import Habit, HabitAgent, HabitSearch

__all__ = ["Habit", "HabitAgent", "HabitSearch", "read_habit"]
