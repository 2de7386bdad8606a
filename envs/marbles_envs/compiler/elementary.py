"""`exp` and `log` for kernels, from plain arithmetic alone, so that all targets agree to the bit.

The system's own differ in the last bit from one library or browser to the next. These are right to 15 digits.
"""

import math

from . import inner
from .intrinsics import bits_of, float_of

_LN2_HIGH = 0.6931471803691238  # with so few digits that its multiples are exact
_LN2_LOW = 1.9082149292705877e-10
_ROOT_2 = math.sqrt(2)
_LARGEST = 700.0
_FRACTION_BITS, _BIAS = 52, 1023
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(21, 0, -2))


@inner
def exp(number: float) -> float:
    """A number beyond 700 either way counts as 700."""
    if number != number:
        return number
    within = min(max(number, -_LARGEST), _LARGEST)
    twos = int(within / _LN2_HIGH + (0.5 if within > 0 else -0.5))
    rest, total = within - twos * _LN2_HIGH - twos * _LN2_LOW, 0.0
    for factor in _EXP_SERIES:
        total = total * rest + factor
    return total * float_of(twos + _BIAS << _FRACTION_BITS)


@inner
def log(number: float) -> float:
    """Of a finite number above 1e-300."""
    bits = bits_of(number)
    twos = (bits >> _FRACTION_BITS) - _BIAS
    rest = float_of(bits - (twos << _FRACTION_BITS))
    if rest > _ROOT_2:
        twos, rest = twos + 1, rest / 2
    ratio, total = (rest - 1) / (rest + 1), 0.0
    for factor in _ATANH_SERIES:
        total = total * ratio * ratio + factor
    return twos * _LN2_HIGH + (2 * ratio * total + twos * _LN2_LOW)
