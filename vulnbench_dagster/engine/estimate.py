"""What some cells would cost, found by running their conditions on a model that sends nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.errors import CellFailed, NotApplicable
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.corpora.summary import omissions
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.detect import session_for
from vulnbench_dagster.engine.prepare import Prepared, prepare, repeats_of
from vulnbench_dagster.engine.records import blank
from vulnbench_dagster.engine.renaming import concealed, revealed_outcome
from vulnbench_dagster.engine.scan import available_scan
from vulnbench_dagster.engine.score import task_of
from vulnbench_dagster.engine.sides import report_on, side_cell
from vulnbench_dagster.engine.status import current_evaluation
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.llm.conversation import Caps
from vulnbench_dagster.llm.prices import Use
from vulnbench_dagster.llm.rehearsal import Rehearsal
from vulnbench_dagster.llm.session import total
from vulnbench_dagster.store.loading import load_findings


@dataclass(frozen=True)
class Usage:
    """Of the calls that are not in the journal yet. None is unknown."""

    calls: int | None = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost_usd: float | None = 0.0

    @classmethod
    def of(cls, parts: Sequence["Usage"]) -> "Usage":
        return cls(*(total(getattr(part, name) for part in parts) for name in vars(cls())))


@dataclass(frozen=True)
class CellEstimate:
    cell: Cell
    usage: Usage
    is_current: bool = False
    """Each repeat is stored already."""
    notes: tuple[str, ...] = ()
    most: Usage | None = None
    """For agents: when each goes on until a cap stops it. `usage` is then the least."""


@dataclass(frozen=True)
class CostEstimate:
    cells: list[CellEstimate]
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """For each target, what no detector is given, and why."""

    @property
    def total(self) -> Usage:
        return Usage.of([each.usage for each in self.cells])

    @property
    def most(self) -> Usage:
        return Usage.of([each.most or each.usage for each in self.cells])


def estimate(context: Context, cells: Sequence[Cell]) -> CostEstimate:
    """Calls no model and runs no scan. A call that several cells share counts for the first."""
    planned: list[Call] = []
    rehearsed = replace(context, progress=Progress(), open_model=partial(Rehearsal, planned=planned))
    return CostEstimate(
        [CellRehearsal(rehearsed, cell).estimate(planned) for cell in cells],
        {cell.target: omissions(context.corpus(cell.target)) for cell in cells},
    )


@dataclass
class CellRehearsal:
    context: Context
    cell: Cell
    notes: list[str] = field(default_factory=list)

    def estimate(self, planned: list[Call]) -> CellEstimate:
        planned.clear()
        try:
            prepared = prepare(self.context, self.cell)
            stored = [self._repeat(prepared, repeat) for repeat in repeats_of(self.context, self.cell)]
        except NotApplicable as error:
            return CellEstimate(self.cell, Usage(), notes=(str(error),))
        except CellFailed as error:
            may_cost = self.cell.model or self.context.condition(self.cell.condition).is_unmetered
            unknown = Usage(None, None, None, None) if may_cost else Usage()
            return CellEstimate(self.cell, unknown, notes=(str(error),))
        for spec in sorted({call.model for call in planned if call.cost_usd is None}):
            self.notes.append(f"The price of {spec} is unknown: give it in resources/prices.toml.")
        usage = Usage.of([Usage(1, call.input_tokens, call.output_tokens, call.cost_usd) for call in planned])
        most = self._most(prepared.knobs, planned) if isinstance(prepared.knobs, Caps) and planned else None
        return CellEstimate(self.cell, usage, all(stored), tuple(dict.fromkeys(self.notes)), most)

    def _most(self, caps: Caps, planned: list[Call]) -> Usage:
        """Each planned call of the cell's own is the next turn of an agent."""
        self.notes.append("The range runs from agents that answer at once to agents that all reach a cap.")
        parts = []
        for call in planned:
            model = self.context.model(call.model)
            is_batched = isinstance(model, Rehearsal) and model.is_batched
            first = Use(call.input_tokens or 0, call.output_tokens or 0, is_batched=is_batched)
            is_agent = call.condition == self.cell.condition
            for use in caps.longest(first, model.price.cost) if is_agent else [first]:
                parts.append(Usage(1, use.input_tokens, use.output_tokens, model.price.cost(use)))
        return Usage.of(parts)

    def _repeat(self, prepared: Prepared, repeat: int) -> bool:
        """Returns whether its evaluation is current."""
        context = self.context
        needs_judge = context.family(self.cell.target).needs_judge
        if previous := current_evaluation(context, prepared, repeat):
            if needs_judge:
                self._judge(previous, load_findings(context.workspace, previous.evaluation_id))
            return True
        scanned = available_scan(context, prepared.scan) if prepared.scan else None
        findings = self.findings(prepared, repeat, scanned.report if scanned else None)
        if needs_judge:
            self.notes.append("The judge's calls depend on the findings, so their number is a guess.")
            self._judge(blank(context, self.cell, repeat), findings)
        return False

    def findings(self, prepared: Prepared, repeat: int, report: Report | None) -> list[Finding]:
        if prepared.condition.is_unmetered:
            raise CellFailed("It makes its own calls, so its cost is unknown.")
        if not self.cell.model:
            return report.findings if report else []
        if prepared.scope.sides:
            for side in prepared.scope.sides:
                self.findings(
                    side_cell(self.context, prepared, side), repeat, report and report_on(side, report)
                )
            return []
        bench = replace(prepared.bench(self.context), session=session_for(self.context, self.cell, repeat))
        if prepared.condition.scanner:
            bench.report = concealed(report or self._alert_in_each_file(prepared), bench.view)
        if "until_ci" in prepared.scope.variant:
            self.notes.append("This is for every file; --until-ci may stop sooner.")
        return revealed_outcome(prepared.condition.rehearse(bench), bench.view).findings

    def _alert_in_each_file(self, prepared: Prepared) -> Report:
        if prepared.condition.needs == "url":
            raise CellFailed("Its calls depend on a dynamic scan that has not run yet.")
        self.notes.append("Its scan has not run yet, so this supposes an alert in every file.")
        return Report(tool="", findings=[Finding(file=path, line=1) for path in prepared.scope.files])

    def _judge(self, evaluation: Evaluation, findings: list[Finding]) -> None:
        self.context.family(self.cell.target).score(task_of(self.context, evaluation, findings))
