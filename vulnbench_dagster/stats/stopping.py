"""How far `--until-ci` grows a sample."""

import math

# Below this, a lucky streak gives a narrow interval around the wrong score.
FIRST_SIZE = 100
_LEAST_GROWTH = 1.05
_MOST_GROWTH = 2.0


def next_size(size: int, margin: float | None, wanted: float, available: int) -> int | None:
    """The size to try after a sample whose score is known to ± `margin`. None when it is time to stop."""
    if size >= available or (margin is not None and margin <= wanted):
        return None
    # A margin shrinks with the root of the size. Aim short: one more step is free, one case too many is not.
    growth = _MOST_GROWTH if margin is None else (margin / wanted) ** 1.5
    return min(math.ceil(size * min(max(growth, _LEAST_GROWTH), _MOST_GROWTH)), available)
