"""Sets findings against labels. Each family of labels has its own rules, in `families`."""

from vulnbench_dagster.core.registry import discover
from vulnbench_dagster.scoring.base import Family

# Python binds a subpackage's name here on first import. Were that later, it would replace the function.
from vulnbench_dagster.scoring.families import __name__ as _package


def families() -> dict[str, type[Family]]:
    return discover(_package, Family)
