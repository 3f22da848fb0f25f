"""Joins what a model finds in the overlapping parts of one file."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from vulnbench_dagster.core.findings import Finding, UnitError
from vulnbench_dagster.llm.session import Ask

T = TypeVar("T")

_SAME_PLACE = 2
"""Two calls may cite one bug this many lines apart."""


def over_parts(parts: Iterable[T], work: Callable[[T, Ask], list[Finding]], ask: Ask) -> list[Finding]:
    """A part that fails costs the unit its `ok`. The other parts are still read, and their findings stand."""
    merged: list[Finding] = []
    failure = None
    for part in parts:
        try:
            found = work(part, ask)
        except UnitError as error:
            found, failure = error.findings, failure or error
        _merge(merged, [replace(each, call_id=each.call_id or ask.last_call_id) for each in found])
    if failure:
        raise UnitError(failure.status, failure.reason, merged)
    return merged


def each_once(reports: Iterable[list[Finding]]) -> list[Finding]:
    """What several calls found in one file."""
    joined: list[Finding] = []
    for found in reports:
        _merge(joined, found)
    return joined


def _merge(merged: list[Finding], found: list[Finding]) -> None:
    """A bug that two parts report counts once, and as an alarm if either says so."""
    earlier = list(range(len(merged)))
    for finding in found:
        twin = next((index for index in earlier if _is_same(merged[index], finding)), None)
        if twin is None:
            merged.append(finding)
            continue
        earlier.remove(twin)
        if finding.is_alarm and not merged[twin].is_alarm:
            merged[twin] = finding


def _is_same(one: Finding, other: Finding) -> bool:
    kinds = [
        (each.cwes, each.vuln_class, each.contract, each.function, each.rule_id) for each in (one, other)
    ]
    return (
        one.file == other.file
        and kinds[0] == kinds[1]
        and abs((one.line or 0) - (other.line or 0)) <= _SAME_PLACE
    )
