"""Published benchmarks of real fixes, each read from a checkout of its maker's repository."""

import csv
import io
from collections import defaultdict
from pathlib import Path
from typing import Any

from vulnbench_dagster.corpora.base import LabelSource
from vulnbench_dagster.corpora.pairs.declared import Pair
from vulnbench_dagster.corpora.pairs.labelling import PairFormat
from vulnbench_dagster.plumbing.files import parse_json, read_text


class OssfCves(PairFormat):
    """The folder `CVEs` of the OpenSSF CVE Benchmark."""

    name = "ossf-cve"

    def recognises(self, labels: LabelSource) -> bool:
        first = next(labels.path.glob("CVE-*.json"), None)
        return bool(first and '"prePatch"' in read_text(first))

    def pairs(self, labels: LabelSource) -> list[Pair]:
        return [
            Pair(
                id=cve["CVE"],
                repository=cve["repository"],
                vulnerable=cve["prePatch"]["commit"],
                fixed=cve["postPatch"]["commit"],
                cwes=cve["CWEs"],
                locations=tuple(
                    "{file}:{line}".format(**each["location"]) for each in cve["prePatch"]["weaknesses"]
                ),
            )
            for cve in map(_json, labels.path.glob("CVE-*.json"))
        ]


class CweBenchJava(PairFormat):
    """The folder `data` of IRIS. A CVE whose fix has no row outside tests is no pair."""

    name = "cwe-bench-java"

    def recognises(self, labels: LabelSource) -> bool:
        return all((labels.path / name).is_file() for name in ("project_info.csv", "fix_info.csv"))

    def pairs(self, labels: LabelSource) -> list[Pair]:
        methods = defaultdict(set)
        for row in _rows(labels.path / "fix_info.csv"):
            if "src/test" not in row["file"]:
                methods[row["project_slug"]].add(f"{row['file']}:{row['class']}.{row['method']}")
        return [
            Pair(
                id=row["cve_id"],
                repository=row["github_url"],
                vulnerable=row["buggy_commit_id"],
                fixed=tuple(row["fix_commit_ids"].split(";")),
                cwes=row["cwe_id"],
                methods=tuple(sorted(methods[row["project_slug"]])),
            )
            for row in _rows(labels.path / "project_info.csv")
            if row["project_slug"] in methods
        ]


class SastBench(PairFormat):
    """The folder `cases/full` of SASTbench. Its taxonomy gives the CWEs of each kind of bug."""

    name = "sast-bench"

    def recognises(self, labels: LabelSource) -> bool:
        return any(labels.path.glob("real_world_*/*/case.json"))

    def pairs(self, labels: LabelSource) -> list[Pair]:
        kinds = _json(labels.path.parents[1] / "taxonomy" / "canonical_kinds.json")["canonicalKinds"]
        cwes = {kind["id"]: kind["cweMappings"] for kind in kinds}
        pairs = []
        for case in map(_json, labels.path.glob("real_world_*/*/case.json")):
            origin, regions = (
                case["realWorld"],
                [each for each in case["regions"] if each["label"] == "vulnerable"],
            )
            accepted = [
                case["canonicalKind"],
                *(kind for each in regions for kind in each.get("acceptedKinds", ())),
            ]
            pairs.append(
                Pair(
                    id=case["id"],
                    repository=f"https://github.com/{origin['repo']}",
                    vulnerable=origin["vulnerableCommit"],
                    fixed=origin["fixCommit"],
                    cwes=tuple(cwe for kind in accepted for cwe in cwes[kind]),
                    locations=tuple("{path}:{startLine}-{endLine}".format(**each) for each in regions),
                    published=origin.get("disclosure", {}).get("ghsaPublished"),
                )
            )
        return pairs


def _json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def _rows(path: Path) -> list[dict[str, Any]]:
    return list(csv.DictReader(io.StringIO(read_text(path))))
