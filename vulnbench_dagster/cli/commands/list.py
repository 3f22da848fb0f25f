from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import (
    finish,
    print_table,
)


def command(*, plain: bool = False) -> None:
    """List the conditions and their knobs.

    Parameters
    ----------
    plain
        No colour.
    """
    listing = Workspace().list()
    conditions = [(each["id"], each["title"], each["needs"]) for each in listing.conditions]
    print_table(("Condition", "Title", "Needs"), conditions, plain=plain)
    print()
    print_table(
        ("Knob", "Of", "Default", "Meaning"), [[*each.values()] for each in listing.knobs], plain=plain
    )
    finish(listing.problems)
