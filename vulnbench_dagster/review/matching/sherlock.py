"""Match decisions from a Sherlock judging repository, which has a folder for each bug's reports."""

import re
from collections.abc import Iterator
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.source import read_source
from vulnbench_dagster.review.matching.pairs import Decided, Reported, Truth

_GROUP = re.compile(r"\d+-[HM]")
_CHOSEN = ("-best", "-report")
_SOURCE = re.compile(r"^Source: \S+/(?:issues/(\d+)|tree/\w+/(\S+))", re.MULTILINE)
_TITLE = re.compile(r"^# +(.*)", re.MULTILINE)


def sherlock_pairs(root: Path) -> list[Decided]:
    """Each duplicate is the same bug as its group's chosen report, and another bug than one other group's."""
    if not root.is_dir():
        raise BadInput(f"{root} is no folder. Give a clone of a Sherlock judging repository.")
    groups = dict(_groups(root))
    if len(groups) < 2 or not any(groups.values()):
        raise BadInput(
            f"{root} has no judged duplicates. A Sherlock judging repository has two or more folders such as "
            "001-H, each with the reports of one bug and one of them named like 048-best.md."
        )
    pairs = []
    for truth, duplicates in groups.items():
        for each in duplicates:
            other = min(
                groups.keys() - {truth}, key=lambda other: fingerprint(other.label_id, each.description)
            )
            pairs.append(Decided(truth=truth, reported=each, verdict="real", by="Sherlock's judges"))
            pairs.append(Decided(truth=other, reported=each, verdict="false", by="Sherlock's judges"))
    return pairs


def _groups(root: Path) -> Iterator[tuple[Truth, list[Reported]]]:
    """The folders are a first ruling. Those that the final report leaves out were rejected or merged."""
    final = {number or folder for number, folder in _SOURCE.findall(_text(root, "README.md"))}
    for folder in sorted(each for each in root.iterdir() if _GROUP.fullmatch(each.name)):
        files = sorted(folder.glob("*.md"))
        chosen = next((each for each in files if each.stem.endswith(_CHOSEN)), None)
        names = {folder.name, *(each.stem.removesuffix("-best").lstrip("0") for each in files)}
        if chosen and (names & final or not final) and (best := _report(root, chosen)):
            others = dict.fromkeys(filter(None, (_report(root, each) for each in files)))
            truth = Truth(label_id=folder.name, title=best.title, description=best.description)
            yield truth, [each for each in others if each != best]


def _report(root: Path, file: Path) -> Reported | None:
    """Its author and severity stand above the title, and a judge is shown neither."""
    text = _text(root, file.relative_to(root).as_posix())
    title = _TITLE.search(text)
    return Reported(title=title[1].strip(), description=text[title.end() :].strip()) if title else None


def _text(root: Path, file: str) -> str:
    try:
        return read_source(root, file).text if (root / file).exists() else ""
    except UnitError as error:
        raise BadInput(f"Cannot read {root / file}: {error.reason}.") from None
