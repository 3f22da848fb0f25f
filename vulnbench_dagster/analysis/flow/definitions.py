"""Reaching definitions: for each use of a variable, the steps that may have given it its value."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from vulnbench_dagster.analysis.flow.graph import Scope, Step
from vulnbench_dagster.core.findings import UnitError

Sources = dict[str, frozenset[Step]]

MOST_FLOWS = 3_000_000


@dataclass
class _Budget:
    """The work grows with steps times definitions, so 60 kB of generated code could take gigabytes."""

    left: int = MOST_FLOWS

    def spend(self, carried: Sources) -> None:
        self.left -= sum(map(len, carried.values()))
        if self.left < 0:
            raise UnitError("skipped", "too many data flows to sketch")


def reaching_definitions(scopes: list[Scope]) -> dict[Step, Sources]:
    """The sources of each variable that a step uses. Takes each scope after the one that holds it.

    It is not known when a function runs, so any write in the scopes around it may reach its entry.
    """
    visible: dict[Scope | None, ChainMap[str, frozenset[Step]]] = {None: ChainMap()}
    sources: dict[Step, Sources] = {}
    budget = _Budget()
    for scope in scopes:
        outer = visible[scope.outer]
        _count_calls_as_changes(scope, outer)
        visible[scope] = outer.new_child(_writes(scope))
        sources |= _solve(scope, outer, budget)
    return sources


def _count_calls_as_changes(scope: Scope, outer: Mapping[str, object]) -> None:
    """Only on variables: `System.exit(1)` looks the same as `items.add(1)`."""
    defined = {name for step in scope.steps for name in step.accesses.defines}
    for step in scope.steps:
        step.accesses.changes |= {name for name in step.accesses.calls if name in defined or name in outer}


def _writes(scope: Scope) -> Sources:
    writers = defaultdict(set)
    for step in scope.steps:
        for name in step.accesses.defines | step.accesses.changes:
            writers[name].add(step)
    return {name: frozenset(steps) for name, steps in writers.items()}


def _solve(scope: Scope, outer: Mapping[str, frozenset[Step]], budget: _Budget) -> dict[Step, Sources]:
    entering: dict[Step, Sources] = {step: {} for step in scope.steps}
    used = {name for step in scope.steps for name in step.accesses.uses}
    for entry in scope.steps[:1]:
        entering[entry] = {name: outer[name] for name in used if name in outer}
    unsettled = set(scope.steps)
    while unsettled:
        for step in scope.steps:
            if step in unsettled:
                unsettled.remove(step)
                leaving = _after(step, entering[step])
                budget.spend(leaving)
                unsettled |= {to for _, to in step.edges if to and _merge(leaving, entering[to])}
    return {
        step: {name: known[name] for name in sorted(step.accesses.uses) if name in known}
        for step, known in entering.items()
    }


def _after(step: Step, before: Sources) -> Sources:
    changed = {name: before.get(name, frozenset()) | {step} for name in step.accesses.changes}
    return before | changed | {name: frozenset({step}) for name in step.accesses.defines}


def _merge(arriving: Sources, known: Sources) -> bool:
    """Add what arrives to what is known, and say whether any of it was new."""
    new = {name: steps for name, steps in arriving.items() if not steps <= known.get(name, frozenset())}
    known.update({name: steps | known[name] if name in known else steps for name, steps in new.items()})
    return bool(new)
