"""Maximum one-to-one matching that also honours a preference."""

from collections import deque
from collections.abc import Mapping, Sequence


def most_pairs(candidates: Mapping[str, Sequence[int]]) -> dict[str, int]:
    """Give as many keys as possible a candidate of their own.

    An earlier key never goes without for the sake of a later one, and takes its first free candidate.
    """
    chosen: dict[str, int] = {}
    holder: dict[int, str] = {}
    for key in candidates:
        wanted_by: dict[int, str] = {}
        free = _free_candidate(key, candidates, holder, wanted_by)
        # Each key along the chain moves on to another candidate, and frees its own for the one before.
        while free is not None:
            mover = wanted_by[free]
            holder[free], chosen[mover], free = mover, free, chosen.get(mover)
    return chosen


def _free_candidate(
    key: str, candidates: Mapping[str, Sequence[int]], holder: Mapping[int, str], wanted_by: dict[int, str]
) -> int | None:
    waiting = deque([key])
    while waiting:
        asking = waiting.popleft()
        for candidate in candidates[asking]:
            if candidate not in wanted_by:
                wanted_by[candidate] = asking
                if candidate not in holder:
                    return candidate
                waiting.append(holder[candidate])
    return None
