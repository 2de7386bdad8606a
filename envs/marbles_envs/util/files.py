"""To be deleted: import from `parsing` and `writing`."""

from .parsing import *  # noqa: F403
from .writing import *  # noqa: F403
