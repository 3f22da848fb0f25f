"""The Python API: every command, as a method."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar, cast

from vulnbench_dagster.api.base import Handle

F = TypeVar("F")


class _UseCases:
    """Imports a use case's module when it is first named. All of them together take a second."""

    def __getattr__(self, name: str) -> ModuleType:
        return import_module(f"{__package__}.{name}")


if TYPE_CHECKING:
    import vulnbench_dagster.api.backfill
    import vulnbench_dagster.api.baselines
    import vulnbench_dagster.api.catalogue
    import vulnbench_dagster.api.compare
    import vulnbench_dagster.api.datasets
    import vulnbench_dagster.api.doctor
    import vulnbench_dagster.api.export
    import vulnbench_dagster.api.gate
    import vulnbench_dagster.api.judge
    import vulnbench_dagster.api.leaderboard
    import vulnbench_dagster.api.models
    import vulnbench_dagster.api.report
    import vulnbench_dagster.api.rescore
    import vulnbench_dagster.api.review
    import vulnbench_dagster.api.run
    import vulnbench_dagster.api.score
    import vulnbench_dagster.api.services
    import vulnbench_dagster.api.share
    import vulnbench_dagster.api.sql
    import vulnbench_dagster.api.targets
    import vulnbench_dagster.api.verify

    _api = vulnbench_dagster.api
else:
    _api = _UseCases()


class _Method:
    def __init__(self, load: Callable[[], Any]) -> None:
        self._load = load

    def __get__(self, instance: object, owner: type) -> Any:
        return self._load().__get__(instance, owner)


def _method(load: Callable[[], F]) -> F:
    return cast(F, _Method(load))


class Workspace(Handle):
    """A folder of declarations and results. Each command is a method, with its flags as keywords.

    Bad input raises `BadInput`. A cell that fails raises nothing: its result says so.
    """

    run = _method(lambda: _api.run.run)
    demo = _method(lambda: _api.run.demo)
    prompt = _method(lambda: _api.run.prompt)

    score = _method(lambda: _api.score.score)
    add_baselines = _method(lambda: _api.baselines.add_baselines)

    rescore = _method(lambda: _api.rescore.rescore)

    judge = _method(lambda: _api.judge.judge)

    review = _method(lambda: _api.review.review)

    verify = _method(lambda: _api.verify.verify)

    backfill = _method(lambda: _api.backfill.backfill)
    status = _method(lambda: _api.backfill.status)

    leaderboard = _method(lambda: _api.leaderboard.leaderboard)

    compare = _method(lambda: _api.compare.compare)
    combine = _method(lambda: _api.compare.combine)
    sweep = _method(lambda: _api.compare.sweep)
    gate = _method(lambda: _api.gate.gate)

    report = _method(lambda: _api.report.report)

    sql = _method(lambda: _api.sql.sql)
    sql_rows = _method(lambda: _api.sql.sql_rows)

    export = _method(lambda: _api.export.export)

    import_bundle = _method(lambda: _api.share.import_bundle)
    forget = _method(lambda: _api.share.forget)
    prune = _method(lambda: _api.share.prune)

    list = _method(lambda: _api.catalogue.listing)

    doctor = _method(lambda: _api.doctor.doctor)
    survey_tools = _method(lambda: _api.doctor.survey_tools)

    targets = _method(lambda: _api.targets.targets)
    target_path = _method(lambda: _api.targets.target_path)
    add_target = _method(lambda: _api.targets.add_target)
    remove_target = _method(lambda: _api.targets.remove_target)
    install_catalog = _method(lambda: _api.targets.install_catalog)
    update_targets = _method(lambda: _api.targets.update_targets)

    models = _method(lambda: _api.models.models)
    add_models = _method(lambda: _api.models.add_models)
    remove_model = _method(lambda: _api.models.remove_model)
    discover_models = _method(lambda: _api.models.discover_models)

    scrape_dataset = _method(lambda: _api.datasets.scrape_dataset)
    curate_dataset = _method(lambda: _api.datasets.curate_dataset)
    checkout_dataset = _method(lambda: _api.datasets.checkout_dataset)
    pairs_dataset = _method(lambda: _api.datasets.pairs_dataset)

    ui = _method(lambda: _api.services.ui)
    serve = _method(lambda: _api.services.serve)
    worker = _method(lambda: _api.services.worker)
