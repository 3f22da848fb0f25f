"""Detectors made of others, and the two that need no skill."""

from collections.abc import Sequence

from vulnbench_dagster.stats.items import Item


def vote(items: Sequence[Item], needed: int) -> list[Item]:
    """One side that flags what at least `needed` sides flag: 1 is their union, all their intersection."""
    voted = (_decided(item, sum(map(item.flagged, range(len(item.outcomes)))) >= needed) for item in items)
    return [item for item in voted if item.label_id is not None or item.flagged(0)]


def flag_all(items: Sequence[Item], flagged: bool) -> list[Item]:
    """One side that flags every label, or none."""
    return [_decided(item, flagged) for item in items if item.label_id is not None]


def _decided(item: Item, flagged: bool) -> Item:
    if_flagged, if_not = ("TP", "FN") if item.vulnerable else ("FP", "TN")
    return item._replace(outcomes=(if_flagged if flagged else if_not,))
