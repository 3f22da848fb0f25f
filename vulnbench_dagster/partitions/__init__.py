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
    """Also notes that these keys are ours, and notes it first, so that none passes for one from the UI."""
    for axis, keys in (("target", list(targets)), ("model", list(models))):
        for name in (_registered(axis), axis):
            known = set(instance.get_dynamic_partitions(name))
            if new := [check_key(axis, key) for key in dict.fromkeys(keys) if key not in known]:
                instance.add_dynamic_partitions(name, new)


def added_in_ui(instance: dg.DagsterInstance, axis: str) -> list[str]:
    keys = instance.get_dynamic_partitions(axis)
    ours = set(instance.get_dynamic_partitions(_registered(axis)))
    return [key for key in keys if key not in ours]


def _registered(axis: str) -> str:
    return f"registered_{axis}"
