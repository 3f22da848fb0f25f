from vulnbench_dagster.cli.terminal import print_table


def command(*, plain: bool = False) -> None:
    """List the conditions and their knobs.

    Parameters
    ----------
    plain
        No colour.
    """
    from vulnbench_dagster.core.workspace import Workspace
    from vulnbench_dagster.pipeline.catalogue import condition_rows, knob_rows

    workspace = Workspace.current()
    print_table(("Condition", "Title", "Needs"), [row[:3] for row in condition_rows(workspace)], plain=plain)
    print()
    print_table(("Knob", "Of", "Default", "Meaning"), knob_rows(workspace), plain=plain)
