import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.answers import findings_shape
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.brief import Brief
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.plumbing.files import read_text


class FewShotKnobs(FileKnobs):
    shots: int = Field(4, ge=1, le=5)
    """Worked examples shown before each file. Flawed and safe ones alternate."""


class FewShot(Condition[FewShotKnobs]):
    """The model reads each file after worked examples, which come from no benchmark."""

    id = "A7"
    title = "Few-shot examples"
    knobs = FewShotKnobs

    def detect(self, bench: Workbench[FewShotKnobs]) -> Outcome:
        shots = examples(bench.brief)[: bench.knobs.shots]
        turns = [turn for example in shots for turn in _turns(example, bench.brief)]
        return bench.each_file(lambda file, ask: review(ask, bench.brief, listing(file), examples=turns))


def examples(brief: Brief) -> list[dict[str, Any]]:
    name = "a7_few_shot_web.toml" if brief.answer == "cwe" else "a7_few_shot_contracts.toml"
    return list(tomllib.loads(read_text(Path(__file__).with_name(name)))["example"])


def _turns(example: dict[str, Any], brief: Brief) -> tuple[Message, Message]:
    """The question and its answer, in exactly the form that the real ones take."""
    findings = [
        {
            **finding,
            "vuln_class": next((c for c in finding.get("classes", ()) if c in brief.classes), "other"),
        }
        for finding in example.get("finding", ())
    ]
    answer = findings_shape(brief).model_validate({"findings": findings})
    question = listing(SourceFile(example["file"], example["code"]))
    return Message("user", question), Message("assistant", answer.model_dump_json())
