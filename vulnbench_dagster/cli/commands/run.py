from vulnbench_dagster.cli.run_options import RunOptions


def command(*, options: RunOptions) -> int:
    """Run conditions on targets with models, score them and store the results.

    Work that is stored already is reused. Exits 0 when every cell is complete, 1 when some cell is not,
    and 2 on bad input.
    """
    from vulnbench_dagster.cli.running import run_matrix

    return run_matrix(options)
