"""Keeps the projects that are worth scoring against, and says why each other one is dropped."""

from dataclasses import dataclass
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.corpora.audit_sets import Project, parse_project
from vulnbench_dagster.corpora.checkout import CheckoutFailed, check_reachable
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.importers.fields import severity

_TASK = "curate"


@dataclass(frozen=True)
class Decision:
    project_id: str
    reason: str
    kept: Project | None = None


def curate(entries: list[Any], options: DatasetOptions, progress: Progress) -> list[Decision]:
    decisions: list[Decision] = []
    progress.start(_TASK, len(entries))
    for number, entry in enumerate(entries, 1):
        name = str((isinstance(entry, dict) and entry.get("project_id")) or f"project {number}")
        if any(earlier.kept and earlier.project_id == name for earlier in decisions):
            decisions.append(Decision(name, "an earlier project has the same id"))
        else:
            decisions.append(_decide(name, entry, options))
        progress.advance(_TASK)
    progress.finish(_TASK)
    return decisions


def curated(decisions: list[Decision]) -> list[dict[str, Any]]:
    return [decision.kept.as_json() for decision in decisions if decision.kept]


def _decide(name: str, entry: object, options: DatasetOptions) -> Decision:
    try:
        project = parse_project(entry, "invalid data")
    except BadInput as error:
        return Decision(name, str(error).removesuffix("."))
    total = len(project.vulnerabilities)
    grave = sum(severity(found.severity) in ("high", "critical") for found in project.vulnerabilities)
    if total < options.min_vulnerabilities:
        return Decision(name, f"{total} findings, fewer than {options.min_vulnerabilities}")
    if grave < options.min_high_critical:
        return Decision(name, f"{grave} high or critical findings, fewer than {options.min_high_critical}")
    dead = {codebase.repo_url: why for codebase in project.codebases if (why := _silence(codebase.repo_url))}
    alive = [codebase for codebase in project.codebases if codebase.repo_url not in dead]
    if not alive:
        return Decision(name, f"no reachable repository: {'; '.join(dead.values()) or 'none is listed'}")
    without = f"; without unreachable {', '.join(dead)}" if dead else ""
    kept = project.model_copy(update={"codebases": alive})
    return Decision(name, f"{total} findings, {grave} high or critical{without}", kept)


def _silence(address: str) -> str | None:
    try:
        check_reachable(address)
    except CheckoutFailed as error:
        return str(error)
    return None
