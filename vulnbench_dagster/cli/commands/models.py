from datetime import date

from cyclopts import App

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import (
    finish,
    print_table,
    say,
)

command = App(name="models", help="Change the models that backfills and automation measure.")


@command.command
def add(*spec: str, cutoff: date | None = None) -> None:
    """Declare models in partitions/models.toml. The sensor, or `vulnbench backfill`, then fills their cells.

    Parameters
    ----------
    spec
        Model specs: `mock`, `local:NAME`, `api:anthropic:NAME` or `api:openai:NAME`.
    cutoff
        The end of their training data, as YYYY-MM-DD.
    """
    workspace = Workspace()
    for name, is_new in workspace.add_models(*spec, cutoff=cutoff).items():
        print(f"Added {name}." if is_new else f"{name} is declared already.")
    if any(each.is_declared for each in workspace.targets()):
        say("`vulnbench backfill` fills the cells now. While `vulnbench ui` runs, its sensor does.")
    else:
        say("No target is declared yet. Add one with `vulnbench targets`, then run `vulnbench backfill`.")


@command.command
def remove(spec: str, /) -> None:
    """Stop measuring a model. Its history stays.

    Parameters
    ----------
    spec
        A declared model.
    """
    Workspace().remove_model(spec)
    print(f"Removed {spec}. Its results stay in the database.")


@command.default
@command.command(name="list")
def show(*, plain: bool = False) -> None:
    """List the declared models, and the releases that were found.

    Parameters
    ----------
    plain
        No colour.
    """
    rows = [
        (
            each.name if each.spec == each.name else f"{each.name} ({each.spec})",
            str(each.cutoff or ""),
            each.state,
        )
        for each in Workspace().models()
    ]
    if rows:
        print_table(("Model", "Cut-off", "State"), rows, plain=plain)
    else:
        say("No model is declared. Add one with `vulnbench models add SPEC`.")


@command.command
def discover(*, dry_run: bool = False) -> int:
    """Ask the providers for releases that fit the patterns in resources/automation.toml.

    This is what the schedule does. Exits 1 when a provider does not answer.

    Parameters
    ----------
    dry_run
        Show the releases, and record nothing.
    """
    found = Workspace().discover_models(dry_run=dry_run)
    for spec in found.releases:
        print(spec)
    code = finish(found.notes, found.failures)
    if not found.releases:
        say("No release was found.")
    elif not dry_run:
        say("The sensor, or `vulnbench backfill`, gives each a smoke test and then the whole matrix.")
    return code
