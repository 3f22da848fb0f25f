"""A file of Semgrep rules. Its first line names the files that its author saw, so that no run scores them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.source import View
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.scanners.rulesets import Ruleset
from vulnbench_dagster.scanners.semgrep import run_semgrep

Rule = dict[str, Any]

_EXAMPLES = "# Example files: "


class _Rules(BaseModel):
    """Enough to refuse another kind of file before any work. Semgrep checks the rest."""

    rules: list[Rule] = Field(min_length=1)


@dataclass(frozen=True)
class RuleFile:
    text: str
    examples: list[str]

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

        content = yaml.safe_load(text)
        _Rules.model_validate(content if isinstance(content, dict) else {})
        listed = [line.removeprefix(_EXAMPLES) for line in text.split("\n") if line.startswith(_EXAMPLES)]
        examples = [path for line in listed for path in TypeAdapter(list[str]).validate_json(line)]
        return cls(text, examples)

    def run(self, view: View, timeout: float) -> Report:
        return run_semgrep(view, Ruleset({"rules.yaml": self.text}), timeout)[0]
