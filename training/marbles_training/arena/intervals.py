"""The 95% interval of a win rate."""

import math

from marbles_envs.engine.structs import Array

Z = 1.959964
_ADDED = Z**2 / 2


def interval(scores: Array) -> tuple[float, float]:
    """For the mean of independent scores from 0 to 1, one for each deal.

    This is Agresti and Coull's interval with the scores' own variance. About two deals won outright and two lost
    outright are added, so that a few deals which happen to agree never give a narrow interval.
    """
    from scipy.special import stdtrit

    count = len(scores) + 2 * _ADDED
    centre = (float(scores.sum()) + _ADDED) / count
    squares = float(((scores - centre) ** 2).sum()) + _ADDED * (centre**2 + (1 - centre) ** 2)
    half = float(stdtrit(count - 1, 0.975)) * math.sqrt(squares) / count
    mean = float(scores.mean())
    return max(0.0, min(centre - half, mean, 1.0)), min(1.0, max(centre + half, mean, 0.0))
