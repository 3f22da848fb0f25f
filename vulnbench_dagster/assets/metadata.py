"""What the UI shows of an evaluation, a scorecard and an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.web.report import report_url

_EVALUATION = (
    "status error coverage n_findings n_calls input_tokens output_tokens cost_usd seconds evaluation_id"
)
_BY_CATEGORY = ("tp", "fp", "fn", "tn", "precision", "recall", "fpr")


def evaluation_metadata(evaluation: Evaluation) -> dict[str, Any]:
    shown = {name: getattr(evaluation, name) for name in _EVALUATION.split()}
    if evaluation.model:
        shown["model"] = f"{evaluation.model} (no real model)" if evaluation.is_mock else evaluation.model
    return _known(shown | {"variant": evaluation.variant_json})


def result_metadata(result: Result) -> dict[str, Any]:
    scorecard = result.scorecard
    shown = {scorecard.headline: None} | scorecard.metrics | evaluation_metadata(result.evaluation)
    shown |= {"status": scorecard.status, "error": scorecard.error, "policy": scorecard.policy}
    shown |= {"intervals": scorecard.intervals or None, "notes": " ".join(scorecard.notes) or None}
    if scorecard.by_category:
        # A table value, not Markdown: a category's name is the user's text.
        rows = [
            dg.TableRecord({"category": category} | {name: rounded(each.get(name)) for name in _BY_CATEGORY})
            for category, each in scorecard.by_category.items()
        ]
        columns = [dg.TableColumn("category"), *(dg.TableColumn(name, "float") for name in _BY_CATEGORY)]
        shown["by_category"] = dg.MetadataValue.table(rows, dg.TableSchema(columns))
    return _known(shown)


def rounded(value: Any) -> Any:
    """To three decimals, at any depth. A small figure, such as the cost of one call, keeps two digits."""
    if isinstance(value, dict):
        return {name: rounded(each) for name, each in value.items()}
    if type(value) in (list, tuple):  # Dagster's values are tuples too
        return list(map(rounded, value))
    if isinstance(value, float):
        return float(f"{value:.2g}") if abs(value) < 0.01 else round(value, 3)
    return value


def _known(values: dict[str, Any]) -> dict[str, Any]:
    return {name: rounded(value) for name, value in values.items() if value is not None}


def of_sample(metadata: dict[str, Any]) -> dict[str, Any]:
    """An asset's page shows the newest value of each name, so a sample's figures need names of their own."""
    return {f"sample_{name}": value for name, value in metadata.items()}


def report_link(workspace: Workspace) -> dict[str, dg.UrlMetadataValue]:
    url = report_url(workspace)
    return {"url": dg.MetadataValue.url(url)} if url else {}


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        yield
    except VulnbenchError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
