from datetime import date

from cyclopts import App

from vulnbench_dagster.cli.terminal import complain, print_table, say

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
    from vulnbench_dagster.core.errors import BadInput
    from vulnbench_dagster.core.workspace import Workspace
    from vulnbench_dagster.corpora.targets import declared_targets
    from vulnbench_dagster.pipeline.automation.models import add_model
    from vulnbench_dagster.providers import parse_spec

    if not [parse_spec(each) for each in spec]:
        raise BadInput("Name a model, such as `vulnbench models add local:qwen3`.")
    workspace = Workspace.current()
    for each in spec:
        print(f"Added {each}." if add_model(workspace, each, cutoff) else f"{each} is declared already.")
    if declared_targets(workspace):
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
    from vulnbench_dagster.core.workspace import Workspace
    from vulnbench_dagster.pipeline.automation.models import remove_model

    remove_model(Workspace.current(), spec)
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
    from vulnbench_dagster.core.workspace import Workspace
    from vulnbench_dagster.pipeline.automation.models import model_rows

    if rows := model_rows(Workspace.current()):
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
    from vulnbench_dagster.core.errors import BadInput
    from vulnbench_dagster.core.workspace import Workspace
    from vulnbench_dagster.pipeline.automation import discovery
    from vulnbench_dagster.pipeline.automation.config import read_automation

    workspace = Workspace.current()
    if not (config := read_automation(workspace)).patterns:
        raise BadInput("""Say what to look for in resources/automation.toml: patterns = ["local:qwen*"].""")
    found = discovery.discover(workspace, config)
    if not dry_run:
        discovery.record(workspace, found)
    for spec in found.releases:
        print(spec)
    for note in found.notes:
        say(note)
    for failure in found.failures:
        complain(failure)
    if not found.releases:
        say("No release was found.")
    elif not dry_run:
        say("The sensor, or `vulnbench backfill`, gives each a smoke test and then the whole matrix.")
    return 1 if found.failures else 0
