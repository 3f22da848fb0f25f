from vulnbench_dagster.cli.choosing import Choice


def command(result: str, /, *, choice: Choice | None = None) -> None:
    """Score a stored result at each threshold of its findings' confidence. Makes no call.

    Parameters
    ----------
    result
        A result, named as for `compare`.
    """
    from vulnbench_dagster.cli.comparing import sweep_confidence

    sweep_confidence(result, choice or Choice())
