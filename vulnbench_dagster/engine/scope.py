"""Which files a detector is given, how it sees them, and so which variant its result belongs to."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from vulnbench_dagster.analysis.blinding.view import Blinding
from vulnbench_dagster.analysis.blinding.vocabulary import ANSWER_FILES
from vulnbench_dagster.core.errors import BadInput, NotApplicable
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.knobs import FileKnobs, Knobs, SampleKnobs, SavedScanKnobs
from vulnbench_dagster.core.pairs import Side, folder_of
from vulnbench_dagster.core.source import View
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.sampling import sample, weighs_evenly
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.llm.conversation import Caps
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.scanners.base import Needs

NARROWING_KNOBS = ("sample_files", "sample_seed", "max_files")


@dataclass(frozen=True)
class Scope:
    corpus: Corpus
    files: tuple[str, ...]
    """By their real names."""
    view: View
    variant: dict[str, Any]
    is_sample: bool
    sides: tuple[Side, ...] = ()
    """For a target of pairs: each is examined alone, in its `side_scope`."""

    @property
    def source_hash(self) -> str | None:
        return self.corpus.hash_of(self.files)

    def only(self, files: Collection[str]) -> "Scope":
        """With some of its files under review. A model may still consult the rest."""
        shown = set(map(self.view.conceal_unit, files))
        view = replace(
            self.view, files=tuple(sorted(shown)), others=tuple(sorted(self.view.readable - shown))
        )
        is_sample = self.is_sample or len(files) < len(self.files)
        return replace(self, files=tuple(sorted(files)), view=view, is_sample=is_sample)


def scope_of(context: Context, target: str, needs: Needs, knobs: Knobs, *, for_model: bool = False) -> Scope:
    corpus = context.corpus(target)
    if needs == "source" and not corpus.root:
        raise NotApplicable(f"The target {target} has no source folder.")
    scan_in = knobs.scan_in if isinstance(knobs, SavedScanKnobs) else None
    if needs == "url" and not (corpus.target.url or scan_in):
        raise NotApplicable(f"The target {target} has no URL of a running app.")
    # A running app cannot be disguised from its scanner, nor source from a scan that is already made.
    blind = is_blind(context, target) and (for_model or (needs == "source" and not scan_in))
    if corpus.sides and needs == "source":
        return _of_pairs(context, corpus, knobs, blind)
    if blind:
        corpus = _without_answers(corpus)
    files, variant = _chosen_files(corpus, knobs) if needs == "source" else (corpus.files, knobs.variant())
    is_subset = needs == "source" and context.corpus(target).is_subset
    if is_subset:
        variant["subset"] = fingerprint(corpus.files, length=8)
    if scan_in:
        variant["scan_in"] = fingerprint(read_text(context.workspace.locate(scan_in)), length=8)
    if blind:
        variant["blind"] = True
    view = (
        context.blinding(target).view(files) if blind else View(corpus.root or context.workspace.state, files)
    )
    if for_model:
        others = {*corpus.files, *context.corpus(target).companions}.difference(files)
        view = replace(view, others=tuple(sorted(map(view.conceal_unit, others))))
        if corpus.label_format.allows_subset and corpus.placed:
            view = replace(view, cases=frozenset(map(view.conceal_unit, corpus.files)))
    return Scope(corpus, files, view, variant, is_subset or len(files) < len(corpus.files))


def side_scope(context: Context, whole: Scope, side: Side, knobs: Knobs, *, for_model: bool) -> Scope:
    """The side as a source tree of its own. Nothing in it depends on which other pairs are examined."""
    root, all_files = whole.view.root / side.prefix, (*side.files, *side.others)
    files = side.near if is_near_only(knobs) else side.files
    corpus = replace(whole.corpus, root=root, all_files=all_files, files=side.files, placed={}, sides=())
    variant = {name: value for name, value in whole.variant.items() if name not in NARROWING_KNOBS}
    view = Blinding(root, all_files, (), ()).view(files) if "blind" in variant else View(root, files)
    if for_model:
        view = replace(view, others=tuple(sorted(map(view.conceal_unit, set(all_files).difference(files)))))
    return Scope(corpus, files, view, variant, is_sample=False)


def is_near_only(knobs: Knobs) -> bool:
    """On pairs, a model that reads single files gets those at the fix. Scanners and agents get all."""
    return isinstance(knobs, FileKnobs) and not isinstance(knobs, Caps) and not knobs.whole_tree


def _of_pairs(context: Context, corpus: Corpus, knobs: Knobs, blind: bool) -> Scope:
    """A sample, and `max_files`, count pairs."""
    if context.settings.until_ci or (isinstance(knobs, SavedScanKnobs) and knobs.scan_in):
        raise BadInput(f"{corpus.target.name} is a target of pairs, which takes no --until-ci or --scan-in.")
    every = tuple(dict.fromkeys(folder_of(side.prefix) for side in corpus.sides))
    folders, variant = _chosen_files(replace(corpus, files=every, placed={}), knobs)
    sides = tuple(side for side in corpus.sides if folder_of(side.prefix) in folders)
    files = tuple(side.prefix + path for side in sides for path in side.near)
    view = View(corpus.root or context.workspace.state, files)
    return Scope(corpus, files, view, variant | ({"blind": True} if blind else {}), folders != every, sides)


def is_blind(context: Context, target: str) -> bool:
    corpus = context.corpus(target)
    choices = (context.settings.blind, corpus.target.blind, corpus.label_format.blind)
    return next(choice for choice in choices if choice is not None)


def _without_answers(corpus: Corpus) -> Corpus:
    """A file that holds a label stays, whatever it is called: leaving it out would read as a miss."""
    labelled = set(corpus.placed.values())
    files = tuple(path for path in corpus.files if path in labelled or not ANSWER_FILES.search(path))
    return corpus if len(files) == len(corpus.files) else replace(corpus, files=files)


def _chosen_files(corpus: Corpus, knobs: Knobs) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A limit that leaves out no file changes nothing, so it is not part of the variant."""
    files, variant = corpus.files, knobs.variant()
    if isinstance(knobs, SampleKnobs) and 0 < knobs.sample_files < len(files):
        if not weighs_evenly(corpus):
            variant.pop("sample_evenly", None)
        files = sample(corpus, knobs.sample_files, knobs.sample_seed, evenly="sample_evenly" in variant)
    else:
        variant.pop("sample_evenly", None)
        variant.pop("sample_files", None)
        variant.pop("sample_seed", None)
    if isinstance(knobs, FileKnobs) and 0 < knobs.max_files < len(files):
        files = files[: knobs.max_files]
    else:
        variant.pop("max_files", None)
    if not corpus.sides:
        variant.pop("whole_tree", None)
    return files, variant
