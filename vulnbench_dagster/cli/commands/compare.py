from datetime import date

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Choice, keywords
from vulnbench_dagster.cli.render.terminal import (
    finish,
)


def command(
    a: str,
    b: str,
    /,
    *more: str,
    fail_on_regression: bool = False,
    after_cutoff: bool = False,
    after: date | None = None,
    choice: Choice | None = None,
) -> int:
    """Test whether B differs from A, on the cases that both finished. Makes no call.

    Name a result by its tool or condition. Narrow it with commas: `C1,local:qwen3`, `B3,blind=false`,
    `mytool,previous`. An evaluation id works too.

    Parameters
    ----------
    a
        The baseline.
    b
        What to set against it.
    more
        Others to set against it, with Holm's correction across all.
    fail_on_regression
        Exit 1 when any of them scores significantly below the baseline, failed or left cases unfinished
        where it did not, or has no model and lost a real bug. `gate` has more checks.
    after_cutoff
        Use only cases that became public after the training cut-off of every model among them.
    after
        Use only cases that became public after this day, as YYYY-MM-DD.
    """
    from vulnbench_dagster.cli.render.comparison import print_comparisons

    flags = keywords(choice or Choice())
    compared = Workspace().compare(a, b, *more, after_cutoff=after_cutoff, after=after, **flags)
    if compared.after:
        print(f"Only cases that became public after {compared.after} count.")
    print_comparisons(compared)
    return finish(problems=[f"Regression: {each}." for each in compared.regressions if fail_on_regression])
