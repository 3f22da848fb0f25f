"""Launches runs as the UI does, in this process, and reads what the UI would show."""

import dagster as dg

from vulnbench_dagster.definitions import build
from vulnbench_dagster.partitions import partition_key
from vulnbench_dagster.resources.instance import open_instance


def launch(workspace, assets, target=None, model=None, tags=None, **settings):
    with open_instance(workspace) as instance:
        for axis, key in (("target", target), ("model", model)):
            instance.add_dynamic_partitions(axis, [key] if key else [])
        job = build(workspace).resolve_implicit_global_asset_job_def()
        quiet = {"console": {"config": {"log_level": "CRITICAL"}}}
        return job.execute_in_process(
            run_config={"loggers": quiet, "resources": {"launch": {"config": settings}}},
            instance=instance,
            asset_selection=[dg.AssetKey.from_user_string(name) for name in assets],
            partition_key=target and partition_key(target, model),
            tags=tags,
            raise_on_error=False,
        )


def cell_assets(*conditions):
    return [f"{kind}/{name}" for name in conditions for kind in ("findings", "scorecard")]


def colour(workspace, asset, partition):
    """MATERIALIZED, FAILED or None, by the function that the UI asks."""
    key = dg.AssetKey.from_user_string(asset)
    partitions = build(workspace).resolve_asset_graph().get(key).partitions_def
    with open_instance(workspace) as instance:
        status = instance.get_status_by_partition(key, [partition], partitions)[partition]
    return status and status.name


def latest(workspace, asset):
    """The metadata of its newest materialization."""
    with open_instance(workspace) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey.from_user_string(asset))
    return event and {name: each.value for name, each in event.asset_materialization.metadata.items()}
