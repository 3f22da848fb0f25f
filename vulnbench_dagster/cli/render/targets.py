"""Shows the targets that were declared."""

from vulnbench_dagster.api.targets import Declared
from vulnbench_dagster.cli.render.terminal import finish, printable


def print_declared(declared: Declared) -> int:
    """Returns the exit code."""
    for name, summary in declared.summaries.items():
        print(printable(f"{name} is declared: {summary}"), flush=True)
    return finish(declared.notes, declared.problems)
