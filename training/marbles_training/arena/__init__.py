"""Matches and tournaments, with statistics that can be defended."""

from .failures import AgentFailedError
from .matches import MatchResult, match

__all__ = ["AgentFailedError", "MatchResult", "match"]
