"""Finds all that would stop a run, before it starts. Runs no scan. Only `trial_call` calls a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.own_tool import OwnTool
from vulnbench_dagster.core.errors import (
    BadInput,
    CellFailed,
    ModelUnavailable,
    NotApplicable,
    VulnbenchError,
)
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.summary import summary
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.datasets.installing import Installer
from vulnbench_dagster.doctor import remedies
from vulnbench_dagster.doctor.model_lists import model_list, model_list_beside
from vulnbench_dagster.doctor.remedies import Remedy
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import cells_of, check_cell
from vulnbench_dagster.engine.prepare import prepare_scan
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.llm.trial import try_model
from vulnbench_dagster.plugins import plugins
from vulnbench_dagster.plumbing.files import check_writable
from vulnbench_dagster.plumbing.programs import find_program
from vulnbench_dagster.providers import providers
from vulnbench_dagster.scanners.base import ScanJob, Scanner
from vulnbench_dagster.scanners.dast.knobs import DastKnobs
from vulnbench_dagster.scanners.dast.zap_client import ZapClient
from vulnbench_dagster.scanners.semgrep import SemgrepKnobs
from vulnbench_dagster.scanners.slither import SlitherKnobs
from vulnbench_dagster.store.format import check_format, claim_format

_OPTIONAL_PROGRAMS = {
    "git": "installing targets",
    "slither": "B4 and C4",
    "forge": "B4, C4 and verify",
    "bwrap": "tools that take a model or a key",
    "wapiti": "B2 and C2 without ZAP",
}


@dataclass(frozen=True)
class Check:
    subject: str
    state: Literal["ok", "note", "problem"]
    detail: str
    remedy: Remedy | None = field(default=None, compare=False)


def preflight(
    context: Context, targets: Sequence[str], models: Sequence[str], conditions: Sequence[str]
) -> list[Check]:
    # Semgrep comes with vulnbench, so its absence is a broken installation whatever is run.
    checks = [_workspace(context.workspace), _program("semgrep")]
    checks += [Check("plug-in", "note", problem) for problem in plugins(context.workspace).problems]
    checks += [_model(context, spec) for spec in filter(None, [*models, context.judge])]
    for target in targets:
        checks.append(_target(context, target))
        if checks[-1].state != "problem":
            checks += _conditions(context, target, conditions)
    return list(dict.fromkeys(checks))


def trial_call(context: Context, spec: str) -> Check:
    subject = f"call to {spec}"
    claim_format(context.workspace)
    try:
        trial = try_model(Model(context.workspace, spec, context.settings, context.keys))
    except (ModelUnavailable, UnitError) as error:
        return Check(subject, "problem", str(error))
    if trial.call.reply is None:
        return Check(subject, "problem", trial.call.error or trial.call.status)
    return Check(subject, "note" if trial.doubts else "ok", " ".join(trial.facts + trial.doubts))


def survey(context: Context) -> Iterator[Check]:
    """What else is at hand. Its absence is no problem until a run needs it."""
    for name, use in _OPTIONAL_PROGRAMS.items():
        found = _program(name)
        yield found if found.state == "ok" else Check(name, "note", f"Not on PATH. Needed for {use}.")
    for prefix, provider in providers(context.workspace).items():
        if provider.lists_models and not provider.is_mock:
            listed = model_list(context, prefix)
            detail = listed.problem or f"{len(listed.names)} model(s)"
            yield Check(f"provider {prefix}", "note" if listed.problem else "ok", detail)


def _workspace(workspace: Workspace) -> Check:
    try:
        check_format(workspace)
        check_writable(workspace.state / "any")
    except VulnbenchError as error:
        return Check("workspace", "problem", str(error))
    return Check("workspace", "ok", str(workspace.root))


def _program(name: str) -> Check:
    if path := find_program(name):
        return Check(name, "ok", path)
    return Check(name, "problem", "Not on PATH.", remedies.installing(name))


def _target(context: Context, name: str) -> Check:
    subject = f"target {name}"
    try:
        corpus = context.corpus(name)
    except BadInput as error:
        target = known_targets(context.workspace).get(name)
        app = catalog().app_of(target) if target else catalog().spelling(name)
        words = ("--update",) if app in Installer(context.workspace).installed() else ("add", app or "")
        remedy = remedies.running(("vulnbench", "targets", *words)) if app else None
        return Check(subject, "problem", str(error), remedy)
    return Check(subject, "note" if corpus.caveats else "ok", " ".join([summary(corpus), *corpus.caveats]))


def _model(context: Context, spec: str) -> Check:
    subject = f"model {spec}"
    try:
        model = context.model(spec)
    except BadInput as error:
        return Check(subject, "problem", str(error))
    provider = model.provider
    if provider.is_mock:
        return Check(subject, "ok", "Built in. It shows only that the wiring works.")
    listed = model_list_beside(provider)
    if listed.problem:
        remedy = Remedy(key_variable=listed.key_variable) if listed.key_variable else None
        return Check(subject, "problem", listed.problem, remedy)
    try:
        identity = model.identity
    except ModelUnavailable as error:
        return Check(subject, "problem", str(error), remedies.running(("ollama", "pull", provider.name)))
    # A hosted service may answer to an alias that its list leaves out.
    is_listed = not {provider.name, f"{provider.name}:latest"}.isdisjoint(listed.names)
    is_unlisted = provider.lists_models and not provider.is_free and not is_listed
    doubts = {
        "The server does not list this name.": is_unlisted,
        "Its price is unknown: give it in resources/prices.toml.": model.price.typical is None,
    }
    notes = [doubt for doubt, applies in doubts.items() if applies]
    return Check(subject, "note" if notes else "ok", " ".join(notes) or identity)


def _conditions(context: Context, target: str, names: Sequence[str]) -> Iterator[Check]:
    is_ready: dict[object, bool] = {None: True}
    # What a cell needs beside its model does not depend on the model.
    for cell in cells_of(context, [target], ["mock"], names):
        condition = context.condition(cell.condition)
        if isinstance(condition, OwnTool) and (obstacle := condition.command.obstacle()):
            yield Check(f"tool {condition.id}", "problem", obstacle)
        kind = condition.scanner and (condition.shared_scanner or condition.id)
        if condition.scanner and kind not in is_ready:
            checks = list(_scanner(context, target, condition.scanner(), condition))
            is_ready[kind] = all(check.state != "problem" for check in checks)
            yield from checks
        try:
            if is_ready[kind]:
                check_cell(context, cell)
        except BadInput as error:
            yield Check(f"conditions on {target}", "problem", str(error))


def _scanner(
    context: Context, target: str, scanner: Scanner[Any], condition: Condition[Any]
) -> Iterator[Check]:
    subject = f"{scanner.name} on {target}"
    remedy = None
    try:
        prepared = prepare_scan(context, target, scanner, condition)
        scope, job = prepared.scope, prepared.job
        if "scan_in" in scope.variant:
            return
        needs = list(_needs(job))
        yield from needs
        if any(need.state == "problem" for need in needs):
            return
        if isinstance(job.knobs, SemgrepKnobs):
            remedy = Remedy(knobs={"semgrep_ruleset": "builtin"})
        scanner.check(job)
        versions = scanner.setup(job).tool_versions
    except NotApplicable as error:
        yield Check(subject, "note", f"Does not apply. {error}")
    except (BadInput, CellFailed) as error:
        yield Check(subject, "problem", str(error), remedy)
    else:
        yield Check(subject, "ok", ", ".join(f"{tool} {version}" for tool, version in versions.items()))


def _needs(job: ScanJob[Any]) -> Iterator[Check]:
    """The parts of a scanner that can be installed or started."""
    knobs = job.knobs
    if isinstance(knobs, SemgrepKnobs):
        yield _program("semgrep")
    elif isinstance(knobs, SlitherKnobs) and any(path.endswith(".sol") for path in job.view.files):
        yield from map(_program, ("slither", "forge"))
    elif isinstance(knobs, DastKnobs):
        yield _program("wapiti") if knobs.dast_engine == "wapiti" else _zap(job.workspace, knobs)


def _zap(workspace: Workspace, knobs: DastKnobs) -> Check:
    key = knobs.zap_api_key.get_secret_value()
    try:
        version = ZapClient(knobs.zap_url, key).core.version
    except CellFailed as error:
        # The container does not start without a key.
        return Check("ZAP", "problem", str(error), remedies.starting_zap(workspace) if key else None)
    return Check("ZAP", "ok", f"{version} at {knobs.zap_url}")
