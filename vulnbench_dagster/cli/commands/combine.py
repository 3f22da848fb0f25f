from vulnbench_dagster.cli.choosing import Choice


def command(a: str, b: str, /, *more: str, choice: Choice | None = None) -> None:
    """Score the union, the intersection and each vote of stored results. Makes no call.

    Parameters
    ----------
    a
        A result, named as for `compare`.
    b
        Another.
    more
        Further ones.
    """
    from vulnbench_dagster.cli.comparing import combine

    combine([a, b, *more], choice or Choice())
