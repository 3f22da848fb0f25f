"""Sets findings against labels. Each family of labels has its own rules, in `families`."""

from vulnbench_dagster.core.registry import discover
from vulnbench_dagster.scoring.base import Family


def families() -> dict[str, type[Family]]:
    return discover("vulnbench_dagster.scoring.families", Family)
