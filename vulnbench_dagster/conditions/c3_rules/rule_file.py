"""A file of Semgrep rules. Its first line names the files that its author saw, so that no run scores them."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.files import read_text
from vulnbench_dagster.core.source import View
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.scanners.semgrep import ScanRefused, run_semgrep

Rule = dict[str, Any]

_EXAMPLES = "# Example files: "


class _Metadata(BaseModel):
    vuln_class: str | None = None


class _Rule(BaseModel):
    id: str
    metadata: _Metadata | None = None


class _Rules(BaseModel):
    """The little that we read ourselves. Semgrep checks the rest."""

    rules: list[_Rule] = Field(min_length=1)


@dataclass(frozen=True)
class RuleFile:
    text: str
    examples: list[str]
    classes: dict[str, str | None]
    """Each rule's class of bug, for targets where CWEs do not fit."""

    @classmethod
    def of(cls, rules: Sequence[Rule], examples: Sequence[str] = ()) -> Self:
        import yaml

        body = yaml.safe_dump({"rules": list(rules)}, sort_keys=False)
        return cls._parse(f"{_EXAMPLES}{json.dumps(sorted(examples))}\n{body}")

    @classmethod
    def read(cls, path: Path) -> Self:
        import yaml

        try:
            return cls._parse(read_text(path))
        except ValidationError as error:
            raise BadInput(f"{path} is not a file of Semgrep rules: {explain(error)}.") from None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not valid YAML: {error}") from None

    @classmethod
    def _parse(cls, text: str) -> Self:
        import yaml

        rules = _Rules.model_validate(yaml.safe_load(text)).rules
        listed = [line.removeprefix(_EXAMPLES) for line in text.split("\n") if line.startswith(_EXAMPLES)]
        examples = [path for line in listed for path in TypeAdapter(list[str]).validate_json(line)]
        return cls(text, examples, {rule.id: rule.metadata.vuln_class for rule in rules if rule.metadata})

    def run(self, view: View, timeout: float) -> Report:
        with tempfile.TemporaryDirectory(prefix="vulnbench-rules-") as folder:
            path = Path(folder, "rules.yaml")
            path.write_text(self.text, encoding="utf-8")
            try:
                report, _ = run_semgrep(view, path, timeout)
            except ScanRefused as refusal:
                # The message goes into a prompt, which must be the same when a run is resumed.
                raise ScanRefused(str(refusal).replace(folder, ".")) from None
        report.findings = [
            replace(finding, vuln_class=self.classes.get(finding.rule_id or ""))
            for finding in report.findings
        ]
        return report
