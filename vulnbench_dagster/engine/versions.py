"""What each kind of result depends on. A result is current while these hashes are the stored ones."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

from vulnbench_dagster.analysis.blinding.view import Blinding
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.engine.code_hash import code_hash, reaches
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import Prepared, PreparedScan, own_task
from vulnbench_dagster.engine.proven import proof_statuses, with_proofs
from vulnbench_dagster.engine.renaming import concealed, revealed, revealed_outcome
from vulnbench_dagster.engine.saved_scans import report_for
from vulnbench_dagster.importers import importers, parse_report
from vulnbench_dagster.llm.session import Ask
from vulnbench_dagster.scanners.base import Scanner, Setup
from vulnbench_dagster.scoring.base import Family
from vulnbench_dagster.scoring.ceiling import with_recall_ceiling
from vulnbench_dagster.scoring.judge.measured import measurement_of
from vulnbench_dagster.scoring.judge.search import JudgeKnobs
from vulnbench_dagster.stats.scorecards import for_whole_suite, intervals_of

RELEASE = version("vulnbench-dagster")


def condition_version(workspace: Workspace, condition: Condition[Any]) -> str:
    """Of its code and prompts, and of the code through which every condition reads, asks and reports."""
    shared = (Workbench, View, concealed, revealed_outcome, *[Ask] * condition.uses_model)
    task = None
    with suppress(BadInput):  # preparing the cell says so
        task = own_task(condition)
    return fingerprint(_with_readers(workspace, type(condition), *shared), task)


def scanner_version(workspace: Workspace, scanner: type[Scanner[Any]]) -> str:
    return _with_readers(workspace, scanner, View, revealed)


def readers_version(workspace: Workspace) -> str:
    return _with_readers(workspace, parse_report)


def blinding_version() -> str:
    return code_hash(Blinding)


@cache
def scoring_version(*families: type[Family]) -> str:
    return code_hash(*families, Corpus, with_recall_ceiling, with_proofs, intervals_of, for_whole_suite)


def scan_key(context: Context, prepared: PreparedScan) -> tuple[str, Setup]:
    """Asks the scanner for its version and its rules, but runs no scan."""
    scanner, scope, job, workspace = prepared.scanner, prepared.scope, prepared.job, context.workspace
    if "scan_in" in scope.variant:
        setup, code = Setup(), _with_readers(workspace, report_for)
    else:
        setup = context.opened.once(("setup", prepared.name), lambda: scanner.setup(job))
        code = scanner_version(workspace, type(scanner))
    url = job.url if scanner.needs == "url" else None
    disguise = "blind" in scope.variant and blinding_version()
    return fingerprint(scanner.name, scope.variant, scope.source_hash, url, setup, code, disguise), setup


def inputs_of(context: Context, prepared: Prepared) -> dict[str, str]:
    """Asks the provider what the model's name stands for, but makes no call and runs no scan."""
    scope, brief = prepared.scope, prepared.scope.corpus.brief
    model = context.model(prepared.cell.model) if prepared.cell.model else None
    parts = {
        "settings": (scope.variant, brief.answer, brief.classes),
        "source": scope.source_hash,
        "condition": condition_version(context.workspace, prepared.condition),
        "files": prepared.condition.inputs(prepared.bench(context)),
        "blinding": "blind" in scope.variant and blinding_version(),
        "scan": prepared.scan and scan_key(context, prepared.scan)[0],
        "model": model and model.identity,
        "provider": model and (model.generation, code_hash(type(model.provider))),
        "price": model and model.price.rates,
    }
    return {name: fingerprint(part, length=12) for name, part in parts.items() if part}


def scoring_hash(context: Context, target: str, *, judged: bool = True) -> str:
    family, corpus = context.family(target), context.corpus(target)
    judge = context.model(name) if (name := context.judge_of(target)) and judged else None
    knobs = context.knobs(family.knobs, target)
    measured = judge and isinstance(knobs, JudgeKnobs) and measurement_of(judge, knobs.judge_iterations)
    return fingerprint(
        corpus.truth.hash,
        (corpus.truth.model_labelled, corpus.truth.partial),
        family.policy(context.settings.policy),
        knobs.variant(),
        judge and (judge.name, judge.identity, judge.generation, judge.price.rates),
        measured and measured.sentence,
        proof_statuses(context, target),
        scoring_version(type(family)),
        code_hash(type(corpus.label_format)),
    )


def _with_readers(workspace: Workspace, *roots: Any) -> str:
    """Code that reads a report of any format depends on every importer, though it names none."""
    reads_any = any(reaches(root, importers) for root in roots)
    return code_hash(*roots, *(importers(workspace).values() if reads_any else ()))
