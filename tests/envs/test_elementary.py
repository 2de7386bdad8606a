"""Our own `exp` and `log`, which every target works out alike."""

import numpy as np
import pytest

from marbles_envs.compiler import kernel
from marbles_envs.compiler.elementary import exp, log


@kernel
def both(numbers, powers, logarithms):
    for index in range(len(numbers)):
        powers[index] = exp(numbers[index])
        logarithms[index] = log(abs(numbers[index]))


def worked_out(numbers):
    results = np.zeros((2, len(numbers)))
    both(np.array(numbers, float), *results)
    return results


def test_they_are_right_to_fifteen_digits():
    numbers = np.concatenate(
        [np.geomspace(1e-290, 699, 5000), -np.geomspace(1e-9, 699, 5000), np.linspace(0.5, 2, 999)]
    )
    powers, logarithms = worked_out(numbers)
    assert powers == pytest.approx(np.exp(numbers), rel=1e-15, abs=0)
    assert logarithms == pytest.approx(np.log(abs(numbers)), rel=1e-15, abs=0)


def test_exp_takes_any_number():
    powers, _ = worked_out([-np.inf, np.inf, np.nan])
    assert powers == pytest.approx(np.exp([-700, 700, np.nan]), rel=1e-15, abs=0, nan_ok=True)
