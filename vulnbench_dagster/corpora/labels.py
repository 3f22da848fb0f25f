"""Reads a target's labels, whatever their format."""

from collections import Counter
from dataclasses import replace

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.importers.fields import NUMBER_LIMIT
from vulnbench_dagster.plugins import discover, with_problems


def label_formats(workspace: Workspace | None = None) -> dict[str, type[LabelFormat]]:
    return discover("vulnbench_dagster.corpora.formats", LabelFormat, workspace)


def read_labels(
    target: Target, workspace: Workspace | None = None, declaring: Progress | None = None
) -> tuple[LabelFormat, GroundTruth]:
    """`declaring` is given while the target is being declared."""
    path = target.ground_truth
    if not path.exists():
        raise BadInput(f"The ground truth {path} does not exist.")
    labels = LabelSource(path, workspace, declaring or Progress(), declaring is not None)
    try:
        label_format = _choose(labels, target.kind, workspace)
        truth = label_format.read(labels, target)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        problem = f"they lack {error}" if isinstance(error, KeyError) else str(error)
        raise BadInput(f"The labels in {path} are not well formed: {problem}.") from error
    if not (truth.labels or label_format.grows):
        raise BadInput(f"{path} holds no labels.")
    for label_id, count in Counter(label.label_id for label in truth.labels).most_common(1):
        if count > 1:
            raise BadInput(f"{path} has {count} labels with the id {label_id!r}.")
    for label in truth.labels:
        if max((label.line or 0, label.end_line or 0, *label.cwes)) >= NUMBER_LIMIT:
            raise BadInput(f"{path}: the line number or CWE of {label.label_id} is out of range.")
    return label_format, replace(
        truth,
        model_labelled=truth.model_labelled or target.model_labelled,
        partial=truth.partial or target.partial,
    )


def _choose(labels: LabelSource, kind: str | None, workspace: Workspace | None) -> LabelFormat:
    known = [label_format() for label_format in label_formats(workspace).values()]
    # Verdicts, which the others would refuse as broken JSON, and then plug-ins come first.
    known.sort(key=lambda each: (not each.grows, each.__module__.startswith("vulnbench_dagster.")))
    named = [each for each in known if kind is None or kind in (each.name, *each.aliases)]
    if kind is not None and not named:
        raise unknown("kind of labels", kind, {name for each in known for name in (each.name, *each.aliases)})
    if kind and len(named) == 1:
        return named[0]
    for each in named:
        if each.recognises(labels):
            return each
    if labels.path.is_file() and not labels.document.text.strip():
        raise BadInput(f"{labels.path} is empty.")
    names = ", ".join(each.name for each in named)
    refusal = f"{labels.path} holds no labels of a known shape ({names}).{labels.document.opening}"
    raise with_problems(BadInput(f"{refusal} `--kind` names the format."), workspace)
