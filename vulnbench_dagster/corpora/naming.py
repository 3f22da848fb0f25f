"""Names a target that a command line describes by its files. The same labels give the same target."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.targets import known_targets, remembered_targets


def describe_target(
    workspace: Workspace, ground_truth: Path, name: str | None = None, **given: Any
) -> Target:
    """`given` are other fields of the target. Those left empty come from the known target, if any."""
    given = {
        key: value.resolve() if isinstance(value, Path) else value for key, value in given.items() if value
    }
    draft = Target(name=name or "draft", ground_truth=ground_truth.resolve(), **given)
    truth = read_labels(draft, workspace)[1]
    label_hash = truth.hash if truth.labels else ""  # two apps with no labels yet are not the same
    known = known_targets(workspace)
    candidates = [target for target in known.values() if name in (None, target.name)]
    same = next((target for target in candidates if _is_same_file(target, draft)), None)
    same = same or next(
        (target for target in candidates if _label_hash(workspace, target) == label_hash), None
    )
    if same:
        return same.model_copy(update={key: getattr(draft, key) for key in ("ground_truth", "only", *given)})
    if name:
        if name in known and name not in remembered_targets(workspace):
            raise BadInput(f"The target {name!r} is declared with other labels. Choose another --name.")
        return draft
    folder = draft.ground_truth if draft.ground_truth.is_dir() else draft.ground_truth.parent
    words = [folder.name, *draft.only] if len(draft.only) <= 4 else [folder.name, f"{len(draft.only)}-cases"]
    name = name_from("-".join(words))
    if name in known:
        name = f"{name}-{fingerprint(draft.ground_truth, draft.only, length=6)}"
    return draft.model_copy(update={"name": name})


def name_from(text: str) -> str:
    return re.sub(r"[^\w+-]+", "-", text).strip("+-")[:150] or "target"


def _is_same_file(target: Target, draft: Target) -> bool:
    return target.ground_truth == draft.ground_truth and set(target.only) == set(draft.only)


def _label_hash(workspace: Workspace, target: Target) -> str | None:
    """A folder of many apps asks this of each known target many times. One file is read once."""
    with suppress(BadInput, OSError):
        if target.ground_truth.is_dir():
            return read_labels(target, workspace)[1].hash
        return _file_label_hash(workspace, target.model_dump_json(), file_hash(target.ground_truth))
    return None


@lru_cache(maxsize=1024)
def _file_label_hash(workspace: Workspace, target: str, content: str) -> str:
    return read_labels(Target.model_validate_json(target), workspace)[1].hash


def file_stem(name: str) -> str:
    """For a file of a target's own. No name leads out of a folder, and no two names share one."""
    plain = name_from(name)
    return plain if plain == name and "." not in name else f"{plain}-{fingerprint(name, length=6)}"
