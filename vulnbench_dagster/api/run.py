"""`run`, `demo` and `prompt`."""

from dataclasses import asdict
from typing import Any, Literal, Unpack, overload

from typing_extensions import TypedDict

from vulnbench_dagster.api.arguments import Config, checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.api.choosing_targets import Described, targets_to_run
from vulnbench_dagster.api.repeating import already_shown, begin_fresh, end_fresh, fresh_moment, note_shown
from vulnbench_dagster.api.results import Results, check_outputs
from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.estimate import CostEstimate, estimate
from vulnbench_dagster.engine.head_start import with_head_start
from vulnbench_dagster.engine.plan import cells_of, plan
from vulnbench_dagster.engine.preview import Prompt, prompts_of
from vulnbench_dagster.engine.race.rules import course_for
from vulnbench_dagster.plumbing.files import write_json


class RunFlags(TypedDict, total=False, closed=True):
    """docs/reference/commands.md says what each does, under `vulnbench run`."""

    models: Names
    targets: Names
    source: Place | None
    ground_truth: Place | None
    kind: str | None
    only: Names
    url: str | None
    name: str | None
    config: Config
    sample: int | None
    sample_seed: int | None
    until_ci: float | None
    race: bool
    repeats: int | None
    blind: bool | None
    policy: str | None
    judge: str | None
    scan_in: Place | None
    scan_out: Place | None
    concurrency: int | None
    budget: float | None
    batch: bool
    checkpoint: Place | None
    fresh: bool
    output: Place | None
    findings_out: Place | None


_SETTINGS = ("policy", "judge", "blind", "repeats", "until_ci", "concurrency", "budget", "batch")


@overload
def run(
    self: Handle, conditions: Names, *, dry_run: Literal[False] = False, **flags: Unpack[RunFlags]
) -> Results: ...
@overload
def run(
    self: Handle, conditions: Names, *, dry_run: Literal[True], **flags: Unpack[RunFlags]
) -> CostEstimate: ...
@checked
def run(
    self: Handle, conditions: Names, *, dry_run: bool = False, **flags: Unpack[RunFlags]
) -> Results | CostEstimate:
    """Run conditions on targets with models, score them and store the results. Stored work is reused."""
    context, cells = _planned(self, conditions, flags)
    if flags.get("race"):
        course_for(context, cells)
        if not dry_run:
            return _raced(context, cells).write(flags.get("output"), flags.get("findings_out"))
        context.progress.say("This is for every file. A race ends most cells sooner.")
    if dry_run:
        found = estimate(context, cells)
        if output := path_of(flags.get("output")):
            facts = ("is_current", "notes")
            rows = [
                asdict(each.cell)
                | asdict(each.usage)
                | {name: getattr(each, name) for name in facts}
                | ({"most": asdict(each.most)} if each.most else {})
                for each in found.cells
            ]
            write_json(output, rows)
        return found
    if results := already_shown(context, cells):
        context.progress.say("Every cell is current, so nothing ran. --fresh runs them again.")
    else:
        begin_fresh(context, cells)
        with with_head_start(context, cells) as begun:
            # Dagster is slow to import, and bad input needs none of it.
            from vulnbench_dagster.launcher import run_cells

            results = run_cells(begun, cells)
        end_fresh(context, cells, results)
        note_shown(context, results)
    return Results(context.workspace, results).write(flags.get("output"), flags.get("findings_out"))


def _raced(context: Context, cells: list[Cell]) -> Results:
    from vulnbench_dagster.api.racing import run_race

    begin_fresh(context, cells)
    race = run_race(context, cells)
    if not race.stopped:
        end_fresh(context, cells, race.results)
    results = Results(context.workspace, race.results)
    results.race = race
    return results


def demo(self: Handle, *, output: Place | None = None) -> Results:
    """Run Semgrep and the mock model on the bundled app. Needs no key and no network."""
    return run(self, ["B1", "B3", "C1"], models=["mock"], targets=["demo"], output=output)


@checked
def prompt(
    self: Handle,
    condition: str,
    *,
    target: str = "demo",
    model: str = "mock",
    file: str | None = None,
    config: Config = None,
    blind: bool | None = None,
) -> list[Prompt]:
    """The requests that a cell would send about one file, by default its first. Sends nothing."""
    flags: RunFlags = {"targets": [target], "models": [model], "config": config, "blind": blind}
    context, [cell] = _planned(self, [condition], flags, judge="mock")
    if not cell.model or context.condition(cell.condition).is_unmetered:
        raise BadInput(f"{cell.condition} sends no prompt of ours.")
    if not (prompts := prompts_of(context, cell)):
        raise BadInput(f"{cell} would make no call.")
    unit = file or min(each.unit for each in prompts)
    if unit not in (units := {each.unit for each in prompts}):
        raise unknown(
            "file", unit, sorted(units, key=lambda each: not each.endswith(unit.rpartition("/")[2]))[:20]
        )
    return [each for each in prompts if each.unit == unit]


def _planned(handle: Handle, conditions: Names, flags: RunFlags, **more: Any) -> tuple[Context, list[Cell]]:
    """Raises `BadInput` for anything that the user must mend first."""
    check_outputs(handle.folders, flags.get("output"), flags.get("findings_out"))
    if not conditions:
        raise BadInput("Name a condition, such as B1. `vulnbench list` shows them.")
    models, checkpoint = flags.get("models", ()), path_of(flags.get("checkpoint"))
    settings = {name: flags.get(name) for name in _SETTINGS} | more
    context = context_of(
        handle, flags.get("config"), checkpoint=checkpoint and checkpoint.resolve(), **settings
    )
    chosen = [context.condition(name) for name in conditions]
    knobs = context.settings.knobs | _knob_flags(flags)
    if not any("sample_files" in condition.knobs.model_fields for condition in chosen):
        knobs = {name: value for name, value in knobs.items() if not name.startswith("sample_")}
    if knobs.get("scan_out") and not knobs.get("scan_in") and not models:
        context.progress.say(
            "With --scan-out and no model, only the scanner runs. Triage its file later with --scan-in."
        )
        chosen = [context.condition(condition.baseline or condition.id) for condition in chosen]
    described = Described(
        ground_truth=path_of(flags.get("ground_truth")),
        source=path_of(flags.get("source")),
        kind=flags.get("kind"),
        only=flags.get("only", ()),
        url=flags.get("url"),
        name=flags.get("name"),
    )
    context = context.with_settings(knobs=knobs).with_targets(
        *targets_to_run(context, flags.get("targets", ()), described)
    )
    ids = [condition.id for condition in chosen]
    if flags.get("fresh"):
        context = context.with_settings(
            fresh_since=fresh_moment(context, cells_of(context, context.targets, models, ids))
        )
    if flags.get("batch") and not any(
        context.model(each).batch_service for each in filter(None, [*models, context.judge])
    ):
        raise BadInput("--batch needs a model that has a batch service: api:anthropic:NAME.")
    return context, plan(context, list(context.targets), models, ids)


def _knob_flags(flags: RunFlags) -> dict[str, Any]:
    files = {"scan_in": path_of(flags.get("scan_in")), "scan_out": path_of(flags.get("scan_out"))}
    knobs = {"sample_files": flags.get("sample"), "sample_seed": flags.get("sample_seed")}
    given = knobs | {name: path and str(path.resolve()) for name, path in files.items()}
    return {name: value for name, value in given.items() if value is not None}
