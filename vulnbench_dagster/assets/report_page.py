"""The report, as an asset."""

import dagster as dg

from vulnbench_dagster.assets.keys import WAREHOUSE
from vulnbench_dagster.assets.metadata import as_failure
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.resources.launch import Launch

REPORT = dg.AssetKey("report")


def definitions(workspace: Workspace) -> dg.Definitions:
    @dg.asset(
        key=REPORT,
        deps=[WAREHOUSE],
        group_name="warehouse",
        kinds={"html"},
        description="Does the model help, and which wiring works best? One HTML file, and Markdown.",
    )
    def report(launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
        # Every run loads this module, and few need the report's.
        from vulnbench_dagster.reports.page.contents import report_of
        from vulnbench_dagster.reports.page.writing import default_paths, write_report

        page, text = paths = default_paths(workspace)
        with as_failure():
            contents = report_of(launch.context)
            write_report(contents, paths)
        launch.give_back([contents])
        return dg.MaterializeResult(
            metadata={
                "answer": contents.headline,
                "report": dg.MetadataValue.md(read_text(text)),
                "url": dg.MetadataValue.url(page.as_uri()),
                "path": dg.MetadataValue.path(page),
            }
        )

    return dg.Definitions(assets=[report])
