from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Choice, keywords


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
    from vulnbench_dagster.cli.render.comparison import print_trials

    choice = choice or Choice()
    print_trials(Workspace().combine(a, b, *more, **keywords(choice)), plain=choice.plain)
