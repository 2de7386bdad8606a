"""The earlier readers of a spelling, until their callers are on `spec`."""

from .spec import BUILT_IN, load, parse_agent

__all__ = ["BUILT_IN", "load", "names_a_master", "runs_code"]


def runs_code(spelling: str) -> bool:
    return parse_agent(spelling).runs_code


def names_a_master(spelling: str) -> bool:
    kind = parse_agent(spelling).kind
    return kind is not None and kind.algorithm == "td"
