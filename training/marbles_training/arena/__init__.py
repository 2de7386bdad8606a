"""Matches and tournaments, with statistics that can be defended."""

from .failures import AgentFailedError
from .matches import MatchResult, match
from .tournaments import TournamentResult, tournament

__all__ = ["AgentFailedError", "MatchResult", "TournamentResult", "match", "tournament"]
