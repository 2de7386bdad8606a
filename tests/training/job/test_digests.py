"""Which changes to a user's part count as changes."""

import pytest

from marbles_training.job.digests import code_digest, comparable

SOURCE = """
import functools
SCALE = 2
calls = 0
seen = []

def helper(value): return value + 1

def function(step, shift=3):
    global calls
    calls += 1
    seen.append(step)
    return SCALE * helper(step) + shift

class Reward:
    def __init__(self, weight):
        self.weight = weight
        self.count = 0
    def __call__(self, step):
        self.count += 1
        return self.weight * function(step)

part = functools.partial(Reward(5), 7)
"""


def part_in(source):
    namespace = {"__name__": "theirs"}
    exec(source, namespace)
    return namespace["part"]


@pytest.mark.parametrize(
    "change", [("SCALE = 2", "SCALE = 4"), ("value + 1", "value - 1"), ("=3", "=4"), ("(5)", "(6)"), (", 7", ", 8")]
)
def test_the_code_and_the_plain_values_that_a_part_reaches_count(change):
    assert code_digest(part_in(SOURCE)) != code_digest(part_in(SOURCE.replace(*change)))


def test_comments_places_and_what_a_part_counts_as_it_runs_do_not():
    part = part_in("# Mine.\n\n" + SOURCE + "unused = 1\n")
    part()
    assert code_digest(part) == code_digest(part_in(SOURCE))


def test_another_python_is_no_proof_of_a_change():
    ours = {"reward": code_digest(part_in(SOURCE)), "opponent": "0"}
    assert comparable(ours | {"features": "cpython-39/2:0"}) == ours
