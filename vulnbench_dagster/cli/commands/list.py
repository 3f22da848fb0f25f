from vulnbench_dagster.cli.terminal import print_table


def command(*, plain: bool = False) -> None:
    """List the conditions and their knobs.

    Parameters
    ----------
    plain
        No colour.
    """
    from vulnbench_dagster.cli.listing import listing
    from vulnbench_dagster.core.workspace import Workspace

    tables = listing(Workspace.current())
    print_table(("Condition", "Title", "Needs"), tables["conditions"], plain=plain)
    print()
    print_table(("Knob", "Of", "Default", "Meaning"), tables["knobs"], plain=plain)
