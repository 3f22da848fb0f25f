"""Sets the report as Markdown, or as one HTML file that has no script and fetches nothing."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing import markdown
from vulnbench_dagster.plumbing.files import check_writable, write_atomically
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.page.code import Code
from vulnbench_dagster.reports.page.contents import Report
from vulnbench_dagster.reports.page.mistakes import KINDS, Mistakes, fair_share
from vulnbench_dagster.reports.standings import columns_of

MOST_MISTAKES = 5000


def default_paths(workspace: Workspace) -> list[Path]:
    return [workspace.root / f"vulnbench-report{suffix}" for suffix in (".html", ".md")]


def check_path(path: Path) -> None:
    check_writable(path)
    if path.suffix.lower() not in (".html", ".htm", ".md"):
        raise BadInput(f"The name of the report gives its form: end {path} in .html or .md.")


def write_report(report: Report, paths: Sequence[Path], mistakes: int = MOST_MISTAKES) -> None:
    for path in paths:
        write_atomically(
            path, as_markdown(report) if path.suffix.lower() == ".md" else as_html(report, mistakes)
        )


def as_markdown(report: Report) -> str:
    return _render("report.md", {"finalize": markdown.text}, report=report)


def as_html(report: Report, most_mistakes: int) -> str:
    # Matplotlib is slow to import, and Markdown needs none of it.
    from vulnbench_dagster.reports.page.charts import charts_of, colours_of, dots_of

    scored = [each for each in report.results if each.has_score]
    code, each_list = cache(partial(Code, report.workspace)), fair_share(scored, most_mistakes)
    mistakes = {each: Mistakes(each, code(each.evaluation.target), each_list) for each in scored}
    whole_files = {
        listing.anchor: listing
        for each in mistakes.values()
        for shown in each.shown.values()
        for mistake in shown
        if (listing := mistake.listing) and not listing.marked
    }
    return _render(
        "report.html",
        {"autoescape": True},
        report=report,
        mistakes=mistakes,
        kinds=KINDS,
        whole_files=whole_files,
        charts_of=charts_of,
        dots_of=partial(dots_of, colours_of(section.board for section in report.sections)),
    )


def _render(template: str, escaping: dict[str, Any], **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("vulnbench_dagster.reports.page"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **escaping,
    )
    environment.globals |= {"figures": figures, "columns_of": columns_of, **values}
    return environment.get_template(template).render()
