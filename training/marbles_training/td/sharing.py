"""Arrays of which each process under `torchrun` works out some rows."""

from collections.abc import Sequence

import numpy as np

from marbles_envs.engine.structs import Array

from ..job.ranks import Ranks


def share_rows(ranks: Ranks, array: Array, owned: Sequence[Array]) -> None:
    """Bring `array` up to date on every rank, where each rank has worked out the rows `owned[rank]`."""
    if ranks.world_size > 1 and (most := max(map(len, owned))):
        gathered = ranks.all_gather(array[np.resize(owned[ranks.rank], most)])
        for rank, rows in enumerate(owned):
            if rank != ranks.rank:
                array[rows] = gathered[rank * most :][: len(rows)]
