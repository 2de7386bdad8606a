"""The 95% interval of a win rate."""

import math

from marbles_envs.engine.structs import Array

Z = 1.959964
_ADDED = Z**2 / 2


def interval(values: Array, lowest: float = 0.0) -> tuple[float, float]:
    """For the mean of independent values from `lowest` to 1, such as a score or a lead for each deal.

    This is Agresti and Coull's interval with the values' own variance. About two values at each end are added, so that
    a few deals which happen to agree never give a narrow interval.
    """
    from scipy.special import stdtrit

    span = 1 - lowest
    scores = (values - lowest) / span
    count = len(scores) + 2 * _ADDED
    centre = (float(scores.sum()) + _ADDED) / count
    squares = float(((scores - centre) ** 2).sum()) + _ADDED * (centre**2 + (1 - centre) ** 2)
    half = float(stdtrit(count - 1, 0.975)) * math.sqrt(squares) / count
    mean = float(scores.mean())
    low, high = max(0.0, min(centre - half, mean, 1.0)), min(1.0, max(centre + half, mean, 0.0))
    return lowest + span * low, lowest + span * high
