"""One Dagster pool for each provider, so that all runs together keep to its limit.

An asset's own `pool` is fixed, and here the provider comes from the partition. So a step claims its slot.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.providers import find_model
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.resources.liveness import fail_killed_runs

_SECONDS_BETWEEN_CLAIMS = 0.25


def pool_of(workspace: Workspace, model: str | None) -> str | None:
    """None for `mock`, which has no server to spare, and for a name that is no model."""
    with suppress(BadInput):
        if model and not (provider := find_model(workspace, model).provider).is_mock:
            return re.sub(r"\W", "_", provider.prefix)
    return None


def pool_limit(instance: dg.DagsterInstance, pool: str) -> int | None:
    own = (each for each in instance.event_log_storage.get_pool_limits() if not each.from_default)
    return next(
        (each.limit for each in own if each.name == pool), instance.global_op_concurrency_default_limit
    )


def ensure_pool(instance: dg.DagsterInstance, pool: str) -> None:
    """A pool with no limit of its own follows the default in dagster.yaml."""
    storage = instance.event_log_storage
    if present := next((each for each in storage.get_pool_limits() if each.name == pool), None):
        if not present.from_default or present.limit == instance.global_op_concurrency_default_limit:
            return
        # On PostgreSQL, initializing a pool that exists is an error.
        storage.delete_concurrency_limit(pool)
    storage.initialize_concurrency_limit_to_default(pool)


@contextmanager
def provider_slot(context: dg.AssetExecutionContext, launch: Launch, spec: str | None) -> Iterator[None]:
    """A batch takes no slot: it waits for hours with no call in flight."""
    instance, workspace, pool = (
        context.instance,
        launch.context.workspace,
        pool_of(launch.context.workspace, spec),
    )
    if not (spec and pool) or launch.context.model(spec).batch_service or pool_limit(instance, pool) is None:
        yield
        return
    storage, step = instance.event_log_storage, (context.run.run_id, context.asset_key.to_python_identifier())

    def claim() -> bool:
        fail_killed_runs(instance, workspace)
        with workspace.lock("pools"):
            return bool(storage.claim_concurrency_slot(pool, *step).is_claimed)

    with workspace.lock("pools"):
        ensure_pool(instance, pool)
    try:
        if not claim():
            if begun := launch.context.head_start:
                begun.stop()
                begun.result()
            launch.context.progress.say(f"Waiting for a slot in the pool {pool}, which another run is using.")
            while not claim():
                time.sleep(_SECONDS_BETWEEN_CLAIMS)
        yield
    finally:
        with workspace.lock("pools"):
            storage.free_concurrency_slot_for_step(*step)
