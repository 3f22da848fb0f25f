"""What the report shows of a pair: a detector's verdict on each side, and the fix's diff."""

from collections.abc import Hashable

from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.pairs import DIFF_FILE, folder_of
from vulnbench_dagster.corpora.pairs.building import trees_folder
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.stats.items import COUNTED

_LONGEST_DIFF = 20_000


def pair_parts(result: Stored, label: Label) -> list[tuple[str, str, Hashable]]:
    sides = {each.label_id: each for each in result.labels if each.case_id == label.case_id}
    parts: list[tuple[str, str, Hashable]] = []
    for match in result.matches:
        if match.outcome in COUNTED and (side := sides.get(match.label_id or "")):
            mark = "right" if match.outcome in ("TP", "TN") else "wrong"
            parts.append(
                ("line", "Vulnerable side" if side.vulnerable else "Fixed side", f"{mark}: {match.reason}")
            )
    # Labels may come from someone else's bundle, so the folder must be one that is here.
    trees = trees_folder(result.workspace)
    path = trees / folder_of(label.file or "") / DIFF_FILE
    if path.resolve().parent.parent == trees.resolve() and path.is_file():
        diff = read_text(path)
        parts.append(
            ("diff", "The fix, without comments", diff[:_LONGEST_DIFF] + "…" * (len(diff) > _LONGEST_DIFF))
        )
    return parts
