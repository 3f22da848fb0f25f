"""Turns advisories into pairs, and keeps the reason for each that gives none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from multiprocessing.pool import ThreadPool

from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.checkout import CheckoutFailed
from vulnbench_dagster.corpora.pairs.building import build
from vulnbench_dagster.corpora.pairs.clones import CLONES_AT_ONCE
from vulnbench_dagster.corpora.pairs.declared import Pair, UnusablePair
from vulnbench_dagster.datasets.advisories.choosing import Choice
from vulnbench_dagster.datasets.advisories.fixes import Dropped, pair_of
from vulnbench_dagster.datasets.advisories.reading import Advisory


@dataclass
class Sifted:
    pairs: list[Pair] = field(default_factory=list)
    dropped: dict[str, UnusablePair] = field(default_factory=dict)
    """By the advisory's id."""


def sift(
    workspace: Workspace,
    advisories: Sequence[Advisory],
    choice: Choice,
    earlier: Mapping[str, Pair],
    progress: Progress,
) -> Sifted:
    """A pair of the earlier version stays as it is, and wins over its duplicates."""
    ordered = sorted(advisories, key=lambda each: (each.pair_id not in earlier, each.published or date.max))
    by_repository = defaultdict(list)
    for advisory in ordered:
        by_repository[advisory.fixes[0][0] if advisory.fixes else ""].append(advisory)
    made: dict[Advisory, Pair | UnusablePair] = {}

    def make(group: list[Advisory]) -> None:
        for advisory in group:
            made[advisory] = _made(workspace, advisory, choice, earlier)
            progress.advance("advisories")

    progress.start("advisories", len(ordered))
    with ThreadPool(CLONES_AT_ONCE) as pool:
        pool.map(make, by_repository.values(), chunksize=1)
    progress.finish("advisories")

    sifted, owners = Sifted(), dict[str, int]()
    for advisory in ordered:
        if isinstance(pair := made[advisory], UnusablePair):
            sifted.dropped[advisory.id] = pair
        elif same := [owners[key] for key in sorted({*advisory.aliases, *pair.fixed}) if key in owners]:
            first = sifted.pairs[same[0]]
            if advisory.id != first.id:
                sifted.dropped[advisory.id] = Dropped("duplicate", f"{first.id} has the same bug or fix.")
            if first.id not in earlier:
                cwes = tuple(dict.fromkeys((*first.cwes, *pair.cwes)))
                sifted.pairs[same[0]] = first.model_copy(update={"cwes": cwes})
        else:
            owners |= dict.fromkeys((*advisory.aliases, *pair.fixed), len(sifted.pairs))
            sifted.pairs.append(pair)
    sifted.pairs.sort(key=lambda pair: pair.id)
    return sifted


def _made(
    workspace: Workspace, advisory: Advisory, choice: Choice, earlier: Mapping[str, Pair]
) -> Pair | UnusablePair:
    if advisory.is_withdrawn:
        return Dropped("withdrawn", "Its database has withdrawn it.")
    if advisory.pair_id in earlier:
        return earlier[advisory.pair_id]
    if not advisory.fixes:
        return Dropped("no fix commit", "It names no commit that fixes it.")
    try:
        pair = pair_of(workspace, advisory, max_files=choice.max_files, max_lines=choice.max_lines)
        build(workspace, pair)
    except CheckoutFailed as error:
        return Dropped("unreachable", str(error))
    except UnusablePair as error:
        return error.with_traceback(None)
    return pair
