"""`baselines add`: the results that a benchmark publishes."""

from vulnbench_dagster.api.arguments import Config, checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.api.results import Results, check_outputs
from vulnbench_dagster.api.score import stored_and_scored
from vulnbench_dagster.imports.baselines import published
from vulnbench_dagster.store.format import check_format


@checked
def add_baselines(
    self: Handle,
    name: str,
    *,
    checkout: Place | None = None,
    only: Names = (),
    tools: Names = (),
    policy: str | None = None,
    judge: str | None = None,
    config: Config = None,
    concurrency: int | None = None,
    budget: float | None = None,
    output: Place | None = None,
) -> Results:
    """Import and score the results that `realvuln`, `owasp` or `scabench` publishes.

    Runs that failed when they were made are among the results, as `failed`.
    """
    check_format(self.folders)
    check_outputs(self.folders, output)
    context = context_of(self, config, policy=policy, judge=judge, concurrency=concurrency, budget=budget)
    apps, submissions = published(context, name, path_of(checkout), only, tools)
    results = stored_and_scored(context, apps, submissions, {})
    results.problems += [str(each.fault) for each in submissions if each.fault]
    return results.write(output)
