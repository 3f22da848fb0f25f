from pydantic import Field

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.rendering import review_renderings
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.llm.prompts import prompt


class SyntaxTreeKnobs(FileKnobs):
    ast_max_bytes: int = Field(60_000, ge=1)
    """Most characters of a tree in one prompt. A longer tree is shown in overlapping parts."""


class SyntaxTree(Condition[SyntaxTreeKnobs]):
    """The model reads each file's syntax tree in place of its text."""

    id = "A2"
    title = "Syntax tree"
    knobs = SyntaxTreeKnobs

    def detect(self, bench: Workbench[SyntaxTreeKnobs]) -> Outcome:
        from vulnbench_dagster.analysis.syntax_tree import render_tree

        guidance = prompt(__file__, "a2_syntax_tree.txt")
        return review_renderings(
            bench, render_tree, label="TREE", guidance=guidance, cap_knob="ast_max_bytes"
        )
