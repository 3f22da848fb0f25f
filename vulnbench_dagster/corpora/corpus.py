"""A target, loaded: its labels, the files that detectors examine, and which label is in which."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from vulnbench_dagster.core.brief import Brief
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.pairs import Pairs, Side, folder_of
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.base import LabelFormat
from vulnbench_dagster.corpora.drift import check_unmoved, labelled_files
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.own_code import companions, left_out
from vulnbench_dagster.corpora.tree import content_hash, is_wanted, list_files
from vulnbench_dagster.places.paths import stem

_MOST_REASONS = 5


@dataclass(frozen=True)
class Corpus:
    target: Target
    label_format: LabelFormat
    truth: GroundTruth
    root: Path | None = None
    """None for a target without source."""
    all_files: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Those that detectors examine."""
    placed: dict[str, str] = field(default_factory=dict)
    """The file of each label that has one, by label id."""
    caveats: tuple[str, ...] = ()
    """What a reader of its scores should know about how the source fits the labels."""
    left_out: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each file that is not the user's own code: why, and the file or folder left out for it."""
    sides: tuple[Side, ...] = ()
    """For a target of pairs. Its `files` are then only those at each fix."""

    @cached_property
    def companions(self) -> tuple[str, ...]:
        """The code and configuration that is never under review, and that a model may consult."""
        rest = set(self.all_files).difference(self.files, self.left_out)
        wanted = sorted(path for path in rest if is_wanted(self.target, path))
        return tuple(companions(self.root, wanted, self.truth.telling_names[0])) if self.root else ()

    @property
    def brief(self) -> Brief:
        return Brief(self.label_format.answer, self.truth.classes)

    @property
    def is_subset(self) -> bool:
        """The source holds only some of the labelled files."""
        if not (self.root and self.label_format.allows_subset):
            return False
        return len(self.narrowed(self.files).labels) < len(self.truth.labels)

    @cached_property
    def _hashes(self) -> dict[str, str]:
        return {}

    def hash_of(self, files: Collection[str]) -> str | None:
        if not self.root:
            return None
        if self.sides:
            folders = set(map(folder_of, files))
            return fingerprint([side.digest for side in self.sides if folder_of(side.prefix) in folders])
        self._hashes.update(
            {path: content_hash(self.root, path) for path in files if path not in self._hashes}
        )
        return fingerprint({path: self._hashes[path] for path in files})

    def cases_at(self, pages: Collection[str]) -> tuple[str, ...]:
        """The scope of the cases that these URLs are named for: each one's file, or else its label's id."""
        names = set(map(stem, pages)) & {label.label_id for label in self.truth.labels}
        return tuple(sorted(self.placed.get(name, name) for name in names))

    def narrowed(self, files: Collection[str] | None) -> GroundTruth:
        """The labels in these files. Labels that name no file at all cannot be narrowed, and all stay."""
        if files is None:
            return self.truth
        placed = {name: name for name in set(files) & {label.label_id for label in self.truth.labels}}
        placed |= self.label_format.place(self.truth, sorted({*self.all_files, *files}))
        if not placed:
            return self.truth
        chosen = set(files)
        labels = tuple(label for label in self.truth.labels if placed.get(label.label_id) in chosen)
        return replace(self.truth, labels=labels)


def load_corpus(
    target: Target, workspace: Workspace | None = None, declaring: Progress | None = None
) -> Corpus:
    """Raises `BadInput` when the source or the labels are missing, or do not belong together."""
    label_format, truth = read_labels(target, workspace, declaring)
    if pairs := truth.details.get("pairs"):
        return _of_pairs(target, label_format, truth, pairs)
    root = target.source or label_format.default_source(target)
    if root is None:
        return Corpus(target, label_format, truth)
    all_files = list_files(root)
    placed = {} if label_format.grows else label_format.place(truth, all_files)
    label_format.check(truth, root, all_files, placed)
    labelled = {*placed.values(), *labelled_files(truth, all_files)}
    foreign = left_out(target, root, all_files, () if label_format.grows else labelled, workspace)

    def examined(paths: Sequence[str]) -> list[str]:
        chosen = label_format.select(truth, paths)
        return [path for path in chosen if is_wanted(target, path) and path not in foreign]

    files = examined(all_files)
    if not files:
        raise BadInput(f"{root} holds no source file to examine.")
    needed = (lambda _: files) if label_format.allows_subset else examined
    unchecked = check_unmoved(target, truth, root, all_files, needed)
    unseen = None if label_format.allows_subset else _unseen_bugs(truth, placed, set(files))
    caveats = tuple(filter(None, [unchecked, unseen, _labelled_but_left_out(labelled, foreign)]))
    return Corpus(target, label_format, truth, root, tuple(all_files), tuple(files), placed, caveats, foreign)


def _of_pairs(target: Target, label_format: LabelFormat, truth: GroundTruth, pairs: Pairs) -> Corpus:
    files = tuple(side.prefix + path for side in pairs.sides for path in side.near)
    placed = {label.label_id: label.file for label in truth.labels if label.file}
    caveats = pairs.omissions
    if len(caveats) > _MOST_REASONS:
        caveats = (f"{len(caveats)} pairs are left out: {', '.join(pairs.left_out)}.",)
    if caveats:
        caveats += (f"`vulnbench targets add {target.name}` tries what is left out again, and says why.",)
    return Corpus(target, label_format, truth, pairs.root, files, files, placed, caveats, sides=pairs.sides)


def _labelled_but_left_out(labelled: set[str], foreign: Mapping[str, tuple[str, str]]) -> str | None:
    """A decoy there is never flagged, which would read as a careful detector."""
    if lost := sorted(labelled.intersection(foreign)):
        return (
            f"{len(lost)} labelled file(s) are left out, such as {lost[0]} ({foreign[lost[0]][0]}). "
            "To bring one back, name it in the target's include, beside '*'."
        )
    return None


def _unseen_bugs(truth: GroundTruth, placed: Mapping[str, str], examined: Collection[str]) -> str | None:
    """Their labels stay in the score, so a glob that is too wide would read as a weak detector."""
    paths = (placed.get(label.label_id) for label in truth.labels if label.vulnerable)
    if unseen := [path for path in paths if path and path not in examined]:
        return f"{len(unseen)} real bug(s) are in files that no condition examines, such as {min(unseen)}."
    return None
