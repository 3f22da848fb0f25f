"""Detectors made of others."""

from collections.abc import Sequence

from vulnbench_dagster.stats.items import Item


def vote(items: Sequence[Item], needed: int) -> list[Item]:
    """One side that flags what at least `needed` sides flag: 1 is their union, all their intersection."""
    voted = (
        item._replace(flags=(float(sum(map(item.flagged, range(len(item.flags)))) >= needed),))
        for item in items
    )
    return [item for item in voted if item.kind != "stray" or item.flagged(0)]
