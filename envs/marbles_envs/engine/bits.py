"""Sets of cards, counts or colours, as one bit of an integer for each."""

from ..compiler import inline
from ..compiler.intrinsics import trailing_zeros


@inline
def has_bit(bits: int, member: int) -> bool:
    return bits >> member & 1 != 0


@inline
def lowest_bit(bits: int) -> int:
    """The lowest member of a set that is not empty."""
    return trailing_zeros(bits)


@inline
def without_lowest(bits: int) -> int:
    return bits & (bits - 1)


@inline
def up_to_first(bits: int) -> int:
    """Every number from 0 to the lowest member. For the empty set, every number."""
    return ((bits & -bits) << 1) - 1
