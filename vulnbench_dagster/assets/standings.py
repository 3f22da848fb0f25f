"""The standings and the report, as assets."""

from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from vulnbench_dagster.assets.keys import REPORT, STANDINGS, WAREHOUSE
from vulnbench_dagster.assets.metadata import as_failure, report_link, rounded
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.standings import Standing
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.reports.figures import ratio
from vulnbench_dagster.resources.launch import Launch

if TYPE_CHECKING:
    from vulnbench_dagster.reports.leaderboard import Leaderboard

_COLUMNS = {
    "target": "string",
    "rank": "int",
    "detector": "string",
    "score": "float",
    "95% interval": "string",
    "coverage": "float",
    "cost_usd": "float",
    "notes": "string",
}


class ReportFiles(dg.Config):
    save: bool = Field(True, description="Also write vulnbench-report.html and .md in the workspace.")


def definitions(workspace: Workspace) -> dg.Definitions:
    @dg.asset(
        key=STANDINGS,
        deps=[WAREHOUSE],
        group_name="warehouse",
        metadata=report_link(workspace),
        description="Which detector is ahead? What `vulnbench leaderboard` prints. Every run renews it.",
    )
    def standings(launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
        with as_failure():
            rows = [_cells(row) for table in leaderboard(launch).main for row in table.records]
        # A table value, not Markdown: the names are the user's text.
        schema = dg.TableSchema([dg.TableColumn(*each) for each in _COLUMNS.items()])
        table = dg.MetadataValue.table(list(map(dg.TableRecord, rows)), schema)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint(rows)),
            metadata={"standings": table, **report_link(workspace)},
        )

    @dg.asset(
        key=REPORT,
        deps=[WAREHOUSE, STANDINGS],
        group_name="warehouse",
        kinds={"html"},
        metadata=report_link(workspace),
        description="Does the model help, and which wiring works best? Every run renews it.",
    )
    def report(config: ReportFiles, launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
        # Few of the processes that load this module need the report's.
        from vulnbench_dagster.reports.page.contents import report_from
        from vulnbench_dagster.reports.page.writing import as_markdown, default_paths, write_report

        with as_failure():
            contents = report_from(Context(workspace, keys=launch.context.keys), leaderboard(launch))
            write_report(contents, paths := default_paths(workspace) if config.save else [])
        launch.give_back([contents])
        return dg.MaterializeResult(
            metadata={
                "answer": contents.headline,
                **report_link(workspace),
                "report": dg.MetadataValue.md(as_markdown(contents)),
                **({"path": dg.MetadataValue.path(paths[0])} if paths else {}),
            }
        )

    return dg.Definitions(assets=[standings, report])


def leaderboard(launch: Launch) -> "Leaderboard":
    """Ranked once a run."""
    from vulnbench_dagster.reports.leaderboard import leaderboard_of

    return launch.context.opened.once(
        ("leaderboard", launch.context.run_id), lambda: leaderboard_of(launch.context)
    )


def _cells(row: Standing) -> dict[str, Any]:
    ends = "" if row.score_low is None else f"{ratio(row.score_low)} to {ratio(row.score_high)}"
    notes = ", ".join([*["tied"] * row.tied, *row.marks])
    values = (row.target, row.rank, row.detector, row.score, ends, row.coverage, row.cost_usd, notes)
    return dict(zip(_COLUMNS, rounded(values), strict=True))
