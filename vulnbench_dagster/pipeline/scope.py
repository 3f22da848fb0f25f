"""Which files a detector is given, how it sees them, and so which variant its result belongs to."""

from dataclasses import dataclass
from typing import Any

from vulnbench_dagster.core.errors import NotApplicable
from vulnbench_dagster.core.files import read_text
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.knobs import FileKnobs, Knobs, SampleKnobs, SavedScanKnobs
from vulnbench_dagster.core.source import View
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.sampling import sample
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.scanners.base import Needs


@dataclass(frozen=True)
class Scope:
    corpus: Corpus
    files: tuple[str, ...]
    """By their real names."""
    view: View
    variant: dict[str, Any]
    is_sample: bool

    @property
    def source_hash(self) -> str | None:
        return self.corpus.hash_of(self.files)


def scope_of(launch: Launch, target: str, needs: Needs, knobs: Knobs) -> Scope:
    corpus = launch.corpus(target)
    if needs == "source" and not corpus.root:
        raise NotApplicable(f"The target {target} has no source folder.")
    if needs == "url" and not corpus.target.url:
        raise NotApplicable(f"The target {target} has no URL of a running app.")
    files, variant = _chosen_files(corpus, knobs) if needs == "source" else (corpus.files, knobs.variant())
    is_subset = needs == "source" and corpus.is_subset
    if is_subset:
        variant["subset"] = fingerprint(corpus.files, length=8)
    if isinstance(knobs, SavedScanKnobs) and knobs.scan_in:
        variant["scan_in"] = fingerprint(read_text(launch.workspace.locate(knobs.scan_in)), length=8)
    view = View(corpus.root or launch.workspace.state, files)
    return Scope(corpus, files, view, variant, is_subset or len(files) < len(corpus.files))


def _chosen_files(corpus: Corpus, knobs: Knobs) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A limit that leaves out no file changes nothing, so it is not part of the variant."""
    files, variant = corpus.files, knobs.variant()
    if isinstance(knobs, SampleKnobs) and 0 < knobs.sample_files < len(files):
        files = sample(corpus, knobs.sample_files, knobs.sample_seed)
    else:
        variant.pop("sample_files", None)
        variant.pop("sample_seed", None)
    if isinstance(knobs, FileKnobs) and 0 < knobs.max_files < len(files):
        files = files[: knobs.max_files]
    else:
        variant.pop("max_files", None)
    return files, variant
