from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Choice, keywords


def command(result: str, /, *, choice: Choice | None = None) -> None:
    """Score a stored result at each threshold of its findings' confidence. Makes no call.

    Parameters
    ----------
    result
        A result, named as for `compare`.
    """
    from vulnbench_dagster.cli.render.comparison import print_trials

    choice = choice or Choice()
    found = Workspace().sweep(result, **keywords(choice))
    print_trials(found, f"{found.sources[0].name} by confidence, on ", plain=choice.plain)
