"""The interactive session: six steps that build one `vulnbench run`, and then run it."""

from vulnbench_dagster.cli.interactive import steps
from vulnbench_dagster.cli.interactive.choices import Choices
from vulnbench_dagster.cli.interactive.knobs import choose_knobs
from vulnbench_dagster.cli.interactive.questions import Cancelled, confirm, pick_one
from vulnbench_dagster.cli.interactive.remedies import check_and_offer, problems
from vulnbench_dagster.cli.render.estimate import print_estimate
from vulnbench_dagster.cli.render.progress import showing_progress
from vulnbench_dagster.cli.render.results import conclude
from vulnbench_dagster.cli.render.terminal import say


def session() -> int:
    choices = Choices()
    say(f"vulnbench, in {choices.workspace().folders.root}. `vulnbench --help` lists the commands.\n")
    steps.choose_models(choices)
    steps.choose_targets(choices)
    steps.choose_conditions(choices)
    steps.choose_scope(choices)
    choose_knobs(choices)
    try:
        say("\n6/6 Confirm")
        _clear_preflight(choices)
        _confirm_plan(choices)
        with showing_progress() as progress:
            results = choices.workspace(progress).run(**choices.keywords())
        return conclude(results)
    finally:
        # Also after a cancel or a failure, so that the answers need not be given again.
        say(f"\nThe same run, as a command:\n  {choices.command()}")


def _clear_preflight(choices: Choices) -> None:
    ways = {"again": "Check again", "on": "Go on all the same", "cancel": "Cancel"}
    while found := problems(check_and_offer(choices.checks, choices)):
        way = pick_one(f"{len(found)} problem(s) remain.", ways)
        if way == "cancel":
            raise Cancelled
        if way == "on":
            return


def _confirm_plan(choices: Choices) -> None:
    found = choices.workspace().run(dry_run=True, **choices.keywords())
    cells = [each.cell for each in found.cells]
    scope = f"a sample of {choices.sample} files" if choices.sample else "every file"
    say(f"\nPlan: {len(cells)} cell(s), on {scope}.")
    if len(choices.models) > 1 and not all(cell.model for cell in cells):
        say("A condition that uses no model runs once a target, however many models there are.")
    print_estimate(found)
    if found.total.cost_usd:
        steps.choose_budget(choices)
    if not confirm("Run it?", default=found.total.cost_usd == 0):
        raise Cancelled
