"""Habits: rules of thumb in TOML files, and the master that keeps one."""

from .files import read_habit
from .keeping import Habit, HabitAgent

__all__ = ["Habit", "HabitAgent", "read_habit"]
