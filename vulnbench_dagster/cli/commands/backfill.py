from vulnbench_dagster.cli.backfill_options import BackfillOptions


def command(*, options: BackfillOptions | None = None) -> int:
    """Run the cells of the declared matrix that are missing, unfinished or stale. Needs no daemon.

    The matrix is the targets, models and enabled conditions in partitions/. Exits 1 when some cell is
    still not complete.
    """
    from vulnbench_dagster.cli.backfilling import backfill

    return backfill(options or BackfillOptions())
