"""The axes of the matrix. Dagster allows two, so the third, the condition, is the asset."""

from collections.abc import Iterable

import dagster as dg

from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.targets import check_key

TARGETS = dg.DynamicPartitionsDefinition(name="target")
MODELS = dg.DynamicPartitionsDefinition(name="model")
TARGET_BY_MODEL = dg.MultiPartitionsDefinition({"target": TARGETS, "model": MODELS})


def partition_key(target: str, model: str | None) -> str:
    return dg.MultiPartitionKey({"target": target, "model": model}) if model else target


def cell_of(key: str, condition: str) -> Cell:
    """Keys are checked here, since the UI lets a person add any."""
    if isinstance(key, dg.MultiPartitionKey):
        axes = key.keys_by_dimension
        return Cell(check_key("target", axes["target"]), check_key("model", axes["model"]), condition)
    return Cell(check_key("target", key), None, condition)


def register(instance: dg.DagsterInstance, targets: Iterable[str] = (), models: Iterable[str] = ()) -> None:
    """Notes first that a key is ours and last that it was shown, so that a crash reads as no person's act."""
    for axis, keys in (("target", list(targets)), ("model", list(models))):
        for name in (_registered(axis), axis, _shown(axis)):
            known = set(instance.get_dynamic_partitions(name))
            if new := [check_key(axis, key) for key in dict.fromkeys(keys) if key not in known]:
                instance.add_dynamic_partitions(name, new)


def added_in_ui(instance: dg.DagsterInstance, axis: str) -> list[str]:
    keys = instance.get_dynamic_partitions(axis)
    ours = set(instance.get_dynamic_partitions(_registered(axis)))
    return [key for key in keys if key not in ours]


def deleted_in_ui(instance: dg.DagsterInstance, axis: str) -> list[str]:
    ours, shown, present = (
        set(instance.get_dynamic_partitions(name)) for name in (_registered(axis), _shown(axis), axis)
    )
    return sorted(ours & shown - present)


def release(instance: dg.DagsterInstance, axis: str, key: str) -> None:
    """The key is no longer ours, so a person may add it anew."""
    instance.delete_dynamic_partition(_registered(axis), key)


def never_shown(instance: dg.DagsterInstance, axis: str, keys: Iterable[str]) -> list[str]:
    shown = set(instance.get_dynamic_partitions(_shown(axis)))
    return [key for key in keys if key not in shown]


def _shown(axis: str) -> str:
    return f"shown_{axis}"


def _registered(axis: str) -> str:
    return f"registered_{axis}"
