"""Sets the report as Markdown, or as one HTML file that fetches nothing and runs no script but its own."""

from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing import markdown
from vulnbench_dagster.plumbing.files import check_writable, write_atomically
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.page.contents import Report
from vulnbench_dagster.reports.page.explorer import Explorer
from vulnbench_dagster.reports.standings import columns_of
from vulnbench_dagster.reports.stored import keep_figures

MOST_MISTAKES = 20_000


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

    explorer = Explorer(report, most_mistakes)
    script = (Path(__file__).with_name("templates") / "explorer.js").read_text(encoding="utf-8")
    return _render(
        "report.html",
        {"autoescape": True},
        report=report,
        mistakes=explorer.data(),
        name_of=explorer.name_of,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        charts_of=charts_of,
        dots_of=partial(dots_of, colours_of(section.board for section in report.sections)),
    )


def _render(template: str, escaping: dict[str, Any], report: Report, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("vulnbench_dagster.reports.page"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **escaping,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"figures": figures, "columns_of": columns_of, "report": report, **values}
    text = environment.get_template(template).render()
    keep_figures(report.results)
    return text
