"""A list of pairs as ground truth: two labels for each, and the sides that detectors are given."""

import json
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import ClassVar

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.pairs import SIDES, Pairs, Side
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.corpora.checkout import CheckoutFailed
from vulnbench_dagster.corpora.pairs.building import Built, Place, build, folder_name, trees_folder
from vulnbench_dagster.corpora.pairs.clones import CLONES_AT_ONCE
from vulnbench_dagster.corpora.pairs.declared import BadLocation, Pair, UnusablePair
from vulnbench_dagster.corpora.tree import is_wanted
from vulnbench_dagster.plumbing.files import read_text, write_json


class PairFormat(LabelFormat):
    is_users_own: ClassVar[bool] = False
    """A wrong location is then refused. In another's benchmark, it costs its pair."""

    @abstractmethod
    def pairs(self, labels: LabelSource) -> list[Pair]: ...

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        workspace = labels.workspace or Workspace.current()
        pairs = _chosen(self.pairs(labels), target.only, labels.path)
        made, left_out = self._make(workspace, pairs, labels, target)
        usable = [(pair, made[pair.id]) for pair in pairs if pair.id in made]
        sides = tuple(side for pair, built in usable for side in _sides(pair, built, target))
        return GroundTruth(
            kind=self.name,
            family="pairs",
            labels=tuple(label for pair, built in usable for label in _labels(pair, built, target)),
            details={"pairs": Pairs(trees_folder(workspace), sides, left_out)},
        )

    def _make(
        self, workspace: Workspace, pairs: Sequence[Pair], labels: LabelSource, target: Target
    ) -> tuple[dict[str, Built], dict[str, str]]:
        """A failure is kept until the target is declared again, so every detector gets the same pairs."""
        record = workspace.state / "pairs" / "left-out" / f"{fingerprint(target.name)}.json"
        known = json.loads(read_text(record)) if record.exists() and not labels.is_being_declared else {}
        failures: dict[str, str] = dict(known)
        made: dict[str, Built] = {}
        by_repository = defaultdict(list)
        for pair in pairs:
            if _key(pair) not in known:
                by_repository[pair.address].append(pair)
        task = f"{target.name} · pairs"

        def make(group: list[Pair]) -> None:
            for pair in group:
                try:
                    made[pair.id] = build(workspace, pair)
                except (CheckoutFailed, UnusablePair) as error:
                    if isinstance(error, BadLocation) and self.is_users_own:
                        raise BadInput(f"{labels.path}, pair {pair.id}: {error}") from None
                    failures[_key(pair)] = str(error)
                labels.progress.advance(task)

        labels.progress.start(task, len(pairs))
        with ThreadPool(CLONES_AT_ONCE) as pool:
            pool.map(make, by_repository.values(), chunksize=1)
        labels.progress.finish(task)
        left_out = {pair.id: failures[_key(pair)] for pair in pairs if pair.id not in made}
        if not made:
            causes = " ".join(f"{name}: {why}" for name, why in list(left_out.items())[:5])
            raise BadInput(f"No pair of {labels.path} can be used. {causes}")
        if failures != known or labels.is_being_declared:
            write_json(record, failures)
        return made, left_out


def _key(pair: Pair) -> str:
    return fingerprint(folder_name(pair), pair.address)


def _chosen(pairs: list[Pair], only: Sequence[str], path: Path) -> list[Pair]:
    ids = Counter(pair.id.lower() for pair in pairs)
    if not ids:
        raise BadInput(f"{path} holds no pairs.")
    if twice := [pair.id for pair in pairs if ids[pair.id.lower()] > 1]:
        raise BadInput(f"{path} has several pairs with the id {twice[0]!r}.")
    for name in only:
        if name.lower() not in ids:
            raise unknown("pair", name, [pair.id for pair in pairs])
    wanted = set(map(str.lower, only)) or ids
    return sorted((pair for pair in pairs if pair.id.lower() in wanted), key=lambda pair: pair.id)


def _sides(pair: Pair, built: Built, target: Target) -> Iterator[Side]:
    labelled = {path for path, _, _ in built.sides[0].places}
    files, near, others = (
        tuple(path for path in paths if path in labelled or is_wanted(target, path))
        for paths in (built.files, built.near, built.others)
    )
    for name, side in zip(SIDES, built.sides, strict=True):
        digest = fingerprint(side.digest, target.include, target.exclude)
        yield Side(pair.id, pair.repository_name, f"{built.folder}/{name}/", files, near, others, digest)


def _labels(pair: Pair, built: Built, target: Target) -> Iterator[Label]:
    def spans(side: str, places: Sequence[Place]) -> list[dict[str, object]]:
        folder = f"{built.folder}/{side}"
        return [{"file": f"{folder}/{path}", "line": first, "end_line": last} for path, first, last in places]

    for name, side in zip(SIDES, built.sides, strict=True):
        (path, first, last), *others = side.places
        yield Label(
            label_id=f"{pair.id}:{name}",
            vulnerable=name == SIDES[0],
            category=f"CWE-{pair.cwes[0]}" if pair.cwes else None,
            cwes=pair.cwes,
            case_id=pair.id,
            file=f"{built.folder}/{name}/{path}",
            line=first,
            end_line=last,
            title=f"{pair.id}, {'before' if name == SIDES[0] else 'after'} the fix",
            details={
                "also_at": spans(name, others),
                "methods": spans(name, side.methods),
                "repository": pair.repository_name,
                "published": str(pair.published or target.published or built.fixed_on),
                "derived": not pair.locations,
            },
        )
