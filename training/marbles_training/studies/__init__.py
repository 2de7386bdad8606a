"""Studies in one call: sweeps over settings, runs side by side, and play beside strangers."""

from .comparing import Comparison, compare
from .partnering import TeamworkResult, teamwork
from .sweeping import SweepResult, sweep

__all__ = ["Comparison", "SweepResult", "TeamworkResult", "compare", "sweep", "teamwork"]
