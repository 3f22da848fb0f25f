"""OWASP Benchmark suites: each case is one cell of the confusion matrix."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence
from statistics import fmean
from urllib.parse import unquote

from vulnbench_dagster.analysis.related_cwes import related
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.places.paths import stem
from vulnbench_dagster.scoring.base import Family, Scored, Task, match_on
from vulnbench_dagster.scoring.metrics import breakdown, metrics_of, ratio
from vulnbench_dagster.scoring.translations import official_cwe, officially_fits

# Each policy: does a tool's first CWE stand for the expected one?
_POLICIES: dict[str, Callable[[str | None, int, int], bool]] = {
    "related": lambda tool, reported, expected: reported in related(expected),
    "official": officially_fits,
    "strict": lambda tool, reported, expected: reported == expected,
}
HEDGE = 6
"""So many unrelated classes at one place say no more than none."""


class Owasp(Family):
    name = "owasp"
    policies = tuple(_POLICIES)
    headline = "owasp_score"

    def check_report(self, task: Task) -> None:
        cases = task.truth.details.get("cases") or {label.label_id for label in task.truth.labels}
        placed = [finding for finding in task.findings if case_of(finding, cases)]
        if task.findings and not placed:
            first = task.findings[0]
            raise BadInput(
                f"None of the report's {len(task.findings)} findings is in a labelled case: "
                f"the first is at {first.file or first.url or first.case_id}, "
                f"and cases have names such as {task.truth.labels[0].label_id}."
            )
        expected = task.truth.details.get("language")
        found = {language_of(path) for path in {finding.file or "" for finding in placed}} - {None, "html"}
        if expected and found and expected not in found:
            raise BadInput(
                f"The labels are for the {expected} suite, and the report's files are not {expected}."
            )

    def score(self, task: Task) -> Scored:
        fits = _POLICIES[task.policy]
        labels = {label.label_id: label for label in task.truth.labels}
        hits: dict[str, int] = {}
        others: list[Match] = []
        hedges = _hedges(task.alarms(), labels) if task.policy == "related" else set()
        outside = without_cwe = uncounted = other_class = 0
        neighboured = set()
        for index, finding in task.alarms():
            label = labels.get(case_of(finding, labels) or "")
            cwe = official_cwe(finding) if task.policy == "official" else finding.cwe
            if label is None:
                outside += 1
                others.append(Match(outcome="ignored", finding_index=index, reason="in no labelled case"))
            elif cwe is None and finding.cwe:
                uncounted += 1
                others.append(match_on("ignored", label, index, "of a rule that OWASP's scorer leaves out"))
            elif cwe is None:
                without_cwe += 1
                others.append(match_on("ignored", label, index, "names no CWE"))
            elif index in hedges:
                other_class += not fits(finding.tool, cwe, label.cwes[0])
                reason = f"one of {HEDGE} or more unrelated classes at one place"
                others.append(match_on("ignored", label, index, reason))
            elif not fits(finding.tool, cwe, label.cwes[0]):
                other_class += 1
                if label.vulnerable and cwe in related(label.cwes[0]):
                    neighboured.add(label.label_id)
                reason = f"CWE-{cwe} is not the case's CWE-{label.cwes[0]}"
                others.append(match_on("ignored", label, index, reason))
            elif hits.setdefault(label.label_id, index) != index:
                others.append(match_on("duplicate", label, index, "the case is already flagged"))
        cases = [_verdict(label, hits.get(name)) for name, label in labels.items()]
        by_category = breakdown(cases, "category")
        scores = [each["youden_j"] for each in by_category.values() if each["youden_j"] is not None]
        metrics = metrics_of(cases)
        metrics |= {
            "owasp_score": fmean(scores) if scores else None,
            "fp_per_case": ratio(metrics["fp"], len(cases)),
            "findings_outside": outside,
            "findings_without_cwe": without_cwe,
            "findings_other_class": other_class,
        }
        near = len(neighboured - hits.keys())
        notes = {
            f"{outside} finding(s) lie outside the labelled cases and do not count.": outside,
            f"{without_cwe} finding(s) name no CWE and do not count.": without_cwe,
            f"{uncounted} finding(s) are of rules that OWASP's scorer leaves out for this tool.": uncounted,
            f"{other_class} finding(s) name another class than their case's. The suite cannot say whether "
            "they are right, so they are no part of the score.": other_class,
            f"{len(hedges)} finding(s) give one place {HEDGE} or more unrelated classes, and flag "
            "no case.": hedges,
            f"{near} miss(es) have a finding with a neighbouring CWE, which the policy "
            "`related` accepts.": near,
            f"owasp_score covers {len(scores)} of {len(by_category)} categories: "
            "the others lack a real or a safe case here.": len(scores) < len(by_category),
        }
        return Scored(
            matches=cases + others,
            metrics=metrics,
            by_category=by_category,
            notes=[note for note, applies in notes.items() if applies],
        )


def case_of(finding: Finding, cases: Container[str]) -> str | None:
    """The case that a finding names, or whose file or route it is in."""
    if finding.case_id and finding.case_id in cases:
        return finding.case_id
    if finding.file and (name := stem(unquote(finding.file))) in cases:
        return name
    route = re.split(r"[?#;]", finding.url, maxsplit=1)[0] if finding.url else ""
    return next((name for part in reversed(route.split("/")) if (name := stem(part)) in cases), None)


def _hedges(alarms: Sequence[tuple[int, Finding]], cases: Container[str]) -> set[int]:
    """Alarms of the wrong class cost nothing here, so naming every class would pass for knowing the one."""
    places: dict[Hashable, dict[int, int]] = defaultdict(dict)
    for index, each in alarms:
        if each.cwe and (case := case_of(each, cases)):
            # Many rules of a dynamic scanner fire on every page, which has no lines to tell them apart.
            places[case, each.line, each.url and (each.parameter, each.rule_id)][index] = each.cwe
    return {index for named in places.values() if _classes(set(named.values())) >= HEDGE for index in named}


def _classes(cwes: set[int]) -> int:
    """Related CWEs count once."""
    if len(cwes) < HEDGE:
        return len(cwes)
    return sum(not any(other < cwe for other in related(cwe) & cwes) for cwe in cwes)


def _verdict(label: Label, hit: int | None) -> Match:
    case = "a real vulnerability" if label.vulnerable else "a safe case"
    if hit is None:
        return match_on("FN" if label.vulnerable else "TN", label, None, f"{case}, not flagged")
    return match_on("TP" if label.vulnerable else "FP", label, hit, f"{case}, flagged as CWE-{label.cwes[0]}")
